//! What a scenario uses that not every mode has.

use harness_core::Mode;
use harness_document::{Node, Problem};

use crate::script::Span;

#[derive(Clone)]
struct Need {
    span: Span,
    what: String,
    modes: Vec<Mode>,
}

#[derive(Clone, Default)]
pub(crate) struct Needs(Vec<Need>);

impl Needs {
    pub(super) fn add(&mut self, node: &Node, what: impl Into<String>, has: impl Fn(Mode) -> bool) {
        let modes: Vec<_> = Mode::ALL.iter().copied().filter(|&mode| has(mode)).collect();
        if modes.len() < Mode::ALL.len() {
            self.0.push(Need { span: node.span(), what: what.into(), modes });
        }
    }

    /// Refuses a mode that lacks one of them.
    pub(crate) fn check(&self, mode: Mode) -> Result<(), Problem> {
        let Some(need) = self.0.iter().find(|need| !need.modes.contains(&mode)) else {
            return Ok(());
        };
        let modes: Vec<_> = need.modes.iter().map(|mode| mode.name()).collect();
        let message =
            format!("`{mode}` mode has no {}: that needs `{}`", need.what, modes.join("`, `"));
        Err(Problem::new(need.span.clone(), message))
    }
}
