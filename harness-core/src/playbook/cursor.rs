//! Hands out a script's replies, one for each request.

use std::collections::VecDeque;

use serde_json::Value;

use super::reply::{Body, Call, Reply};
use crate::answer::{Answer, AnswerCall};
use crate::failure::{Failure, FailureKind, Place, catch_panic};
use crate::record::{ModelRequest, Outcome, ToolCall};
use crate::text::{count, head};

/// What the user does while a reply is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interjection {
    /// Aborts the run.
    Abort,
    /// Sends a steering message.
    Steer(String),
    /// Queues a follow-up message.
    FollowUp(String),
}

/// A reply that has been handed out.
#[derive(Debug)]
#[non_exhaustive]
pub struct Served {
    /// What the model sends.
    pub answer: Answer,
    /// What the user does meanwhile.
    pub interjections: Vec<Interjection>,
}

/// How much of the script has been used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Replies that Pi asked for.
    pub consumed: usize,
    /// Replies that it did not.
    pub remaining: usize,
}

/// A call that was sent and has no result yet.
struct OpenCall {
    id: String,
    step: usize,
    index: usize,
    name: String,
    input: Value,
    checks: Vec<Check>,
    may_fail: bool,
}

type Check = Box<dyn FnOnce(&ToolCall) -> Result<(), Failure> + Send>;

/// The position in a script. It holds one turn's replies, so no turn can borrow from the next.
#[derive(Default)]
pub struct Cursor {
    /// Keeps the call ids of different agents apart.
    id_prefix: String,
    turn: VecDeque<Reply>,
    next_step: usize,
    progress: Progress,
    open_calls: Vec<OpenCall>,
}

impl Cursor {
    pub(super) fn for_child(index: usize) -> Self {
        Self { id_prefix: format!("child{index}_"), ..Self::default() }
    }

    /// Counts replies that the script has, before their turn comes.
    pub fn announce(&mut self, replies: usize) {
        self.progress.remaining += replies;
    }

    /// Makes announced replies the current turn's.
    pub fn begin_turn(&mut self, replies: Vec<Reply>) {
        self.turn.extend(replies);
    }

    /// The consumed and remaining counts.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// The index of the reply that is due.
    pub fn next_step(&self) -> usize {
        self.next_step
    }

    /// Whether the current turn has replies left.
    pub fn has_replies(&self) -> bool {
        !self.turn.is_empty()
    }

    /// The reply to `request`.
    pub fn serve(&mut self, request: &ModelRequest) -> Result<Served, Failure> {
        let Some(reply) = self.turn.pop_front() else { return Err(self.exhausted(request)) };
        let step = self.next_step;
        self.next_step += 1;
        self.progress.consumed += 1;
        self.progress.remaining = self.progress.remaining.saturating_sub(1);
        catch_panic("a closure of the reply", || self.resolve(reply, request, step))
            .flatten()
            .map_err(|failure| failure.at(Place::Step(step)))
    }

    fn exhausted(&self, request: &ModelRequest) -> Failure {
        let last = request.messages.last().map_or_else(String::new, |message| {
            format!(
                "\nthe request ends with a {} message: {:?}",
                message.role,
                head(&message.text, 200)
            )
        });
        let step = self.next_step;
        FailureKind::PlaybookExhausted.because(format!(
            "the model was asked for step {step}, but this turn has no reply left{last}"
        ))
    }

    fn resolve(
        &mut self,
        reply: Reply,
        request: &ModelRequest,
        step: usize,
    ) -> Result<Served, Failure> {
        reply.checks.into_iter().try_for_each(|check| check(request))?;
        let plain = |answer| Served { answer, interjections: Vec::new() };
        let Served { mut answer, mut interjections } = match reply.body {
            Body::Text(text) => plain(Answer::text(text)),
            Body::Fault(fault) => plain(Answer::fault(fault)),
            Body::Calls(calls) => {
                let calls =
                    calls.into_iter().enumerate().map(|(index, call)| self.open(call, step, index));
                plain(Answer::calls(calls.collect::<Result<Vec<_>, _>>()?))
            }
            Body::Chosen(choose) => self.resolve(choose(request)?, request, step)?,
            Body::Mistake(failure) => return Err(failure),
        };
        answer.thinking = answer.thinking.or(reply.manner.thinking);
        answer.usage = answer.usage.or(reply.manner.usage);
        answer.delay = answer.delay.saturating_add(reply.manner.delay);
        interjections.extend(reply.manner.interjections);
        answer.hold_open = answer.calls.is_empty() && interjections.contains(&Interjection::Abort);
        Ok(Served { answer, interjections })
    }

