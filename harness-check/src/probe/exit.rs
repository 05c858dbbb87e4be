//! Decides when a Pi that has shut down and not exited is hanging.

use schemars::JsonSchema;
use serde::Deserialize;

use super::sighting::Sighting;
use super::thrown::Frames;

/// How long after the shutdown something that repeats or listens may keep Pi alive.
const REPEATING_MS: f64 = 1500.0;
/// The same for something that may be finishing its work.
const WORKING_MS: f64 = 5000.0;
/// A one-shot timer that is due by then only delays the exit.
const SOON_MS: f64 = 10_000.0;

/// Node has not exited. Times are in milliseconds since the shutdown.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StillAlive {
    at_ms: f64,
    holders: Vec<Holder>,
    /// Node's own names for all that is active.
    resources: Vec<String>,
}

/// Something that keeps Node alive.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Holder {
    what: String,
    frames: Frames,
    is_work: bool,
    /// For a one-shot timer that was set before the shutdown.
    due_at_ms: Option<f64>,
}

#[derive(Default)]
pub(super) struct ExitWatch {
    quiet_since_ms: f64,
}

impl ExitWatch {
    /// What keeps Pi alive, once it has done so for too long.
    pub(super) fn culprits(
        &mut self,
        StillAlive { at_ms, holders, resources }: StillAlive,
    ) -> Vec<Sighting> {
        // A timer that is due soon may be the one that stops the rest.
        let is_due_soon = |holder: &Holder| holder.due_at_ms.is_some_and(|due| due <= SOON_MS);
        if holders.iter().any(is_due_soon) && at_ms < SOON_MS + REPEATING_MS {
            self.quiet_since_ms = at_ms;
        }
        let may_be_working = holders.is_empty() || holders.iter().any(|holder| holder.is_work);
        if at_ms - self.quiet_since_ms < if may_be_working { WORKING_MS } else { REPEATING_MS } {
            Vec::new()
        } else if holders.is_empty() {
            let what = format!("something among {}", resources.join(", "));
            vec![Sighting::KeptAlive { what, frames: Vec::new() }]
        } else {
            holders
                .into_iter()
                .map(|Holder { what, frames, .. }| Sighting::KeptAlive { what, frames })
                .collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When a Pi is given up on that is held by one thing, and until `timer_ms` by a timer too.
    fn given_up_at(is_work: bool, timer_ms: f64) -> f64 {
        let holder = |is_work, due_at_ms| Holder {
            what: String::new(),
            frames: Vec::new(),
            is_work,
            due_at_ms,
        };
        let mut watch = ExitWatch::default();
        let mut times = (1..).map(|look| f64::from(look) * 500.0);
        let found = times.find(|&at_ms| {
            let timer = (at_ms <= timer_ms).then(|| holder(false, Some(timer_ms)));
            let holders = timer.into_iter().chain([holder(is_work, None)]).collect();
            !watch.culprits(StillAlive { at_ms, holders, resources: Vec::new() }).is_empty()
        });
        found.unwrap()
    }

    #[test]
    fn work_gets_longer_than_what_repeats_and_a_timer_that_is_due_soon_is_waited_for() {
        assert_eq!(given_up_at(false, 0.0), 1500.0);
        assert_eq!(given_up_at(true, 0.0), 5000.0);
        assert_eq!(given_up_at(false, 3000.0), 4500.0);
        assert_eq!(given_up_at(false, 60_000.0), 1500.0);
    }
}
