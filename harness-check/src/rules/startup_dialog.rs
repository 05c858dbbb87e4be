//! A dialog that start-up waits for.

use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;

pub(super) const RULE: Rule = Rule::warning("startup-dialog", find).not_explored();

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::StartupDialog { method, title, frames } = sighting else { return None };
        let title = head(title, 80);
        let fault = Fault::new(
            format!("start-up waits for the `{method}` dialog {title:?}, which an RPC client cannot answer"),
            "do not await it in `session_start`, or ask only when `ctx.mode === \"tui\"`",
        );
        let effect = "Pi reads no input until it has started, so it exits or hangs without a word";
        let fault = fault.at(evidence.site(frames)).detail(effect.to_owned()).during(moment);
        Some(fault.shown_with(|again| again.with_script(|script| script.truncate(1)).with(json!({ "timeoutMs": 10_000 }))))
    });
    faults.collect()
}
