//! A tool that fails by a slip in its code. A plain error is how a tool reports one.

use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::{Part, Role, Sighting};

pub(super) const RULE: Rule = Rule::error("tool-crash", find);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let crash = |tool: &str, error: &str| {
            let fault = Fault::new(
                format!("the tool `{tool}` crashes on arguments that its schema allows: {}", head(error, 300)),
                "handle such arguments, or rule them out in the schema; to refuse them, throw an `Error` that tells the model why",
            );
            fault.during(moment)
        };
        match sighting {
            Sighting::Threw { part: Part { role: Role::Tool, name }, thrown } if thrown.is_slip() => {
                let symptom = json!({ "text": { "$contains": thrown.message.lines().next() } });
                let site = evidence.site(&thrown.frames).or_else(|| evidence.package.definition_of(name));
                let fault = crash(name, &thrown.to_string()).thrown(thrown).at(site);
                Some(fault.shown_with(|again| again.with_no_call(name, symptom)))
            }
            Sighting::Unusable { tool, lack } => {
                let symptom = json!({ "$any": [{ "outcome": "threw" }, { "text": "" }] });
                let fault = crash(tool, lack).slip().at(evidence.package.definition_of(tool));
                Some(fault.shown_with(|again| again.with_no_call(tool, symptom)))
            }
            _ => None,
        }
    });
    faults.collect()
}
