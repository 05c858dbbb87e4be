//! A slip that the package catches, and then hides or passes off as an ordinary failure.

use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::{Moment, Observation};
use crate::probe::{Invention, Nature, Sighting, Thrown};
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::warning("swallowed-error", find);

const SLIP_WATCHER: &str = include_str!("../../js/helpers/slip-watcher.mjs");

/// Code tries these to learn where it runs.
const OF_OTHER_RUNTIMES: [&str; 10] = [
    "window",
    "document",
    "self",
    "Bun",
    "Deno",
    "require",
    "module",
    "__dirname",
    "__filename",
    "localStorage",
];

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::Raised { thrown, is_in_own_code, part } = sighting else { return None };
        if !thrown.is_slip() || has_escaped(moment.run, thrown) {
            return None;
        }
        let is_told = is_told(moment, &thrown.message);
        let counts = match thrown.nature() {
            _ if !is_in_own_code => is_told,
            Nature::Typo => {
                is_told
                    || !OF_OTHER_RUNTIMES
                        .iter()
                        .any(|name| thrown.message.split(' ').next() == Some(name))
            }
            // To try made-up data and fall back is a way of checking it.
            _ => is_told || !has_made_up_data(moment),
        };
        let what = format!(
            "the package {}: {}",
            if is_told {
                "passes a slip off as an ordinary failure"
            } else {
                "catches a slip and hides it"
            },
            head(&thrown.to_string(), 300)
        );
        let fault = Fault::new(
            what,
            "mend the code that raises it, and catch only the errors that you expect",
        );
        let site = evidence
            .site(&thrown.frames)
            .or_else(|| evidence.package.definition_of(&part.as_ref()?.name));
        let fault =
            fault.thrown(thrown).at(site).detail(part.as_ref().map(|part| format!("in {part}")));
        counts.then(|| fault.during(moment).shown_with(|again| watching(again, thrown)))
    });
    faults.collect()
}

/// Then another rule has it.
fn has_escaped(run: &Observation, raised: &Thrown) -> bool {
    let is_it = |sighting: &Sighting| matches!(sighting, Sighting::Threw { thrown, .. } | Sighting::Uncaught { thrown, .. } if thrown.message == raised.message && thrown.is_raised);
    run.sightings().any(|(_, sighting)| is_it(sighting))
        || run.errors().any(|(_, error)| error.error == raised.message)
}

/// Whether the model or the user got the message in that step.
fn is_told(Moment { run, step }: Moment, message: &str) -> bool {
    let notices = run
        .timed("ui", &run.record.ui)
        .filter_map(|(at, call)| Some((at, call.args.first()?.as_str()?)));
    let mut texts = run.calls().map(|(at, call)| (at, call.text.as_str())).chain(notices);
    texts.any(|(at, text)| at.step == step && text.contains(message))
}

fn has_made_up_data(Moment { run, step }: Moment) -> bool {
    run.sightings().any(|(at, sighting)| {
        at.step <= step
            && matches!(
                sighting,
                Sighting::MadeUp { invention: Invention::Value | Invention::Setting, .. }
            )
    })
}

fn watching(again: Reproduction, thrown: &Thrown) -> Reproduction {
    let slip =
        json!({ "customType": "slip", "data": { "$contains": thrown.message.lines().next() } });
    again.with_helper(SLIP_WATCHER).with(json!({ "expect": { "entries": { "$none": slip } } }))
}
