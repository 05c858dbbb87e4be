//! A timer or a callback that outlives its session, and then uses it.

use harness_core::FailureKind;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::error("stale-context", find).fails_verify(FailureKind::Crashed);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (moment, sighting) in evidence.sightings() {
        let Sighting::Uncaught { thrown, timer, .. } = sighting else { continue };
        if !thrown.is_stale {
            continue;
        }
        let fault = Fault::new(
            "a timer or callback uses `ctx` or `pi` after its session has ended, which crashes Pi",
            "stop it in a `session_shutdown` handler; that fires on a new session and a reload too",
        );
        let timer = timer.as_deref().unwrap_or_default();
        let set_at = evidence.site(timer).map(|site| format!("the timer was set at {site}"));
        let fault =
            fault.thrown(thrown).at(evidence.site(&thrown.frames)).detail(set_at).with_mode(moment);
        faults.push(
            fault
                .caused_by(evidence.origin(timer))
                .during(moment)
                .shown_by(Reproduction::with_timers(moment.run)),
        );
    }
    // Of several sightings the first is kept, so let it be one that knows the timer.
    faults.sort_by_key(|fault| fault.cause.is_none());
    faults
}
