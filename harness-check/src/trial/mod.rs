//! What is done to a package in one session: the circumstances, and the steps.

mod setup;
mod step;

use std::fmt;

use harness_core::Mode;

pub(crate) use self::setup::{
    ERROR_PAGE, MALFORMED, MARKER, MODEL_KEY, OWN_SHELL, ROWS, Setup, Source, WIDTHS, World,
    made_up_json,
};
pub(crate) use self::step::{Action, FIRST_ANSWER, Manner, SECOND_MODEL, Step, recalled};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trial {
    pub(crate) setup: Setup,
    pub(crate) steps: Vec<Step>,
}

impl Trial {
    /// A trial in which the package is contained.
    pub(crate) fn new(mode: Mode, steps: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        Self {
            setup: Setup { world: Some(World::Absent), ..Setup::plain(mode) },
            steps: steps.into_iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn with(&self, change: impl FnOnce(&mut Setup)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.setup);
        changed
    }

    pub(crate) fn with_steps(&self, steps: impl Into<Vec<Step>>) -> Self {
        Self { setup: self.setup.clone(), steps: steps.into() }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(Step::to_string).collect();
        f.write_str(&if steps.is_empty() { "start Pi".to_owned() } else { steps.join(", then ") })?;
        self.setup.circumstances().iter().try_for_each(|one| write!(f, "; {one}"))
    }
}
