//! What the user does in a check.

use std::fmt;
use std::time::Duration;

use harness_core::internal::head;
use harness_core::prelude::*;

/// The answer that a move in the tree goes back to.
pub(crate) const FIRST_ANSWER: &str = "Begun.";

/// A model that the user can change to. It can think.
pub(crate) const SECOND_MODEL: &str = "second/thinker";

/// Stands in an input for an id that an earlier step gave, counted from the latest.
pub(crate) fn recalled(back: usize) -> String {
    format!("‹id{back}›")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) manner: Manner,
}

/// How the user and the model answer what the package asks during a step.
///
/// Agreeing to an unknown package's question could make it do anything, so by default the user declines.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Manner {
    /// The option that is taken in each dialog. The user declines those that come after.
    pub(crate) choices: Vec<usize>,
    /// What the user writes in a dialog.
    pub(crate) typed: Option<String>,
    /// What the user presses in a component, before trying to close it.
    pub(crate) keys: Vec<String>,
    /// What the model says.
    pub(crate) answer: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// A prompt that the model answers in words.
    Turn,
    /// The same, with these words.
    Prompt(String),
    AbortedTurn,
    /// A prompt that the provider refuses.
    FailedTurn,
    /// A turn in which another extension's tool asks the model a question of its own.
    NestedQuestion,
    /// The user's own `!` command.
    Bash(String),
    Model(String),
    Thinking,
    /// The package's timers fall due, and its watchers see a change.
    Wait,
    /// A prompt that the model answers with these calls, all at once.
    Calls(Vec<(String, Value)>),
    /// A turn whose answer a move in the tree can go back to.
    MarkedTurn,
    /// The user aborts this call while it runs.
    AbortedCall(String, Value),
    /// The text of a slash command.
    Command(String),
    Shortcut(String),
    Resize(u16, u16),
    Reload,
    NewSession,
    Fork,
    Compact,
    /// Back to the answer of the last marked turn.
    Tree,
    /// Compares what is shown after this command, or with none after a move in the tree, with and without a reload.
    AcrossReload(Option<String>),
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, manner: Manner::default() }
    }
}

impl Step {
    /// This with `change` made to each of its texts.
    pub(crate) fn with_texts(&self, change: &mut impl FnMut(&mut String)) -> Self {
        fn within(value: &mut Value, change: &mut impl FnMut(&mut String)) {
            match value {
                Value::String(text) => change(text),
                Value::Array(items) => items.iter_mut().for_each(|item| within(item, change)),
                Value::Object(fields) => {
                    fields.values_mut().for_each(|field| within(field, change))
                }
                _ => {}
            }
        }
        let mut step = self.clone();
        match &mut step.action {
            Action::Prompt(text) | Action::Command(text) | Action::Bash(text) => change(text),
            Action::Calls(calls) => calls.iter_mut().for_each(|(_, input)| within(input, change)),
            Action::AbortedCall(_, input) => within(input, change),
            _ => {}
        }
        step.manner.typed.iter_mut().chain(&mut step.manner.answer).for_each(change);
        step
    }
}

