//! A handler that throws.

use harness_core::FailureKind;
use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::{Moment, Observation};
use crate::probe::{Nature, Part, Role, Sighting, Thrown};

pub(super) const RULE: Rule =
    Rule::error("hook-error", find).fails_verify(FailureKind::ExtensionError);

const FIX: &str = "handle the case in the handler; Pi shows the user this error each time";

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for run in evidence.runs {
        let (gates, others): (Vec<_>, Vec<_>) =
            throws(run).partition(|(_, event, _)| *event == "tool_call");
        for (moment, event, thrown) in others {
            faults.push(fault(evidence, moment, event, thrown, FIX).with_mode(moment));
        }
        faults.extend(from_elsewhere(evidence, run));
        faults.extend(
            gates.into_iter().map(|(moment, _, thrown)| of_a_gate(evidence, moment, thrown)),
        );
    }
    faults
}

fn throws(run: &Observation) -> impl Iterator<Item = (Moment<'_>, &str, &Thrown)> {
    run.sightings().filter_map(|(moment, sighting)| match sighting {
        Sighting::Threw { part: Part { role: Role::Handler, name }, thrown } => {
            Some((moment, &**name, thrown))
        }
        _ => None,
    })
}

fn fault(evidence: &Evidence, moment: Moment, event: &str, thrown: &Thrown, fix: &str) -> Fault {
    let site = evidence
        .site(&thrown.frames)
        .or_else(|| evidence.package.search(&[format!("on({event:?}")]));
    let what = format!("a handler of `{event}` threw: {}", head(&thrown.message, 500));
    Fault::new(what, fix).thrown(thrown).at(site).during(moment)
}

/// Pi reports this one as the tool's result, and does not run the tool.
fn of_a_gate(evidence: &Evidence, moment: Moment, thrown: &Thrown) -> Fault {
    let fix = "handle every tool's input; to refuse a call, return `{ block: true, reason }`";
    let call = moment.taken().and_then(|step| step.action.calls().into_iter().next());
    let may_be_a_refusal = moment.run.is_deep() && thrown.nature() == Nature::Meant;
    fault(evidence, moment, "tool_call", thrown, fix)
        .detail(
            call.filter(|_| !moment.run.is_deep())
                .map(|(tool, input)| format!("on the call {tool} {input}")),
        )
        .doubted(
            may_be_a_refusal
                .then(|| "the handler may throw in order to refuse the call".to_owned()),
        )
        .shown_with(|again| {
            again
                .with(json!({ "expect": { "toolCalls": { "$none": { "outcome": "hookThrew" } } } }))
        })
}

/// What Pi reports, though no handler threw it: from a listener on the event bus, or from a message that was not sent.
fn from_elsewhere(evidence: &Evidence, run: &Observation) -> Vec<Fault> {
    let has_own_rule = |event: &str| {
        event == "command" || event.starts_with("shortcut:") || event.starts_with("render:")
    };
    let errors = run.errors().filter(|(_, error)| {
        !has_own_rule(&error.event)
            && throws(run).all(|(_, _, thrown)| thrown.message != error.error)
    });
    let faults = errors.map(|(moment, error)| {
        let thrown = Thrown::from_stack(error.stack.as_deref().unwrap_or_default());
        let site = evidence.site(&thrown.frames).unwrap_or_else(|| error.extension.clone());
        let what = format!("a handler of `{}` threw: {}", error.event, head(&error.error, 500));
        Fault::new(what, FIX).thrown(&thrown).at(site).during(moment).with_mode(moment)
    });
    faults.collect()
}
