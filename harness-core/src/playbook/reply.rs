//! What the model replies.

use std::time::Duration;

use serde_json::Value;

use super::interjection::{Interjection, Meanwhile, Step};
use crate::answer::{Fault, Usage};
use crate::callback::{Pending, at_once};
use crate::failure::{Failure, FailureKind};
use crate::mode::Mode;
use crate::pattern::{Pattern, Shape};
use crate::record::{ModelRequest, ToolCall};

pub(super) type Once<Input, Output> = Box<dyn FnOnce(&Input) -> Pending<Output> + Send>;

/// One reply of the model.
#[must_use]
pub struct Reply {
    pub(super) body: Body,
    pub(super) delivery: Delivery,
    pub(super) checks: Vec<Once<ModelRequest, ()>>,
    pub(super) meanwhile: Vec<Meanwhile>,
}

pub(super) enum Body {
    Text(String),
    Calls(Vec<Call>),
    Fault(Fault),
    Chosen(Once<ModelRequest, Reply>),
    /// Builders cannot fail, so a mistake is kept until the script is run.
    Mistake(Failure),
}

pub(super) struct Call {
    pub(super) name: String,
    pub(super) arguments: Once<(), Value>,
    pub(super) checks: Vec<Once<ToolCall, ()>>,
    pub(super) may_fail: bool,
}

/// What any kind of reply can add.
#[derive(Default, PartialEq)]
pub(super) struct Delivery {
    pub(super) thinking: Option<String>,
    /// Words beside calls.
    pub(super) text: Option<String>,
    pub(super) truncated: bool,
    pub(super) headers: Vec<(String, String)>,
    pub(super) usage: Option<Usage>,
    pub(super) delay: Duration,
    pub(super) interjections: Vec<Interjection>,
}

impl From<Body> for Reply {
    fn from(body: Body) -> Self {
        Self { body, delivery: Delivery::default(), checks: Vec::new(), meanwhile: Vec::new() }
    }
}

fn mistake(message: impl Into<String>) -> Reply {
    Body::Mistake(FailureKind::Invalid.because(message)).into()
}

/// The model answers in words.
pub fn says(text: impl Into<String>) -> Reply {
    Body::Text(text.into()).into()
}

/// The model calls a tool.
pub fn calls(tool: impl Into<String>, arguments: Value) -> Reply {
    calls_with(tool, move || arguments)
}

/// The model calls a tool, with arguments that are made only when the reply is due.
pub fn calls_with(
    tool: impl Into<String>,
    arguments: impl FnOnce() -> Value + Send + 'static,
) -> Reply {
    calls_with_async(tool, || at_once(Ok(arguments())))
}

/// Like [`calls_with`], but the arguments are awaited, and may fail the test.
pub fn calls_with_async<F>(
    tool: impl Into<String>,
    arguments: impl FnOnce() -> F + Send + 'static,
) -> Reply
where
    F: Future<Output = Result<Value, Failure>> + Send + 'static,
{
    let call = Call {
        name: tool.into(),
        arguments: Box::new(|()| Box::pin(arguments())),
        checks: Vec::new(),
        may_fail: false,
    };
    Body::Calls(vec![call]).into()
}

/// The model makes several [`calls`] in one reply.
pub fn parallel(replies: impl IntoIterator<Item = Reply>) -> Reply {
    let (mut calls, mut checks) = (Vec::new(), Vec::new());
    for reply in replies {
        match reply.body {
            Body::Calls(more)
                if reply.delivery == Delivery::default() && reply.meanwhile.is_empty() =>
            {
                calls.extend(more)
            }
            Body::Mistake(_) => return reply,
            _ => {
                return mistake(
                    "`parallel` takes plain calls; thinking, usage and the like go on the whole reply",
                );
            }
        }
        checks.extend(reply.checks);
    }
    if calls.is_empty() {
        return mistake("`parallel` needs at least one call");
    }
    Reply { checks, ..Body::Calls(calls).into() }
}

