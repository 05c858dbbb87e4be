//! An exception that nothing catches, or an exit that nobody asked for.

use harness_core::FailureKind;
use harness_core::internal::head;

use super::fault::Fault;
use super::rule::Rule;
use super::stops::{STOPPED, first_stop};
use crate::evidence::Evidence;
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::error("crash", find).fails_verify(FailureKind::Crashed);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (moment, sighting) in evidence.sightings() {
        let Sighting::Uncaught { thrown, timer, is_hurried } = sighting else { continue };
        if thrown.is_stale {
            continue;
        }
        let fault = Fault::new(
            format!("an uncaught exception ends Pi: {}", head(&thrown.to_string(), 500)),
            "catch errors in timers, event listeners and promises that nothing awaits",
        );
        let set_at = timer.as_ref().and_then(|timer| evidence.site(timer));
        let early =
            set_at.map(|site| format!("in the timer set at {site}, which the check fired early"));
        let fault = fault.thrown(thrown).at(evidence.site(&thrown.frames)).detail(early);
        let may_be_a_deadline = *is_hurried && !thrown.is_slip();
        let doubt = may_be_a_deadline
            .then(|| "a deadline that the check fired early may have caused it".to_owned());
        let fault = fault.with_mode(moment).during(moment).doubted(doubt);
        faults.push(if timer.is_some() {
            fault.shown_by(Reproduction::with_timers(moment.run))
        } else {
            fault
        });
    }
    let fix = "do not call `process.exit`, and make sure that every handler returns";
    let died = first_stop(
        evidence,
        |_, kind| matches!(kind, FailureKind::Crashed | FailureKind::Limit),
        fix,
    );
    faults.extend(died.map(|fault| fault.caused_by(STOPPED.to_owned())));
    faults
}
