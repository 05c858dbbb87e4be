//! A package that takes the process's folder for the project.
//!
//! Each call of `process.cwd()` gets a decoy of its own, so what is done with the answer shows, however the code is written.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Observation;
use crate::probe::Sighting;

pub(super) const RULE: Rule = Rule::warning("process-cwd", find).believed(always);

const CWD_WATCHER: &str = include_str!("../../js/helpers/cwd-watcher.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::AskedForCwd { decoy, frames } = sighting else { return None };
        let usage = moment.run.setup.is_elsewhere.then(|| use_of(moment.run, decoy))??;
        let fault = Fault::new(
            "the package takes `process.cwd()` for the project, which it is not in a resumed session or under Pi's SDK",
            "start from `ctx.cwd`",
        );
        let expect = json!({ "expect": { "entries": { "$none": { "customType": "process.cwd" } } } });
        // The answer may be used many steps later.
        let fault = fault.at(evidence.site(frames)).detail(usage).during(moment.run.at(moment.run.marks.len()));
        Some(fault.shown_with(|again| again.with_helper(CWD_WATCHER).with(expect)))
    });
    faults.collect()
}

/// To look in the project as well, or only to ask whether the folder exists, is not to take it for the project.
fn use_of(run: &Observation, wanted: &str) -> Option<String> {
    let used = run.sightings().find_map(|(_, sighting)| match sighting {
        Sighting::UsedDecoy { decoy, path, is_repeated: false } if decoy == wanted => {
            Some(match path.as_str() {
                "" => "it lists that folder, or runs a program on it".to_owned(),
                path => format!("it uses {path} in that folder"),
            })
        }
        _ => None,
    });
    let record = &run.record;
    let names_it = |text: &str| harness_core::internal::with_slashes(text).contains(wanted);
    let is_told = || {
        record.requests.iter().any(|request| names_it(&request.system))
            || record.requests.last().is_some_and(|request| names_it(&request.text()))
            || record.ui.iter().any(|call| names_it(&json!(call.args).to_string()))
    };
    used.or_else(|| is_told().then(|| "it names that folder to the model or the user".to_owned()))
}
