//! A command or a shortcut that throws.

use harness_core::internal::head;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::{Role, Sighting};

pub(super) const RULE: Rule = Rule::error("command-error", find);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::Threw { part, thrown } = sighting else { return None };
        if !matches!(part.role, Role::Command | Role::Shortcut) {
            return None;
        }
        let fault = Fault::new(
            format!("{part} throws: {}", head(&thrown.message, 300)),
            "handle the case and tell the user with `ctx.ui.notify`; a dialog may give nothing, and `ctx` ends with a reload or a new session",
        );
        let site = evidence.site(&thrown.frames).or_else(|| evidence.package.definition_of(&part.name));
        Some(fault.thrown(thrown).at(site).with_mode(moment).during(moment))
    });
    faults.collect()
}
