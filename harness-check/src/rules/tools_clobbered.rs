//! A package that turns another extension's tool off without meaning to.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Moment;
use crate::probe::{BYSTANDER, Sighting};

pub(super) const RULE: Rule = Rule::warning("tools-clobbered", find).believed(always);

const TOOL_OWNER: &str = include_str!("../../js/helpers/tool-owner.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::ToolsOff { names, frames } = sighting else { return None };
        if !names.iter().any(|name| name == BYSTANDER) || is_a_restriction(moment) {
            return None;
        }
        let fault = Fault::new(
            "the package turns another extension's tool off, though the user did not ask for that",
            "start from `pi.getActiveTools()`, and add or remove only the tools that you mean",
        );
        let without = json!({ "$all": [{ "$len": { "$min": 1 } }, { "$none": BYSTANDER }] });
        let expect = json!({ "expect": { "requests": { "$none": { "tools": without } } } });
        let turn = json!({ "when": "Hello", "then": [{ "says": "Done." }] });
        Some(fault.at(evidence.site(frames)).during(moment).shown_with(|again| {
            let again = again.with_helper(TOOL_OWNER).with(expect);
            again.with_script(|script| script.extend(moment.run.is_deep().then_some(turn)))
        }))
    });
    faults.collect()
}

/// A mode that somebody asked for, such as one for planning, takes some of Pi's own tools away as well.
/// A list that keeps all of those was not meant to restrict anything.
fn is_a_restriction(moment: Moment) -> bool {
    let run = moment.run;
    let is_pis =
        |name: &String| name != BYSTANDER && run.tools.iter().all(|tool| tool.name != *name);
    let is_own_call = |(name, _): &(String, _)| run.tools.iter().any(|tool| tool.name == *name);
    let mut actions = moment.steps_so_far().iter().map(|step| &step.action);
    let was_asked_for = actions
        .any(|action| action.is_request() || action.calls().iter().any(is_own_call))
        || run.setup.is_configured();
    // After a reload such a mode has to turn only the extensions' tools off again.
    let has_restricted = run.sightings().any(|(at, sighting)| {
        at.step <= moment.step
            && matches!(sighting, Sighting::ToolsOff { names, .. } if names.iter().any(is_pis))
    });
    was_asked_for && has_restricted
}
