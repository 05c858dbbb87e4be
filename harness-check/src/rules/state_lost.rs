//! State that a reload changes.

use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;

pub(super) const RULE: Rule = Rule::warning("state-lost", find);

const FIX: &str = "save the state with `pi.appendEntry`, and rebuild all of it from the branch on `session_start` and `session_tree`";

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::ReloadChanged { what, after, with, without, script } = sighting else {
            return None;
        };
        let site = match after.strip_prefix('/').and_then(|text| text.split_whitespace().next()) {
            Some(command) => evidence.package.definition_of(command),
            None => evidence
                .package
                .search(&['"', '`'].map(|quote| format!("{quote}session_start{quote}"))),
        };
        let fault = Fault::new(format!("a reload changes {what}, after {after}"), FIX)
            .at(site)
            .during(moment);
        let fault = fault
            .detail(format!("without a reload: {without}"))
            .detail(format!("with one: {with}"));
        Some(match script {
            Some(script) => fault.shown_with(|again| again.with(json!({ "script": script }))),
            None => fault.shown_by(None),
        })
    });
    faults.collect()
}
