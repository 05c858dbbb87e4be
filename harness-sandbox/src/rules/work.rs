//! What goes wrong when the package's tools and commands run.

use harness_core::internal::head;
use serde_json::{Value, json};

use super::fault::Fault;
use super::lifecycle::{seen_in, trusted};
use crate::evidence::{Evidence, Lapse};
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

/// Pi's own limit is 50 KB, to which a tool that truncates adds its notice.
const LARGEST_RESULT: usize = 60_000;

pub(super) fn command_error(evidence: &Evidence) -> Vec<Fault> {
    let errors = trusted(evidence)
        .flat_map(|run| run.record.extension_errors.iter().map(move |error| (run, error)));
    let faults = errors.filter_map(|(run, error)| {
        let subject = match error.event.strip_prefix("shortcut:") {
            Some(key) => format!("the shortcut `{key}`"),
            None => format!("the command `/{}`", error.extension.strip_prefix("command:").filter(|_| error.event == "command")?),
        };
        let stack = error.stack.as_deref().unwrap_or_default();
        let site = evidence.site(&stack.lines().collect::<Vec<_>>());
        let site = site.or_else(|| evidence.definition_of(error.extension.trim_start_matches("command:")));
        let fault = Fault::new(
            format!("{subject} throws: {}", head(&error.error, 300)),
            "handle the case and tell the user with `ctx.ui.notify`; a dialog may give nothing, and `ctx` ends with a reload or a new session",
        );
        Some(fault.thrown(stack).at(site).detail(seen_in(run)).shown_by(Reproduction::of(run)))
    });
    faults.collect()
}

/// A pattern on the record that no call of `tool` may match `call`.
fn no_call(tool: &str, mut call: Value) -> Value {
    call["toolName"] = tool.into();
    json!({ "propagateErrors": false, "expect": { "toolCalls": { "$none": call } } })
}

pub(super) fn tool_crash(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (_, &Sighting)| {
        let Sighting::ToolCrash { tool, error, frames } = sighting else { return None };
        let fault = Fault::new(
            format!(
                "the tool `{tool}` crashes on arguments that its schema allows: {}",
                head(error, 300)
            ),
            "handle such arguments, or rule them out in the schema; to refuse them, throw an `Error` that tells the model why",
        );
        let symptom = match error.split_once("Error").and_then(|(_, rest)| rest.split_once(": ")) {
            Some((_, message)) => json!({ "text": { "$contains": message.lines().next() } }),
            None => json!({ "$any": [{ "outcome": "threw" }, { "text": "" }] }),
        };
        let site = evidence.site(frames).or_else(|| evidence.definition_of(tool));
        Some(
            fault
                .thrown("TypeError")
                .at(site)
                .shown_by(Reproduction::of(run).with(no_call(tool, symptom))),
        )
    };
    evidence.sightings().filter_map(fault).collect()
}

const IMPATIENT_USER: &str = r#"// Aborts each tool once it has had time to start its work, as the user's Escape would.
export default (pi) =>
  pi.on("tool_execution_start", (_event, { abort }) => void setTimeout(abort, 300));
"#;

pub(super) fn abort_ignored(evidence: &Evidence) -> Vec<Fault> {
    let of_tools = evidence.sightings().filter_map(|(run, sighting)| {
        let Sighting::AbortIgnored { tool, program, has_ended, frames } = sighting else { return None };
        let fault = Fault::new(
            format!("the tool `{tool}` goes on after the user's abort"),
            "pass the `signal` of `execute` to `pi.exec`, `spawn`, `fetch` and timers",
        );
        let effect = match (program, has_ended) {
            (Some(program), true) => format!("it returns, but `{program}` keeps running"),
            (Some(program), false) => format!("Pi waits for as long as `{program}` takes"),
            (None, _) => "Pi waits for as long as its work takes".to_owned(),
        };
        let keys = json!({ "propagateErrors": false, "timeoutMs": 8000, "expect": { "leaks": { "$none": { "kind": "process" } } } });
        let again = Reproduction::of(run).with_helper(IMPATIENT_USER).with(keys);
        Some(fault.at(evidence.site(frames).or_else(|| evidence.definition_of(tool))).detail(effect).shown_by(again))
    });
    let looping = evidence.runs.iter().filter(|run| run.lapses.iter().any(|lapse| matches!(lapse, Lapse::RunsGoOn))).map(|run| {
        let fault = Fault::new(
            "the package starts another run after each abort, so the user cannot stop the agent",
            "do not send a message from `agent_end` when the last answer's `stopReason` is `aborted`",
        );
        let again = Reproduction::of(run).with_script(|script| {
            script.last_mut().into_iter().for_each(|entry| entry["then"] = json!([{ "says": "Done.", "abort": true }]));
        });
        let site = evidence.search(&["sendUserMessage(", "triggerTurn", "on(\"agent_end\""].map(str::to_owned));
        fault.at(site).shown_by(again)
    });
    of_tools.chain(looping).collect()
}

pub(super) fn huge_output(evidence: &Evidence) -> Vec<Fault> {
    let calls = evidence
        .runs
        .iter()
        .flat_map(|run| run.record.tool_calls.iter().map(move |call| (run, call)));
    let faults = calls.filter(|(_, call)| call.text.len() > LARGEST_RESULT).map(|(run, call)| {
        let tool = &call.tool_name;
        let fault = Fault::new(
            format!("the tool `{tool}` passes Pi's limit of 50 KB on a large input, which fills the model's context"),
            "cut the result with Pi's `truncateHead` or `truncateTail`, which limit bytes as well as lines",
        );
        let again = Reproduction::of(run).with(no_call(tool, json!({ "text": { "$len": { "$min": LARGEST_RESULT } } })));
        fault.at(evidence.definition_of(tool)).detail(format!("it returned {} KB", call.text.len() / 1000)).shown_by(again)
    });
    faults.collect()
}
