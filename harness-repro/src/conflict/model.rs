//! Serves the canned replies of one trial.

use std::collections::VecDeque;
use std::sync::{Mutex, OnceLock, PoisonError};

use harness_model::{Answer, AnswerCall, Failure, Fault, Incoming, Responder, async_trait};

use super::spec::Reply;

pub(super) struct Queue {
    answers: Mutex<VecDeque<Answer>>,
    trouble: OnceLock<String>,
}

impl Queue {
    pub(super) fn new(replies: &[Reply]) -> Self {
        let answer = |(step, reply): (usize, &Reply)| {
            let calls = reply.tool_calls.iter().enumerate().map(|(index, call)| {
                let arguments = call.arguments.clone().into();
                AnswerCall::new(format!("call_{step}_{index}"), &call.name, arguments)
            });
            let mut answer = Answer::calls(calls);
            answer.text.clone_from(&reply.text);
            answer
        };
        let answers = Mutex::new(replies.iter().enumerate().map(answer).collect());
        Self { answers, trouble: OnceLock::new() }
    }

    /// Why a request went unanswered.
    pub(super) fn trouble(&self) -> Option<&str> {
        self.trouble.get().map(String::as_str)
    }
}

#[async_trait]
impl Responder for Queue {
    async fn respond(&self, _: Incoming) -> Answer {
        let next = self.answers.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        next.unwrap_or_else(|| {
            let _ = self.trouble.set("`model.replies` ran out".to_owned());
            Answer::fault(Fault::status(400, "No reply is left."))
        })
    }

    fn refused(&self, failure: Failure) {
        let _ = self.trouble.set(failure.message);
    }
}