/// The model fails. That is no failure of the test.
pub fn fails(fault: Fault) -> Reply {
    Body::Fault(fault).into()
}

/// The reply is made from the request.
pub fn reply_with(choose: impl FnOnce(&ModelRequest) -> Reply + Send + 'static) -> Reply {
    Reply::try_from_request(|request| Ok(choose(request)))
}

/// One of two replies, chosen by whether the request matches `pattern`.
pub fn branch(pattern: Value, then: Reply, otherwise: Reply) -> Reply {
    let pattern =
        then.validate().and(otherwise.validate()).and_then(|()| request_pattern(&pattern));
    match pattern {
        Ok(pattern) => {
            reply_with(
                move |request| {
                    if pattern.matches(&request.document(&pattern)) { then } else { otherwise }
                },
            )
        }
        Err(failure) => Body::Mistake(failure).into(),
    }
}

pub(super) fn request_pattern(source: &Value) -> Result<Pattern, Failure> {
    Ok(Pattern::for_shape(source, &Shape::REQUEST)?)
}

impl Reply {
    /// Like [`reply_with`], but the closure may fail the test.
    pub fn try_from_request(
        choose: impl FnOnce(&ModelRequest) -> Result<Self, Failure> + Send + 'static,
    ) -> Self {
        Self::try_from_request_async(|request| at_once(choose(request)))
    }

    /// Like [`try_from_request`](Self::try_from_request), but the reply is awaited.
    pub fn try_from_request_async<F>(
        choose: impl FnOnce(&ModelRequest) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Self, Failure>> + Send + 'static,
    {
        Body::Chosen(Box::new(|request| Box::pin(choose(request)))).into()
    }

    /// The request must match `pattern`.
    pub fn sees(mut self, pattern: Value) -> Self {
        match request_pattern(&pattern) {
            Ok(pattern) => self.checks.push(Box::new(move |request| {
                let checked = pattern.check(&request.document(&pattern));
                at_once(checked.map_err(|mismatch| mismatch.failure("the request")))
            })),
            Err(failure) => self.body = Body::Mistake(failure),
        }
        self
    }

    /// Shows the request to `inspect` before the reply is made. A panic fails the test.
    pub fn on_request(mut self, inspect: impl FnOnce(&ModelRequest) + Send + 'static) -> Self {
        self.checks.push(Box::new(|request| {
            inspect(request);
            at_once(Ok(()))
        }));
        self
    }

    /// The call's record must match `pattern`. Naming `outcome` or `isError` lets the call fail.
    pub fn expect(self, pattern: Value) -> Self {
        let pattern = match Pattern::for_shape(&pattern, &Shape::TOOL_CALL) {
            Ok(pattern) => pattern,
            Err(error) => return Body::Mistake(error.into()).into(),
        };
        let reply = if pattern.names("outcome") || pattern.names("isError") {
            self.may_fail()
        } else {
            self
        };
        reply.check_result(move |call| {
            pattern.check(&call.document(&pattern)).map_err(|mismatch| mismatch.failure("the call"))
        })
    }

    /// Shows the finished call to `inspect` before the next reply is made. A panic fails the test.
    pub fn on_result(self, inspect: impl FnOnce(&ToolCall) + Send + 'static) -> Self {
        self.check_result(|call| {
            inspect(call);
            Ok(())
        })
    }

    /// Like [`on_result`](Self::on_result), but the closure may fail the test.
    pub fn check_result(
        self,
        check: impl FnOnce(&ToolCall) -> Result<(), Failure> + Send + 'static,
    ) -> Self {
        self.check_result_async(|call| at_once(check(call)))
    }

    /// Like [`check_result`](Self::check_result), but the check is awaited before the next reply is made.
    pub fn check_result_async<F>(self, check: impl FnOnce(&ToolCall) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        self.with_call(|call| call.checks.push(Box::new(|finished| Box::pin(check(finished)))))
    }

    /// The call may throw or be rejected without failing the test.
    pub fn may_fail(self) -> Self {
        self.with_call(|call| call.may_fail = true)
    }

    /// The model thinks this first.
    pub fn thinks(mut self, thinking: impl Into<String>) -> Self {
        self.delivery.thinking = Some(thinking.into());
        self
    }

    /// The model reports these token counts.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        self.delivery.usage =
            Some(Usage { input, output, ..self.delivery.usage.unwrap_or_default() });
        self
    }

