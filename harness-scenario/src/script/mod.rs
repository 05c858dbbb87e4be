//! A scenario as typed values, each with its place in the source.
//!
//! `lower` makes these from a document, and `run` plays them. All that is left to decide in them is
//! what only a run knows: the values of variables.

mod action;
mod entry;
mod function;
mod mocks;
mod observed;
mod pattern;
mod reply;
mod settings;
mod template;

use std::sync::Arc;

pub(crate) use action::Action;
pub(crate) use entry::Entry;
pub(crate) use function::Function;
pub use function::{Caller, Wanted};
pub(crate) use mocks::{
    Answers, CommandReply, HttpReply, McpServer, McpTool, MockResult, Mocks, Named, OptionChoice,
    PiOutput, PiReply, ProgramReply, ResultContent, User,
};
pub(crate) use observed::{glob, is_surely_glob, observed_paths};
pub(crate) use pattern::{ExpandedPattern, PatternTemplate, RegexTemplate};
pub(crate) use reply::{Arguments, Call, Capture, Child, Fault, Reply, ReplyKind, Step, StepKind};
pub(crate) use settings::{Flag, Settings};
pub(crate) use template::{Span, Template, ValueKind, ValueTemplate, at};

/// A whole scenario.
pub(crate) struct Script {
    pub(crate) settings: Arc<Settings>,
    pub(crate) entries: Vec<Entry>,
    /// On the whole record, after the shutdown.
    pub(crate) expect: Option<PatternTemplate>,
    /// The names that it captures.
    pub(crate) captures: Vec<String>,
}
