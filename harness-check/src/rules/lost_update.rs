//! Two calls at once that read and write one file unguarded.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::belief::always;
use super::fault::{Control, Fault};
use super::rule::Rule;
use crate::arguments::WORDS;
use crate::evidence::Evidence;
use crate::probe::Sighting;
use crate::trial::{Action, Step, Trial};

pub(super) const RULE: Rule = Rule::warning("lost-update", find).believed(always);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    // For each call that has read a file, whether another has replaced that since.
    let mut is_outdated = HashMap::new();
    for (moment, sighting) in evidence.sightings() {
        let Sighting::Accessed { tool, call, path, replaces, frames } = sighting else { continue };
        if !replaces {
            is_outdated.insert((path, call), false);
            continue;
        }
        let are_at_once = moment.taken().is_some_and(|step| step.action.calls().len() > 1);
        let is_lost = are_at_once && is_outdated.get(&(path, call)) == Some(&true);
        for ((_, reader), outdated) in is_outdated.iter_mut().filter(|((read, _), _)| *read == path)
        {
            *outdated = *reader != call;
        }
        let Some(file) = moment.run.name_of(path).filter(|_| is_lost) else { continue };
        let fault = Fault::new(
            format!(
                "two calls of `{tool}` at once lose an update: both read {file} before either writes it"
            ),
            "put the read and the write inside Pi's `withFileMutationQueue(path, …)`; models send calls in parallel",
        );
        let site = evidence.site(frames).or_else(|| evidence.package.definition_of(tool));
        let control = Some(Control { trial: one_after_the_other, file, pattern: with_every_word });
        faults.push(Fault { control, ..fault.at(site).during(moment) });
    }
    faults
}

fn one_after_the_other(trial: &Trial) -> Trial {
    let steps = trial.steps.iter().flat_map(|step| match &step.action {
        Action::Calls(calls) => {
            let alone = |(tool, input): &(String, Value)| Step {
                action: Action::call(tool, input.clone()),
                ..step.clone()
            };
            calls.iter().map(alone).collect()
        }
        _ => vec![step.clone()],
    });
    trial.with_steps(steps.collect::<Vec<_>>())
}

/// Only our own words count, since the file may hold times and ids too.
fn with_every_word(text: &str) -> Value {
    let counts =
        WORDS.iter().map(|word| (word, text.matches(word).count())).filter(|(_, count)| *count > 0);
    let all: Vec<_> = counts
        .map(|(word, count)| json!({ "$matches": format!("(?s)({word}.*){{{count}}}") }))
        .collect();
    if all.is_empty() { text.into() } else { json!({ "$all": all }) }
}
