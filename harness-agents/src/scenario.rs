//! What a mock agent does.

use std::time::Duration;

use crate::agent::AgentResult;

/// The outcomes of a mock agent's runs: the first when it is spawned, and the next each time that
/// it is resumed. The last repeats. The default succeeds at once.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scenario {
    earlier: Vec<Attempt>,
    last: Attempt,
}

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub(crate) outcome: Outcome,
    pub(crate) delay: Duration,
    pub(crate) files: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Finish(AgentResult),
    Ask(String),
    Never,
}

impl Scenario {
    /// The agent completes with this message.
    pub fn succeeds(message: impl Into<String>) -> Self {
        Self::of(Outcome::Finish(AgentResult::success(message)))
    }

    /// The agent crashes with this error.
    pub fn crashes(error: impl Into<String>) -> Self {
        Self::of(Outcome::Finish(AgentResult::failure(error)))
    }

    /// The agent asks this question and waits for input.
    pub fn asks(question: impl Into<String>) -> Self {
        Self::of(Outcome::Ask(question.into()))
    }

    /// The agent runs until it is stopped.
    pub fn runs_until_stopped() -> Self {
        Self::of(Outcome::Never)
    }

    /// The latest outcome comes after this long, on tokio's clock.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.last.delay = delay;
        self
    }

    /// The latest run changes these files. The result lists the files of all the agent's runs.
    pub fn files_modified(mut self, files: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.last.files = files.into_iter().map(Into::into).collect();
        self
    }

    /// What the agent does after it is resumed.
    ///
    /// # Panics
    ///
    /// If the latest outcome is no question, since `next` could then never happen.
    #[track_caller]
    pub fn then(mut self, next: Self) -> Self {
        assert!(
            matches!(self.last.outcome, Outcome::Ask(_)),
            "`then` must follow `asks`: only an agent that waits for input can run again"
        );
        self.earlier.push(self.last);
        self.earlier.extend(next.earlier);
        Self { earlier: self.earlier, last: next.last }
    }

    fn of(outcome: Outcome) -> Self {
        Self {
            earlier: Vec::new(),
            last: Attempt { outcome, delay: Duration::ZERO, files: Vec::new() },
        }
    }

    /// Takes the run that is due.
    pub(crate) fn advance(&mut self) -> Attempt {
        if self.earlier.is_empty() { self.last.clone() } else { self.earlier.remove(0) }
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self::succeeds("Task completed.")
    }
}
