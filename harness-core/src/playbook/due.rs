//! Runs the closures of a reply. Nothing here needs the cursor, so no lock is held meanwhile.

use serde_json::Value;

use super::interjection::{Interjection, Meanwhile};
use super::reply::{Body, Call, Once, Reply};
use crate::answer::Answer;
use crate::callback::guarded;
use crate::failure::{Failure, FailureKind, Place};
use crate::record::{ModelRequest, ToolCall};

const CLOSURE: &str = "a closure of the reply";

/// A reply whose turn has come.
pub struct Due {
    pub(super) reply: Reply,
    pub(super) step: usize,
}

/// A reply with nothing left to decide.
#[derive(Default)]
pub struct Resolved {
    /// Without its calls, which have no ids yet.
    pub(super) answer: Answer,
    pub(super) interjections: Vec<Interjection>,
    pub(super) meanwhile: Vec<Meanwhile>,
    pub(super) calls: Vec<OpenCall>,
}

/// A call that has no result yet.
pub(super) struct OpenCall {
    pub(super) id: String,
    pub(super) step: usize,
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) input: Value,
    pub(super) checks: Vec<Once<ToolCall, ()>>,
    pub(super) may_fail: bool,
}

impl Due {
    /// Checks the request, and makes the reply to it.
    pub async fn resolve(self, request: &ModelRequest) -> Result<Resolved, Failure> {
        let Self { reply, step } = self;
        resolve(reply, request, step).await.map_err(|failure| failure.at(Place::Step(step)))
    }
}

async fn resolve(reply: Reply, request: &ModelRequest, step: usize) -> Result<Resolved, Failure> {
    for check in reply.checks {
        guarded(CLOSURE, || check(request)).await?;
    }
    let plain = |answer| Resolved { answer, ..Resolved::default() };
    let mut resolved = match reply.body {
        Body::Text(text) => plain(Answer::text(text)),
        Body::Fault(fault) => plain(Answer::fault(fault)),
        Body::Calls(calls) => {
            let mut resolved = Resolved::default();
            for (index, call) in calls.into_iter().enumerate() {
                resolved.calls.push(open(call, step, index).await?);
            }
            resolved
        }
        Body::Chosen(choose) => {
            let chosen = guarded(CLOSURE, || choose(request)).await?;
            Box::pin(resolve(chosen, request, step)).await?
        }
        Body::Mistake(failure) => return Err(failure),
    };
    let (answer, delivery) = (&mut resolved.answer, reply.delivery);
    answer.thinking = answer.thinking.take().or(delivery.thinking);
    answer.text = answer.text.take().or(delivery.text);
    answer.truncated |= delivery.truncated;
    answer.headers.extend(delivery.headers);
    resolved.meanwhile.extend(reply.meanwhile);
    answer.usage = answer.usage.or(delivery.usage);
    answer.delay = answer.delay.saturating_add(delivery.delay);
    resolved.interjections.extend(delivery.interjections);
    answer.hold_open =
        resolved.calls.is_empty() && resolved.interjections.contains(&Interjection::Abort);
    Ok(resolved)
}

async fn open(call: Call, step: usize, index: usize) -> Result<OpenCall, Failure> {
    let Call { name, arguments, checks, may_fail } = call;
    let input = guarded(CLOSURE, || arguments(&())).await?;
    if !input.is_object() {
        let message = format!("the arguments of `{name}` must be an object, not {input}");
        return Err(FailureKind::Invalid.because(message));
    }
    Ok(OpenCall { id: String::new(), step, index, name, input, checks, may_fail })
}

/// What the script wants of a finished call.
pub struct ResultChecks {
    /// Where the script has the call.
    pub place: Place,
    /// Whether the call may throw or be rejected.
    pub may_fail: bool,
    pub(super) checks: Vec<Once<ToolCall, ()>>,
}

impl ResultChecks {
    /// Whether there is nothing to run.
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// Runs each check, one after another.
    pub async fn run(self, call: &ToolCall) -> Vec<Failure> {
        let mut failures = Vec::new();
        for check in self.checks {
            let checked = guarded("the callback on a call's result", || check(call)).await;
            failures.extend(checked.err().map(|failure| failure.at(self.place.clone())));
        }
        failures
    }
}
