//! The model of a check. It cannot follow a script, since the package may ask it anything.

use std::sync::Arc;
use std::time::Duration;

use harness_core::prelude::*;
use parking_lot::Mutex;

use crate::probe::BYSTANDER;
use crate::trial::{Action, FIRST_ANSWER, Step};

/// A package may keep the agent going until the model says it is done. The user aborts that.
const MOST_REQUESTS: usize = 20;
/// A package that starts another run after this many aborts will not stop.
const MOST_ABORTS: usize = 3;
/// A package that starts a run may poll for its start, and would miss one that is over at once.
const DELAY_IN_ITS_OWN_RUN_MS: u64 = 25;

/// The message of the failure that ends such a run.
pub(super) const RUNS_GO_ON: &str = "the package starts another run after every abort";

#[derive(Default)]
struct Turn {
    step: Option<Step>,
    /// How often the parent agent has asked.
    asked: usize,
    aborts: usize,
    /// The replies so far, as a scenario has them.
    replies: Vec<Value>,
}

#[derive(Clone, Default)]
pub(super) struct Model(Arc<Mutex<Turn>>);

impl Model {
    pub(super) fn begin(&self, step: &Step) {
        *self.0.lock() = Turn { step: Some(step.clone()), ..Turn::default() };
    }

    pub(super) fn take_replies(&self) -> Vec<Value> {
        std::mem::take(&mut self.0.lock().replies)
    }

    pub(super) fn reply(&self, request: &ModelRequest, can_abort: bool) -> Reply {
        let mut turn = self.0.lock();
        let Step { action, manner } = turn.step.clone().unwrap_or_else(|| Action::Turn.into());
        let (text, list) = (manner.answer.as_deref().unwrap_or("Done."), action.calls());
        let (answer, words) = (says(text), json!({ "says": text }));
        if !is_from_parent(request) {
            // A child agent is no part of the turn's script, but the package's own question is.
            turn.replies.extend(request.tools.is_empty().then_some(words));
            return answer;
        }
        turn.asked += 1;
        if turn.aborts >= MOST_ABORTS {
            FailureKind::Limit.because(RUNS_GO_ON).raise();
        }
        let (reply, written) = match (&action, turn.asked) {
            (Action::Calls(_) | Action::AbortedCall(..), 1)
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
            (Action::NestedQuestion, 1) => {
                (calls(BYSTANDER, json!({})), json!({ "calls": BYSTANDER, "with": {} }))
            }
            (Action::FailedTurn, 1) => {
                (fails(Fault::status(400, "no")), json!({ "fails": { "status": 400 } }))
            }
            (Action::MarkedTurn, 1) => (says(FIRST_ANSWER), json!({ "says": FIRST_ANSWER })),
            (Action::AbortedTurn, _) | (_, MOST_REQUESTS..) if can_abort => {
                turn.aborts += 1;
                (answer.abort(), json!({ "says": text, "abort": true }))
            }
            (_, MOST_REQUESTS..) => {
                (fails(Fault::status(400, "enough")), json!({ "fails": { "status": 400 } }))
            }
            (_, asked) if action.is_request() || asked > 1 + usize::from(!list.is_empty()) => (
                answer.delay(Duration::from_millis(DELAY_IN_ITS_OWN_RUN_MS)),
                json!({ "says": text, "delayMs": DELAY_IN_ITS_OWN_RUN_MS }),
            ),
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
