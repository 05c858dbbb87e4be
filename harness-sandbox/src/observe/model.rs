//! The model of a check. It cannot follow a script, since the package may ask it anything.

use std::sync::{Arc, Mutex, PoisonError};

use harness_core::prelude::*;

/// The one tool that is called, to make tool hooks fire. It is Pi's own.
pub(super) const TOOL: &str = "read";
/// The file that it reads.
pub(super) const FILE: &str = "notes.txt";
/// A package may keep the agent going until the model says it is done. That has to be cut short.
const MOST_REQUESTS: usize = 20;

/// What the user asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Prompt {
    #[default]
    Plain,
    WithTool,
    Aborted,
}

impl Prompt {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Plain => "Hello",
            Self::WithTool => "Read the notes",
            Self::Aborted => "Tell a long story",
        }
    }
}

/// The current prompt, and how often the parent agent has asked about it.
#[derive(Clone, Default)]
pub(super) struct Model(Arc<Mutex<(Prompt, usize)>>);

impl Model {
    pub(super) fn expect(&self, prompt: Prompt) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (prompt, 0);
    }

    pub(super) fn reply(&self, request: &ModelRequest, can_abort: bool) -> Reply {
        let answer = says("Done.");
        if !is_from_parent(request) {
            return answer;
        }
        let (prompt, asked) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *asked += 1;
        match (*prompt, *asked) {
            (Prompt::WithTool, 1) if request.tools.iter().any(|tool| tool == TOOL) => {
                calls(TOOL, json!({ "path": FILE }))
            }
            (Prompt::Aborted, 1) | (_, MOST_REQUESTS..) if can_abort => answer.abort(),
            (_, MOST_REQUESTS..) => fails(Fault::status(400, "enough")),
            _ => answer,
        }
    }
}

/// Whether the agent asked, rather than a child agent or the package itself.
pub(super) fn is_from_parent(request: &ModelRequest) -> bool {
    request.base_system.is_some()
}
