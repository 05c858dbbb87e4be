//! What the user does in a check.

use std::fmt;

use harness_core::internal::head;
use harness_core::prelude::*;

use super::model::{FIRST_ANSWER, Intent};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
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

impl Step {
    /// The words of a prompt, and what the model does about it.
    pub(super) fn prompt(&self) -> Option<(&str, Intent)> {
        Some(match self {
            Self::Turn => ("Hello", Intent::Answer),
            Self::MarkedTurn => ("Begin", Intent::Mark),
            Self::AbortedTurn => ("Tell a long story", Intent::Aborted),
            Self::Calls(calls) => ("Use a tool", Intent::Call(calls.clone())),
            Self::AbortedCall(tool, input) => {
                ("Use a tool", Intent::Call(vec![(tool.clone(), input.clone())]))
            }
            Self::Command(text) => (text, Intent::Answer),
            _ => return None,
        })
    }

    /// The entry, and the same as a scenario has it.
    pub(super) fn entry(&self) -> (Entry, Value) {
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
                let text = self.prompt().map(|(text, _)| text).unwrap_or_default();
                (when(text, []), json!({ "when": text }))
            }
        }
    }

    /// Its name in a message.
    pub(super) fn name(&self) -> &'static str {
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

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = |tool: &str, input: &Value| format!("{tool} {}", head(&input.to_string(), 200));
        match self {
            Self::Calls(calls) => f.write_str(
                &calls
                    .iter()
                    .map(|(tool, input)| call(tool, input))
                    .collect::<Vec<_>>()
                    .join(" at once with "),
            ),
            Self::AbortedCall(tool, input) => write!(f, "{}, aborted", call(tool, input)),
            Self::Command(text) | Self::Shortcut(text) => f.write_str(text),
            Self::AcrossReload(command) => write!(
                f,
                "{}, with and without a reload",
                command.as_deref().unwrap_or("a move in the tree")
            ),
            _ => f.write_str(self.name()),
        }
    }
}