    fn open(&mut self, call: Call, step: usize, index: usize) -> Result<AnswerCall, Failure> {
        let Call { name, arguments, checks, may_fail } = call;
        let input = arguments();
        if !input.is_object() {
            let message = format!("the arguments of `{name}` must be an object, not {input}");
            return Err(FailureKind::Invalid.because(message));
        }
        let id = format!("call_{}{step}_{index}", self.id_prefix);
        let sent = AnswerCall::new(&id, &name, input.clone());
        self.open_calls.push(OpenCall { id, step, index, name, input, checks, may_fail });
        Ok(sent)
    }

    fn position(&self, call_id: &str) -> Option<usize> {
        // On the Responses API, Pi appends `|` and the item's id.
        let id = call_id.split('|').next()?;
        self.open_calls.iter().position(|call| call.id == id)
    }

    /// The step and the arguments of the scripted call with this id.
    pub fn sent_call(&self, call_id: &str) -> Option<(usize, &Value)> {
        self.position(call_id).map(|at| (self.open_calls[at].step, &self.open_calls[at].input))
    }

    pub(super) fn checks_results(&self) -> bool {
        self.open_calls.iter().any(|call| !call.checks.is_empty())
    }

    /// Judges a finished call. With `propagate_errors`, an unexpected error is a failure.
    pub fn finish_call(&mut self, call: &ToolCall, propagate_errors: bool) -> Vec<Failure> {
        let (place, checks, may_fail) = match self.position(&call.tool_call_id) {
            Some(at) => {
                let open = self.open_calls.remove(at);
                (Place::Call { step: open.step, index: open.index }, open.checks, open.may_fail)
            }
            None => (Place::Step(call.step), Vec::new(), false),
        };
        let unexpected = tool_error(call).filter(|_| propagate_errors && !may_fail);
        let checked = checks.into_iter().filter_map(|check| {
            catch_panic("the callback on a call's result", || check(call)).flatten().err()
        });
        unexpected.into_iter().chain(checked).map(|failure| failure.at(place.clone())).collect()
    }

    /// Ends the turn. Replies that are left, and checks that never got a result, are failures.
    pub fn end_turn(&mut self) -> Vec<Failure> {
        let unchecked = self.open_calls.drain(..).filter(|call| !call.checks.is_empty());
        let mut failures: Vec<_> = unchecked
            .map(|OpenCall { name, step, index, .. }| {
                FailureKind::Expectation
                    .because(format!("the call of `{name}` never got a result to check"))
                    .at(Place::Call { step, index })
            })
            .collect();
        failures.extend(self.unconsumed("the turn ended"));
        self.next_step += self.turn.drain(..).len();
        failures
    }

    pub(super) fn unconsumed(&self, what: &str) -> Option<Failure> {
        let next = self.turn.front()?.summary().map(|next| format!("; the next {next}"));
        let left = count(self.turn.len(), "reply", "replies");
        let message = format!("{what} with {left} left{}", next.unwrap_or_default());
        Some(FailureKind::PlaybookUnconsumed.because(message).at(Place::Step(self.next_step)))
    }
}

fn tool_error(call: &ToolCall) -> Option<Failure> {
    let name = &call.tool_name;
    let what = match call.outcome? {
        Outcome::Threw if !call.mocked => format!("`{name}` threw"),
        Outcome::HookThrew => format!("a hook threw on `{name}`"),
        Outcome::Rejected => format!("Pi rejected the call of `{name}`"),
        _ => return None,
    };
    let hint = "if that is intended, expect the call's `outcome`";
    Some(
        FailureKind::ToolError.because(format!("{what}: {}\n{hint}", head(call.text.trim(), 2000))),
    )
}
