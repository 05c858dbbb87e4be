//! A step that does not end.

use harness_core::FailureKind;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use super::stops::{STOPPED, first_stop};
use crate::evidence::Evidence;
use crate::probe::{Role, Sighting};

pub(super) const RULE: Rule = Rule::error("hang", find).fails_verify(FailureKind::Timeout);

const ASKER: &str = include_str!("../../js/helpers/asker.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let fix = "look for a handler that never returns; if the package is only slow, raise PI_HARNESS_TIMEOUT_MS";
    let is_deep = evidence.runs.iter().any(|run| run.is_deep());
    let doubt = is_deep.then(|| "a stand-in may have kept it waiting".to_owned());
    let timed_out = first_stop(evidence, |_, kind| kind == FailureKind::Timeout, fix);
    let stuck = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::Stuck { part } = sighting else { return None };
        if part.role == Role::Model {
            let fault = Fault::new(
                format!("{part} never answers a request that comes while a tool runs, as a child agent's does"),
                "end the stream of every request, and keep no state that takes one request for a part of another",
            );
            let fault = fault.at(evidence.package.search(&["registerProvider(".to_owned()])).during(moment);
            return Some(fault.shown_with(|again| again.with_helper(ASKER).with(json!({ "timeoutMs": 10_000 }))));
        }
        // The user can abort a tool, and a handler may wait for what the next step brings.
        if part.role != Role::Command {
            return None;
        }
        let fault = Fault::new(
            format!("{part} never returns"),
            "settle what it awaits on every path, also when there is no terminal",
        );
        let fault = fault.at(evidence.package.definition_of(&part.name)).during(moment);
        Some(fault.shown_with(|again| again.with(json!({ "timeoutMs": 10_000 }))))
    });
    timed_out
        .map(|fault| fault.caused_by(STOPPED.to_owned()).doubted(doubt))
        .into_iter()
        .chain(stuck)
        .collect()
}
