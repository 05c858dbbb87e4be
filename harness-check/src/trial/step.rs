//! What the user does in a check.

use std::fmt;

use harness_core::internal::head;
use harness_core::prelude::*;

/// The answer that a move in the tree goes back to.
pub(crate) const FIRST_ANSWER: &str = "Begun.";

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
    AbortedTurn,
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
            Self::Calls(_) | Self::AbortedCall(..) => "Use a tool",
            Self::Command(text) => text,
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
            Self::Turn | Self::MarkedTurn => "a turn",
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