    /// The model reports these counts for the provider's cache too.
    pub fn cache_usage(mut self, read: u64, write: u64) -> Self {
        self.delivery.usage = Some(self.delivery.usage.unwrap_or_default().cached(read, write));
        self
    }

    /// The model says this before it makes its calls, in the same reply.
    pub fn saying(mut self, text: impl Into<String>) -> Self {
        match self.body {
            Body::Text(_) | Body::Fault(_) => {
                return mistake("`saying` puts words beside calls, and this reply has none");
            }
            _ => self.delivery.text = Some(text.into()),
        }
        self
    }

    /// The reply ends because it has reached the limit on tokens.
    pub fn truncated(mut self) -> Self {
        self.delivery.truncated = true;
        self
    }

    /// The provider's response has this header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.delivery.headers.push((name.into(), value.into()));
        self
    }

    /// The reply is held open after its words, while the user does this. Call it again for more steps.
    pub fn meanwhile(mut self, step: impl Into<Meanwhile>) -> Self {
        let step = step.into();
        match &step.step {
            Ok(_) => self.meanwhile.push(step),
            Err(failure) => self.body = Body::Mistake(failure.clone()),
        }
        self
    }

    /// The model waits before it answers.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delivery.delay = delay;
        self
    }

    /// The user aborts once the text or the tool has started.
    pub fn abort(self) -> Self {
        self.interject(Interjection::Abort)
    }

    /// While this reply is under way, the user sends a steering message.
    pub fn steer(self, message: impl Into<String>) -> Self {
        self.interject(Interjection::Steer(message.into()))
    }

    /// While this reply is under way, the user queues a message for when the agent has finished.
    pub fn follow_up(self, message: impl Into<String>) -> Self {
        self.interject(Interjection::FollowUp(message.into()))
    }

    /// Whether the user is known to abort, steer or follow up during this reply.
    pub fn needs_a_user(&self) -> bool {
        !self.delivery.interjections.is_empty() || !self.meanwhile.is_empty()
    }

    /// The first thing that the user is known to do during this reply, and that `mode` cannot.
    pub fn impossible_in(&self, mode: Mode) -> Option<String> {
        self.meanwhile.iter().find_map(|meanwhile| match &meanwhile.step {
            Ok(Step::Do(action)) if !mode.can_do(action) => Some(action.to_string()),
            _ => None,
        })
    }

    fn interject(mut self, interjection: Interjection) -> Self {
        self.delivery.interjections.push(interjection);
        self
    }

    fn with_call(mut self, change: impl FnOnce(&mut Call)) -> Self {
        match &mut self.body {
            Body::Calls(calls) if calls.len() == 1 => change(&mut calls[0]),
            Body::Mistake(_) => {}
            _ => {
                return mistake(
                    "only a single call has a result to check: put the check on `calls(…)`",
                );
            }
        }
        self
    }

    pub(super) fn validate(&self) -> Result<(), Failure> {
        match &self.body {
            Body::Mistake(failure) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    /// What the reply does, if that is known before the request is.
    pub(super) fn summary(&self) -> Option<String> {
        Some(match &self.body {
            Body::Text(text) => format!("says {:?}", crate::text::head(text, 60)),
            Body::Calls(calls) => {
                let names: Vec<_> = calls.iter().map(|call| call.name.as_str()).collect();
                format!("calls `{}`", names.join("`, `"))
            }
            Body::Fault(_) => "fails".to_owned(),
            Body::Chosen(_) | Body::Mistake(_) => return None,
        })
    }
}
