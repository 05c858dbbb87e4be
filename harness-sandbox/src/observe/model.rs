//! The model of a check. It cannot follow a script, since the package may ask it anything.

use std::sync::Arc;

use harness_core::prelude::*;
use parking_lot::{Mutex, MutexGuard};

/// A package may keep the agent going until the model says it is done. The user aborts that.
const MOST_REQUESTS: usize = 20;
/// A package that starts another run after this many aborts will not stop.
const MOST_ABORTS: usize = 3;

/// The message of the failure that ends such a run.
pub(super) const RUNS_GO_ON: &str = "the package starts another run after every abort";

/// The answer that a move in the tree goes back to.
pub(super) const FIRST_ANSWER: &str = "Begun.";

/// What the model does about a prompt.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Intent {
    #[default]
    Answer,
    /// It makes these calls in one reply, if their tools are on offer.
    Call(Vec<(String, Value)>),
    /// It gives an answer that can be told from the others.
    Mark,
    /// The user aborts its answer.
    Aborted,
}

#[derive(Default)]
struct Turn {
    intent: Intent,
    /// How often the parent agent has asked.
    asked: usize,
    aborts: usize,
    /// The replies so far, as a scenario has them.
    replies: Vec<Value>,
}

#[derive(Clone, Default)]
pub(super) struct Model(Arc<Mutex<Turn>>);

impl Model {
    fn turn(&self) -> MutexGuard<'_, Turn> {
        self.0.lock()
    }

    pub(super) fn begin(&self, intent: Intent) {
        *self.turn() = Turn { intent, ..Turn::default() };
    }

    pub(super) fn take_replies(&self) -> Vec<Value> {
        std::mem::take(&mut self.turn().replies)
    }

    pub(super) fn reply(&self, request: &ModelRequest, can_abort: bool) -> Reply {
        let (mut turn, answer, words) = (self.turn(), says("Done."), json!({ "says": "Done." }));
        if !is_from_parent(request) {
            // A child agent is no part of the turn's script, but the package's own question is.
            turn.replies.extend(request.tools.is_empty().then_some(words));
            return answer;
        }
        turn.asked += 1;
        if turn.aborts >= MOST_ABORTS {
            FailureKind::Limit.because(RUNS_GO_ON).raise();
        }
        let (reply, written) = match (&turn.intent, turn.asked) {
            (Intent::Call(list), 1)
                if list.iter().all(|(tool, _)| request.tools.contains(tool)) =>
            {
                let mut written: Vec<_> = list
                    .iter()
                    .map(|(tool, input)| json!({ "calls": tool, "with": input }))
                    .collect();
                let written = if written.len() == 1 {
                    written.remove(0)
                } else {
                    json!({ "parallel": written })
                };
                (parallel(list.iter().map(|(tool, input)| calls(tool, input.clone()))), written)
            }
            (Intent::Mark, 1) => (says(FIRST_ANSWER), json!({ "says": FIRST_ANSWER })),
            (Intent::Aborted, _) | (_, MOST_REQUESTS..) if can_abort => {
                turn.aborts += 1;
                (answer.abort(), json!({ "says": "Done.", "abort": true }))
            }
            (_, MOST_REQUESTS..) => {
                (fails(Fault::status(400, "enough")), json!({ "fails": { "status": 400 } }))
            }
            _ => (answer, words),
        };
        turn.replies.push(written);
        reply
    }
}

/// Whether the agent asked, rather than a child agent or the package itself.
pub(super) fn is_from_parent(request: &ModelRequest) -> bool {
    request.base_system.is_some()
}