impl Action {
    pub(crate) fn call(tool: &str, input: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), input)])
    }

    /// A menu may come back for as long as something is chosen, so after a few dialogs the user leaves.
    pub(crate) fn choosing(self, choice: usize) -> Step {
        Step { action: self, manner: Manner { choices: vec![choice; 6], ..Manner::default() } }
    }

    /// The words of its prompt, if it is one.
    pub(crate) fn prompt(&self) -> Option<&str> {
        Some(match self {
            Self::Turn => "Hello",
            Self::MarkedTurn => "Begin",
            Self::AbortedTurn => "Tell a long story",
            Self::FailedTurn => "Try this",
            Self::Calls(_) | Self::AbortedCall(..) | Self::NestedQuestion => "Use a tool",
            Self::Command(text) | Self::Prompt(text) => text,
            _ => return None,
        })
    }

    /// The calls that the model makes.
    pub(crate) fn calls(&self) -> Vec<(String, Value)> {
        match self {
            Self::Calls(calls) => calls.clone(),
            Self::AbortedCall(tool, input) => vec![(tool.clone(), input.clone())],
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_possible_in(&self, mode: Mode) -> bool {
        match self {
            Self::Shortcut(_) | Self::Resize(..) => mode == Mode::Tui,
            Self::AbortedTurn | Self::AbortedCall(..) => mode.is_interactive(),
            _ => mode.is_interactive() || self.prompt().is_some(),
        }
    }

    /// Whether the user asks the package itself for something.
    pub(crate) fn is_request(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Shortcut(_) | Self::AcrossReload(Some(_)))
    }

    /// The entry, and the same as a scenario has it.
    pub(crate) fn entry(&self) -> (Entry, Value) {
        match self {
            Self::Shortcut(key) => (press([key.as_str()]), json!({ "do": "press", "keys": key })),
            Self::Resize(cols, rows) => {
                (resize(*cols, *rows), json!({ "do": "resize", "cols": cols, "rows": rows }))
            }
            Self::Reload | Self::AcrossReload(_) => (reload(), json!({ "do": "reload" })),
            Self::NewSession => (new_session(), json!({ "do": "newSession" })),
            Self::Bash(command) => {
                let entry = UserBash::new(command).mocked("Done.\n", 0).into();
                (entry, json!({ "do": "bash", "command": command, "output": "Done.\n" }))
            }
            Self::Model(name) => (switch_model(name), json!({ "do": "model", "to": name })),
            Self::Thinking => {
                (thinking_level("high"), json!({ "do": "thinking", "level": "high" }))
            }
            Self::Wait => (pause(Duration::ZERO), json!({ "do": "advance", "ms": 600_000 })),
            Self::Fork => (fork(), json!({ "do": "fork" })),
            Self::Compact => (compact(), json!({ "do": "compact" })),
            Self::Tree => {
                let to = json!({ "role": "assistant", "text": FIRST_ANSWER });
                (navigate_tree(to.clone(), false), json!({ "do": "tree", "to": to }))
            }
            _ => {
                let text = self.prompt().unwrap_or_default();
                (when(text, []), json!({ "when": text }))
            }
        }
    }

    /// Its name in a message.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Turn | Self::MarkedTurn | Self::Prompt(_) => "a turn",
            Self::FailedTurn => "a turn that the provider refuses",
            Self::NestedQuestion => "a turn in which another extension's tool asks the model",
            Self::Bash(_) => "a `!` command",
            Self::Model(_) => "a change of the model",
            Self::Thinking => "a change of the thinking level",
            Self::Wait => "a wait",
            Self::AbortedTurn => "an aborted turn",
            Self::Calls(_) | Self::AbortedCall(..) => "a turn with a tool call",
            Self::Command(_) => "a command",
            Self::Shortcut(_) => "a shortcut",
            Self::Resize(..) => "a resize",
            Self::Reload | Self::AcrossReload(_) => "a reload",
            Self::NewSession => "a new session",
            Self::Fork => "a fork",
            Self::Compact => "a compaction",
            Self::Tree => "a move in the tree",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = |tool: &str, input: &Value| format!("{tool} {}", head(&input.to_string(), 200));
        match self {
            Self::Calls(calls) => {
                let calls: Vec<_> = calls.iter().map(|(tool, input)| call(tool, input)).collect();
                f.write_str(&calls.join(" at once with "))
            }
            Self::AbortedCall(tool, input) => write!(f, "{}, aborted", call(tool, input)),
            Self::Command(text) | Self::Shortcut(text) => f.write_str(&text.replace('\n', "\\n")),
            Self::Prompt(text) => write!(f, "the prompt {text:?}"),
            Self::Bash(command) => write!(f, "!{}", command.replace('\n', "\\n")),
            Self::Model(name) => write!(f, "a change to the model {name}"),
            Self::AcrossReload(command) => write!(
                f,
                "{}, with and without a reload",
                command.as_deref().unwrap_or("a move in the tree")
            ),
            _ => f.write_str(self.name()),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Manner { choices, typed, keys, answer } = &self.manner;
        let manner = [
            (!choices.is_empty()).then(|| "dialogs accepted".to_owned()),
            typed.as_ref().map(|text| format!("{:?} typed", head(text, 80))),
            (!keys.is_empty()).then(|| format!("the keys {}", keys.join(" "))),
            answer.as_ref().map(|text| format!("the answer {:?}", head(text, 80))),
        ];
        match manner.into_iter().flatten().collect::<Vec<_>>().as_slice() {
            [] => write!(f, "{}", self.action),
            all => write!(f, "{} with {}", self.action, all.join(" and ")),
        }
    }
}
