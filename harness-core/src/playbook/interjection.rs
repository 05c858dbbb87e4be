//! What the user does while a reply is under way.

use serde_json::Value;

use super::action::Action;
use crate::callback::catch_panic;
use crate::failure::Failure;
use crate::record::{Mark, Record};

/// Something that is done before the reply begins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interjection {
    /// Aborts the run.
    Abort,
    /// Queues a steering message.
    Steer(String),
    /// Queues a follow-up message.
    FollowUp(String),
}

/// What a [`Meanwhile`] does.
pub enum Step {
    /// Types a message, and sends it as steering.
    Steer(String),
    /// Types a message, and sends it as a follow-up.
    FollowUp(String),
    /// Does an operation.
    Do(Action),
}

type Check = Box<dyn FnOnce(&Record, Mark) -> Result<(), Failure> + Send>;

/// One thing that the user does while a reply is held open. The entries `emit`, `press`, `type_text` and
/// `advance` convert into one.
#[must_use]
pub struct Meanwhile {
    pub(super) step: Result<Step, Failure>,
    checks: Vec<Check>,
}

impl Meanwhile {
    pub(super) fn new(step: Result<Step, Failure>) -> Self {
        Self { step, checks: Vec::new() }
    }

    /// The user types a steering message, so `input` hooks fire.
    pub fn steer(text: impl Into<String>) -> Self {
        Self::new(Ok(Step::Steer(text.into())))
    }

    /// The user types a message for when the agent has finished, so `input` hooks fire.
    pub fn follow_up(text: impl Into<String>) -> Self {
        Self::new(Ok(Step::FollowUp(text.into())))
    }

    /// What this step adds to the record must match `pattern`.
    pub fn expect(self, pattern: Value) -> Self {
        self.check(move |record, since| record.check(&pattern, since))
    }

    /// Shows `check` the record after this step, and where it stood before.
    pub fn check(
        mut self,
        check: impl FnOnce(&Record, Mark) -> Result<(), Failure> + Send + 'static,
    ) -> Self {
        self.checks.push(Box::new(check));
        self
    }
}

/// What `meanwhile` does, and a function that checks the record afterwards.
pub fn take_apart(meanwhile: Meanwhile) -> Result<(Step, Check), Failure> {
    let Meanwhile { step, checks } = meanwhile;
    let check = |record: &Record, since| {
        let mut checks = checks.into_iter();
        checks.try_for_each(|check| {
            catch_panic("the check on a step during a reply", || check(record, since))?
        })
    };
    Ok((step?, Box::new(check)))
}
