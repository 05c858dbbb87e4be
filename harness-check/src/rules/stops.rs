//! What the rules about a run that failed have in common.

use harness_core::FailureKind;

use super::fault::Fault;
use crate::evidence::Evidence;
use crate::observation::{Observation, Stop};
use crate::probe::Sighting;

/// What stops one mode mostly stops the others, though it may look like a hang in one and a crash in another.
pub(super) const STOPPED: &str = "Pi stopped";

/// The first failure that `wanted` accepts. Later ones mostly repeat it.
pub(super) fn first_stop(
    evidence: &Evidence,
    wanted: impl Fn(&Observation, FailureKind) -> bool,
    fix: &str,
) -> Option<Fault> {
    evidence.runs.iter().find_map(|run| {
        let Stop { step, during, failure } =
            run.failures.iter().find(|stop| wanted(run, stop.failure.kind))?;
        let (headline, rest) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
        let what = format!("in {} mode, during {during}: {headline}", run.setup.mode);
        let (mut site, mut slow) = (None, None);
        for (_, sighting) in &run.sightings {
            match (sighting, failure.kind) {
                (Sighting::Exited { frames }, FailureKind::Crashed) => site = evidence.site(frames),
                (Sighting::SlowHandler { event }, FailureKind::Timeout) => {
                    slow = Some(format!(
                        "the last handler that Pi was seen to wait for is one of `{event}`"
                    ));
                }
                _ => {}
            }
        }
        Some(
            Fault::new(what, fix)
                .at(site)
                .detail(slow)
                .detail(rest.to_owned())
                .within(failure.kind.name())
                .during(run.at(*step)),
        )
    })
}
