//! What the model replies.

use std::sync::Arc;
use std::time::Duration;

use harness_core::Usage;

use serde_json::Value;

use super::action::Action;
use super::function::Function;
use super::pattern::{PatternTemplate, RegexTemplate};
use super::template::{Span, Template, ValueTemplate};

pub(crate) struct Reply {
    pub(crate) span: Span,
    pub(crate) kind: ReplyKind,
    /// Made from the request's text.
    pub(crate) captures: Vec<Capture>,
    pub(crate) sees: Option<PatternTemplate>,
    pub(crate) thinks: Option<Template>,
    pub(crate) usage: Option<Usage>,
    pub(crate) delay: Option<Duration>,
    pub(crate) abort: bool,
    /// Words beside calls.
    pub(crate) saying: Option<Template>,
    pub(crate) truncated: bool,
    pub(crate) headers: Vec<(Template, Template)>,
    pub(crate) meanwhile: Vec<Step>,
    pub(crate) on_request: Option<Function<()>>,
}

/// What the user does while a reply is held open.
pub(crate) struct Step {
    pub(crate) kind: StepKind,
    /// On what this step adds to the record.
    pub(crate) expect: Option<PatternTemplate>,
}

pub(crate) enum StepKind {
    Steer(Template),
    FollowUp(Template),
    Do(Action),
}

pub(crate) enum Arguments {
    Written(ValueTemplate),
    Made(Function<Value>),
}

pub(crate) enum ReplyKind {
    Says(Template),
    /// One call, or those of a `parallel`.
    Calls(Vec<Arc<Call>>),
    Fails(Fault),
    /// A function of the request gives it.
    Made(Function<Reply>),
    If {
        condition: PatternTemplate,
        then: Box<Reply>,
        otherwise: Box<Reply>,
    },
}

pub(crate) struct Call {
    pub(crate) span: Span,
    pub(crate) tool: Template,
    pub(crate) arguments: Option<Arguments>,
    pub(crate) on_result: Option<Function<()>>,
    /// Made from the result's text.
    pub(crate) captures: Vec<Capture>,
    pub(crate) expect: Option<PatternTemplate>,
    /// Whether `expect` names the outcome, so that an error is no failure in itself.
    pub(crate) may_fail: bool,
}

pub(crate) struct Capture {
    pub(crate) name: String,
    pub(crate) expression: RegexTemplate,
}

pub(crate) enum Fault {
    Stream(harness_core::Fault),
    Status { status: u16, message: Option<Template> },
}

/// The script of a real child agent.
pub(crate) struct Child {
    pub(crate) span: Span,
    /// On its first request.
    pub(crate) pattern: Option<PatternTemplate>,
    pub(crate) replies: Vec<Arc<Reply>>,
}
