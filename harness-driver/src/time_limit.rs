//! The time that Pi gets.

use std::time::Duration;

use tokio::time::Instant;

pub(crate) struct TimeLimit {
    pub(crate) length: Duration,
    total: bool,
    pub(crate) deadline: Option<Instant>,
}

impl TimeLimit {
    pub(crate) fn each(length: Duration) -> Self {
        Self { length, total: false, deadline: None }
    }

    pub(crate) fn total(length: Duration) -> Self {
        Self { total: true, ..Self::each(length) }
    }

    /// Starts a part of the test, and gives its deadline.
    pub(crate) fn begin(&mut self) -> Instant {
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        let kept = self.deadline.filter(|_| self.total);
        *self.deadline.insert(kept.unwrap_or_else(|| Instant::now() + self.length.min(A_YEAR)))
    }
}
