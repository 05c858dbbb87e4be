//! What the user does.

use std::sync::Arc;
use std::time::Duration;

use harness_core::Key;

use super::pattern::PatternTemplate;
use super::reply::Reply;
use super::template::{Span, Template, ValueTemplate};

pub(crate) struct Entry {
    pub(crate) span: Span,
    pub(crate) action: Action,
    pub(crate) replies: Vec<Arc<Reply>>,
    /// On what this entry adds to the record.
    pub(crate) expect: Option<PatternTemplate>,
}

pub(crate) enum Action {
    Prompt(Template),
    NewSession,
    Reload,
    Fork,
    Compact,
    Restart,
    Emit { channel: Template, data: Option<ValueTemplate> },
    Pause(Duration),
    Wait(PatternTemplate),
    Type(Template),
    Press(Vec<Key>),
    Resize { cols: u16, rows: u16 },
}
