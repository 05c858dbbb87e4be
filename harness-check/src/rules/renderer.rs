//! A renderer that fails, which Pi hides behind a fallback.

use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Observation;
use crate::probe::{Drawing, Sighting, Thrown};
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::error("renderer", find);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for run in evidence.runs {
        for (index, (moment, error)) in run.errors().enumerate() {
            let Some(what) = error.event.strip_prefix("render:") else { continue };
            let subject = match what.split_once(':') {
                Some(("call", tool)) => format!("`renderCall` of `{tool}`"),
                Some(("result", tool)) => format!("`renderResult` of `{tool}`"),
                Some((kind, name)) => format!("the renderer of the {kind} `{name}`"),
                None => format!("the {what} component"),
            };
            let thrown = Thrown::from_stack(error.stack.as_deref().unwrap_or_default());
            let site = evidence
                .site(&thrown.frames)
                .or_else(|| evidence.package.definition_of(what.split_once(':')?.1));
            let drawing = drawing_at(run, index);
            let fault = Fault::new(
                format!("{subject} fails: {}", head(&error.error, 500)),
                "return a component whatever is missing: arguments arrive piece by piece, and an error has empty `details`",
            );
            let given = drawing.map(|Drawing { given, input, .. }| {
                format!("it was given {given}: {}", head(&input.to_string(), 200))
            });
            let again = drawing
                .map_or_else(|| Some(Reproduction::of(run)), |drawing| call_to_draw(run, drawing));
            let fault = fault
                .thrown(&thrown)
                .within(what)
                .at(site)
                .detail(given)
                .during(moment)
                .shown_by(again);
            match faults.iter_mut().find(|known| known.is_like(&fault)) {
                Some(known) => add_site(known, fault),
                None => faults.push(fault),
            }
        }
    }
    faults
}

/// Each stage may fail on the same line with other words, or on another line.
fn add_site(known: &mut Fault, again: Fault) {
    let elsewhere = again.site.filter(|site| known.site.as_ref() != Some(site));
    let also = elsewhere.map(|site| format!("it also fails at {site}"));
    known.details.extend(also.filter(|also| !known.details.contains(also)));
}

/// What the probe was drawing when the extension error with this index came.
fn drawing_at(run: &Observation, index: usize) -> Option<&Drawing> {
    run.sightings.iter().rev().find_map(|(_, sighting)| match sighting {
        Sighting::Drawing { drawing, errors_before } if *errors_before <= index => {
            Some(drawing.as_ref())
        }
        _ => None,
    })?
}

/// A mock that fails has Pi draw the arguments and an error. Only the real tool can send a partial result.
fn call_to_draw(
    run: &Observation,
    Drawing { tool, input, given }: &Drawing,
) -> Option<Reproduction> {
    let call = json!({ "calls": tool, "with": input, "expect": { "isError": true } });
    let script = json!([{ "when": "Use a tool", "then": [call, { "says": "Done." }] }]);
    let keys = json!({ "mockTools": { tool: { "throws": "It failed" } }, "script": script });
    (given != "a partial result").then(|| Reproduction::of(run).with(keys))
}
