//! Something that keeps `pi -p` alive after its answer.

use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;

pub(super) const RULE: Rule =
    Rule::error("print-hang", find).not_explored().believed(super::belief::always);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for (moment, sighting) in evidence.sightings() {
        let Sighting::KeptAlive { what, frames } = sighting else { continue };
        let origin = evidence.origin(frames);
        // One call may open several handles: a child process and its pipes, say.
        if origin.is_some() && faults.iter().any(|fault| fault.cause == origin) {
            continue;
        }
        let fault = Fault::new(
            format!("`pi -p` answers and then does not exit: {what} keeps it alive"),
            "stop or close it in a `session_shutdown` handler, or call `unref()` on it",
        );
        let fault = fault.at(evidence.site(frames)).caused_by(origin).during(moment);
        faults.push(fault.shown_with(|again| again.with(json!({ "timeoutMs": 10_000 }))));
    }
    faults
}
