//! An action with the replies that belong to it.

use std::sync::Arc;

use super::action::Action;
use super::pattern::PatternTemplate;
use super::reply::Reply;
use super::template::Span;

pub(crate) struct Entry {
    pub(crate) span: Span,
    pub(crate) action: Action,
    pub(crate) replies: Vec<Arc<Reply>>,
    /// On what this entry adds to the record.
    pub(crate) expect: Option<PatternTemplate>,
}

impl Entry {
    /// Whether a run that starts in the background, however early, is this entry's.
    pub(crate) fn waits_for_a_run(&self) -> bool {
        matches!(self.action, Action::Pause(_) | Action::Wait(_)) && !self.replies.is_empty()
    }
}
