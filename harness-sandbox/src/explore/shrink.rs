//! The simpler trials that might show the same fault.

use harness_core::prelude::*;

use super::trial::Trial;
use crate::observe::Step;

/// The most promising first.
pub(super) fn simpler(trial: &Trial) -> Vec<Trial> {
    let steps = &trial.steps;
    let mut sizes: Vec<_> = std::iter::successors(Some(steps.len() / 2), |size| Some(size / 2))
        .take_while(|size| *size > 1)
        .collect();
    sizes.extend((steps.len() > 1).then_some(1));
    let shorter = sizes.into_iter().flat_map(|size| {
        // The last step is the one at which the fault showed.
        (0..steps.len() - size)
            .step_by(size)
            .map(move |at| trial.with_steps([&steps[..at], &steps[at + size..]].concat()))
    });
    let plainer = [
        trial.with(|setup| setup.variable = None),
        trial.with(|setup| setup.malformed = None),
        trial.with(|setup| setup.choice = None),
    ];
    let smaller = steps.iter().enumerate().flat_map(|(at, step)| {
        smaller(step)
            .into_iter()
            .map(move |step| trial.with_steps([&steps[..at], &[step], &steps[at + 1..]].concat()))
    });
    shorter.chain(plainer).chain(smaller).filter(|other| other != trial).collect()
}

fn smaller(step: &Step) -> Vec<Step> {
    match step {
        Step::Calls(calls) if calls.len() > 1 => vec![Step::Calls(calls[..1].into())],
        Step::Calls(calls) => calls
            .iter()
            .flat_map(|(tool, input)| {
                smaller_values(input)
                    .into_iter()
                    .map(|input| Step::Calls(vec![(tool.clone(), input)]))
            })
            .collect(),
        Step::AbortedCall(tool, input) => smaller_values(input)
            .into_iter()
            .map(|input| Step::AbortedCall(tool.clone(), input))
            .collect(),
        Step::Command(text) => {
            Vec::from_iter(text.split_once(' ').map(|(name, _)| Step::Command(name.to_owned())))
        }
        _ => Vec::new(),
    }
}

/// `value` with one key or item left out. Pi rejects those that lack what the schema requires.
fn smaller_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Object(fields) => {
            let without = fields.keys().rev().map(|gone| {
                fields
                    .iter()
                    .filter(|(key, _)| *key != gone)
                    .map(|(key, field)| (key.clone(), field.clone()))
                    .collect()
            });
            let inside = fields.iter().flat_map(|(key, field)| {
                smaller_values(field).into_iter().map(move |smaller| {
                    let mut changed = value.clone();
                    changed[key] = smaller;
                    changed
                })
            });
            without.chain(inside).collect()
        }
        Value::Array(items) if items.len() > 1 => vec![json!([items[0]])],
        Value::Array(items) => {
            items.iter().flat_map(smaller_values).map(|item| json!([item])).collect()
        }
        _ => Vec::new(),
    }
}
