//! The choices that a caller has about an exploration.

use std::sync::Arc;
use std::time::Duration;

/// How a package is explored.
#[derive(Clone)]
#[must_use]
pub struct Deep {
    pub(super) seed: u64,
    pub(super) time: Option<Duration>,
    pub(super) trials: Option<usize>,
    pub(super) mixtures: Option<usize>,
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

    /// Goes on for this long, with new mixtures of steps once all else has been tried.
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

    /// Lets the package load native addons, which cannot be contained.
    pub fn allow_addons(self, allow: bool) -> Self {
        Self { allows_addons: allow, ..self }
    }

    /// Calls `report` with a line of text after each trial.
    pub fn on_progress(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(report), ..self }
    }
}
