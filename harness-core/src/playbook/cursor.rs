//! Hands out a script's replies, one for each request.

use std::collections::VecDeque;

use serde_json::Value;

use super::due::{Due, OpenCall, Resolved, ResultChecks};
use super::interjection::{Interjection, Meanwhile};
use super::reply::Reply;
use crate::answer::{Answer, AnswerCall};
use crate::failure::{Failure, FailureKind, Place};
use crate::record::{ModelRequest, ToolCall};
use crate::text::{count, head};

/// A reply that has been handed out.
#[non_exhaustive]
pub struct Served {
    /// What the model sends.
    pub answer: Answer,
    /// What the user does before it begins.
    pub interjections: Vec<Interjection>,
    /// What the user does while it is held open.
    pub meanwhile: Vec<Meanwhile>,
    /// The reply's index in the script.
    pub step: usize,
}

impl Served {
    /// An answer during which the user does nothing.
    pub fn plain(answer: Answer) -> Self {
        Self { answer, interjections: Vec::new(), meanwhile: Vec::new(), step: 0 }
    }

    /// Whether the user does anything.
    pub fn needs_a_user(&self) -> bool {
        !self.interjections.is_empty() || !self.meanwhile.is_empty()
    }
}

impl std::fmt::Debug for Served {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.answer.fmt(f)
    }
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

/// How calls get their ids.
#[derive(Default)]
enum CallIds {
    #[default]
    ByStep,
    /// Keeps the ids of different agents apart.
    OfChild(usize),
    Numbered(&'static str),
}

/// The position in a script. It holds one turn's replies, so no turn can borrow from the next.
#[derive(Default)]
pub struct Cursor {
    call_ids: CallIds,
    calls_sent: usize,
    turn: VecDeque<Reply>,
    next_step: usize,
    progress: Progress,
    open_calls: Vec<OpenCall>,
}

impl Cursor {
    pub(super) fn for_child(index: usize) -> Self {
        Self { call_ids: CallIds::OfChild(index), ..Self::default() }
    }

    /// A cursor whose calls have the ids `prefix` and a number, from 1.
    pub fn numbering_calls(prefix: &'static str) -> Self {
        Self { call_ids: CallIds::Numbered(prefix), ..Self::default() }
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

    /// Takes the reply that is due. Its closures have not run, so the caller can let go of a lock first.
    pub fn take(&mut self, request: &ModelRequest) -> Result<Due, Failure> {
        let Some(reply) = self.turn.pop_front() else { return Err(self.exhausted(request)) };
        let step = self.next_step;
        self.next_step += 1;
        self.progress.consumed += 1;
        self.progress.remaining = self.progress.remaining.saturating_sub(1);
        Ok(Due { reply, step })
    }

    /// Gives a reply's calls their ids, and keeps them until their results come.
    pub fn send(&mut self, resolved: Resolved) -> Served {
        let Resolved { mut answer, interjections, meanwhile, calls } = resolved;
        for mut call in calls {
            self.calls_sent += 1;
            call.id = match self.call_ids {
                CallIds::ByStep => format!("call_{}_{}", call.step, call.index),
                CallIds::OfChild(child) => {
                    format!("call_child{child}_{}_{}", call.step, call.index)
                }
                CallIds::Numbered(prefix) => format!("{prefix}{}", self.calls_sent),
            };
            answer.calls.push(AnswerCall::new(&call.id, &call.name, call.input.clone()));
            self.open_calls.push(call);
        }
        Served { answer, interjections, meanwhile, step: self.next_step.saturating_sub(1) }
    }

    /// Takes, resolves and sends the reply to `request`, for a caller that has the cursor to itself.
    pub async fn serve(&mut self, request: &ModelRequest) -> Result<Served, Failure> {
        let resolved = self.take(request)?.resolve(request).await?;
        Ok(self.send(resolved))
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

    /// What the script wants of a call that has finished.
    pub fn finish_call(&mut self, call: &ToolCall) -> ResultChecks {
        match self.position(&call.tool_call_id) {
            Some(at) => {
                let OpenCall { step, index, checks, may_fail, .. } = self.open_calls.remove(at);
                ResultChecks { place: Place::Call { step, index }, may_fail, checks }
            }
            None => {
                ResultChecks { place: Place::Step(call.step), may_fail: false, checks: Vec::new() }
            }
        }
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
