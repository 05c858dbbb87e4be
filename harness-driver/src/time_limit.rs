//! The time that Pi gets.

use std::io::Write;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use crate::link::SharedEngine;

/// Compiling is not counted, up to this much.
const LONGEST_COMPILE: Duration = Duration::from_secs(600);
/// After this much of it, the user is told.
const NOTICEABLE: Duration = Duration::from_secs(3);

pub(crate) struct TimeLimit {
    pub(crate) length: Duration,
    total: bool,
    has_begun: bool,
    deadline: watch::Sender<Instant>,
    compiled_for: Duration,
}

impl TimeLimit {
    pub(crate) fn each(length: Duration) -> Self {
        Self {
            length,
            total: false,
            has_begun: false,
            deadline: watch::Sender::new(Instant::now()),
            compiled_for: Duration::ZERO,
        }
    }

    pub(crate) fn total(length: Duration) -> Self {
        Self { total: true, ..Self::each(length) }
    }

    /// When the present part is out of time.
    pub(crate) fn deadline(&self) -> watch::Receiver<Instant> {
        self.deadline.subscribe()
    }

    /// Starts a part of the test.
    pub(crate) fn begin(&mut self) {
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        if !(std::mem::replace(&mut self.has_begun, true) && self.total) {
            self.deadline.send_replace(Instant::now() + self.length.min(A_YEAR));
        }
    }

    /// Waits until the part that has begun is out of time. The clock stops while Pi compiles.
    pub(crate) async fn run_out(&mut self, engine: &SharedEngine) {
        loop {
            let deadline = *self.deadline.borrow();
            let compiles = engine.until(|engine| engine.life.compiling.is_some());
            if timeout_at(deadline, compiles).await.is_err() || self.compiled_for >= LONGEST_COMPILE
            {
                return tokio::time::sleep_until(deadline).await;
            }
            let (start, before) = (Instant::now(), self.compiled_for);
            let _ =
                timeout(NOTICEABLE, engine.until(|engine| engine.life.compiling.is_none())).await;
            self.compiled_for += start.elapsed();
            self.deadline.send_replace(deadline + start.elapsed());
            if before < NOTICEABLE && self.compiled_for >= NOTICEABLE {
                let _ = writeln!(
                    std::io::stderr(),
                    "pi-harness: Pi is compiling the extensions; the next run will be quicker"
                );
            }
        }
    }
}
