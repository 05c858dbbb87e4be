//! An empty answer to `session_before_compact`, which takes the place of another extension's.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;

pub(super) const RULE: Rule = Rule::warning("compaction-discarded", find).believed(always);

const SUMMARISER: &str = include_str!("../../js/helpers/summariser.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::CompactionAnswer { path, keys } = sighting else { return None };
        if keys.iter().any(|key| key == "cancel" || key == "compaction") {
            return None;
        }
        let fault = Fault::new(
            "a handler of `session_before_compact` returns an empty answer, which discards the compaction of an extension before it",
            "return nothing, unless the handler cancels the compaction or supplies one",
        );
        let site = evidence.package.search(&["on(\"session_before_compact\"".to_owned()]);
        let last = json!({ "$last": { "text": { "$contains": "The neighbour's summary" } } });
        let turn = json!({ "when": "Hello", "then": [{ "says": "Done." }] });
        let fault = fault.at(site.unwrap_or_else(|| path.clone())).during(moment);
        Some(fault.shown_with(|again| {
            again.with_helper(SUMMARISER).with(json!({ "expect": { "requests": last } })).with_script(|script| {
                let first = script.first().cloned().unwrap_or_default();
                match moment.run.is_deep() {
                    true => script.push(turn),
                    false => *script = vec![first.clone(), first.clone(), json!({ "do": "compact" }), first],
                }
            })
        }))
    });
    faults.collect()
}
