//! What stands in for tools, the user and other programs.

use std::sync::Arc;
use std::time::Duration;

use super::pattern::PatternTemplate;
use super::template::{Span, Template, ValueTemplate};

pub(crate) struct Mocks {
    pub(crate) tools: Vec<Named<MockResult>>,
    pub(crate) user: User,
    pub(crate) pi: Option<Named<PiReply>>,
    pub(crate) commands: Vec<Named<CommandReply>>,
}

/// What a tool, a dialog or a command gives, in order. The last repeats.
pub(crate) struct Named<T> {
    pub(crate) name: String,
    /// Where a failure of the whole mock is shown.
    pub(crate) span: Span,
    pub(crate) items: Arc<[T]>,
}

pub(crate) enum MockResult {
    Returns { content: ResultContent, details: Option<ValueTemplate>, is_error: bool },
    Throws(Template),
}

pub(crate) enum ResultContent {
    Text(Template),
    Blocks(Vec<ValueTemplate>),
}

pub(crate) enum User {
    Answers(Box<Answers>),
    LeavesDialogs,
}

/// An answer that is `None` cancels.
#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) confirm: Option<Named<Option<bool>>>,
    pub(crate) select: Option<Named<Option<OptionChoice>>>,
    pub(crate) input: Option<Named<Option<Template>>>,
    pub(crate) editor: Option<Named<Option<Template>>>,
}

pub(crate) enum OptionChoice {
    Index(usize),
    Text(Template),
}

/// What the replies of the fake `pi` and of stand-ins have in common.
pub(crate) struct ProgramReply {
    /// On the spawn.
    pub(crate) pattern: Option<PatternTemplate>,
    pub(crate) stderr: Option<Template>,
    pub(crate) exit_code: u8,
    pub(crate) delay: Duration,
}

pub(crate) struct PiReply {
    pub(crate) output: PiOutput,
    pub(crate) files: Vec<(Template, Template)>,
    pub(crate) program: ProgramReply,
}

pub(crate) enum PiOutput {
    Echo,
    Text(Template),
    Events(Vec<ValueTemplate>),
}

pub(crate) struct CommandReply {
    pub(crate) stdout: Option<Template>,
    pub(crate) program: ProgramReply,
}
