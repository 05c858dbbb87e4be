//! The choices that a caller has about an exploration.

use std::sync::Arc;
use std::time::Duration;

use harness_driver::internal::Journal;

use crate::trial::Trial;

/// How a package is explored.
#[derive(Clone)]
#[must_use]
pub struct Deep {
    pub(super) seed: u64,
    pub(super) time: Option<Duration>,
    pub(super) trials: Option<usize>,
    pub(super) mixtures: Option<usize>,
    /// What the author's tests did.
    pub(super) starts: Vec<Trial>,
    pub(super) allows_addons: bool,
    pub(super) progress: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Deep {
    fn default() -> Self {
        Self {
            seed: fastrand::u32(..).into(),
            time: None,
            trials: None,
            mixtures: None,
            starts: Vec::new(),
            allows_addons: false,
            progress: Arc::new(|_: &str| {}),
        }
    }
}

impl Deep {
    /// A random seed, and a minute at most.
    pub fn new() -> Self {
        Self::default()
    }

    /// Repeats the exploration that had this seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Goes on for this long, also when no new code is reached any more.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Ends after this many trials, however long they take unless a [time](Self::time) is given too.
    pub fn trials(self, trials: usize) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// Ends after this many random mixtures of steps, or when the time is up.
    pub fn mixtures(self, mixtures: usize) -> Self {
        Self { mixtures: Some(mixtures), ..self }
    }

    /// Starts from these sessions of the author's tests.
    #[doc(hidden)]
    pub fn starting_from(mut self, journals: Vec<Journal>) -> Self {
        for trial in journals.into_iter().map(super::starts::trial_of) {
            if !self.starts.contains(&trial) {
                self.starts.push(trial);
            }
        }
        self
    }

    /// Lets the package load native addons, which cannot be contained.
    pub fn allow_addons(self, allow: bool) -> Self {
        Self { allows_addons: allow, ..self }
    }

    /// Calls `report` with a line of text after each trial.
    pub fn on_progress(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(report), ..self }
    }
}
