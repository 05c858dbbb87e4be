//! Work that goes on after the user's abort.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Moment;
use crate::probe::{Running, Sighting};

pub(super) const RULE: Rule = Rule::warning("abort-ignored", find).believed(always);

const IMPATIENT_USER: &str = include_str!("../../js/helpers/impatient-user.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| match sighting {
        Sighting::AfterAbort { tool, has_ended, programs } => {
            of_a_tool(evidence, moment, tool, *has_ended, programs)
        }
        Sighting::RunsGoOn => Some(of_a_loop(evidence, moment)),
        _ => None,
    });
    faults.collect()
}

fn of_a_tool(
    evidence: &Evidence,
    moment: Moment,
    tool: &str,
    has_ended: bool,
    programs: &[Running],
) -> Option<Fault> {
    // A detached program is meant to go on, and one that was signalled may be given time to end.
    let left = programs.iter().find(|one| !(one.was_signalled || has_ended && one.is_detached));
    let effect = match (left, has_ended) {
        (Some(program), true) => format!("it returns, but `{}` keeps running", program.name),
        (Some(program), false) => format!("Pi waits for as long as `{}` takes", program.name),
        (None, false) => "Pi waits for as long as its work takes".to_owned(),
        (None, true) => return None,
    };
    let fault = Fault::new(
        format!("the tool `{tool}` goes on after the user's abort"),
        "pass the `signal` of `execute` to `pi.exec`, `spawn`, `fetch` and timers",
    );
    let site = left.and_then(|program| evidence.site(&program.frames));
    let no_leak = json!({ "leaks": { "$none": { "kind": "process" } } });
    let keys = json!({ "propagateErrors": false, "timeoutMs": 12_000, "expect": no_leak });
    let fault =
        fault.at(site.or_else(|| evidence.package.definition_of(tool))).within(tool).detail(effect);
    Some(fault.during(moment).shown_with(|again| again.with_helper(IMPATIENT_USER).with(keys)))
}

fn of_a_loop(evidence: &Evidence, moment: Moment) -> Fault {
    let fault = Fault::new(
        "the package starts another run after each abort, so the user cannot stop the agent",
        "do not send a message from `agent_end` when the last answer's `stopReason` is `aborted`",
    );
    let site = evidence
        .package
        .search(&["sendUserMessage(", "triggerTurn", "on(\"agent_end\""].map(str::to_owned));
    let aborted = json!([{ "says": "Done.", "abort": true }]);
    fault.at(site).during(moment).shown_with(|again| {
        again.with_script(|script| {
            script.last_mut().into_iter().for_each(|entry| entry["then"] = aborted.clone())
        })
    })
}
