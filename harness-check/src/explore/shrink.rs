//! The simpler trials that might show the same fault.

use harness_core::prelude::*;

use crate::trial::{Action, Manner, Setup, Step, Trial, WIDTHS, World};

/// Those with less that is made up.
pub(super) fn plainer(trial: &Trial) -> Vec<Trial> {
    let last = trial.with_steps(&trial.steps[trial.steps.len().saturating_sub(1)..]);
    let usual = Setup { world: Some(World::Absent), ..Setup::plain(trial.setup.mode) };
    let all = [
        last,
        trial.with(|setup| *setup = usual),
        trial.with(|setup| setup.world = Some(World::Absent)),
    ];
    all.into_iter().filter(|other| other != trial).collect()
}

/// The most promising first.
pub(super) fn simpler(trial: &Trial) -> Vec<Trial> {
    let Trial { setup, steps } = trial;
    let mut sizes: Vec<_> = std::iter::successors(Some(steps.len() / 2), |size| Some(size / 2))
        .take_while(|size| *size > 1)
        .collect();
    sizes.extend((steps.len() > 1).then_some(1));
    let shorter = sizes.into_iter().flat_map(|size| {
        let without = move |at| trial.with_steps([&steps[..at], &steps[at + size..]].concat());
        // The last step is mostly the one at which the fault showed, so it goes last and alone.
        (0..steps.len() - size + usize::from(size == 1)).step_by(size).map(without)
    });
    let variables =
        setup.variables.keys().map(|name| trial.with(|setup| drop(setup.variables.remove(name))));
    let answers =
        setup.answers.keys().map(|source| trial.with(|setup| drop(setup.answers.remove(source))));
    let others = [
        trial.with(|setup| setup.malformed = None),
        trial.with(|setup| setup.is_elsewhere = false),
        trial.with(|setup| setup.is_customised = false),
        trial.with(|setup| setup.flags.clear()),
        trial.with(|setup| setup.variables.clear()),
        trial.with(|setup| setup.answers.clear()),
        trial.with(|setup| setup.columns = WIDTHS[0]),
        trial.with(|setup| setup.mode = Mode::Rpc),
    ];
    let smaller = steps.iter().enumerate().flat_map(|(at, step)| {
        smaller(step)
            .into_iter()
            .map(move |step| trial.with_steps([&steps[..at], &[step], &steps[at + 1..]].concat()))
    });
    let all = plainer(trial)
        .into_iter()
        .chain(shorter)
        .chain(others)
        .chain(variables)
        .chain(answers)
        .chain(smaller);
    let is_possible =
        |other: &Trial| other.steps.iter().all(|step| step.action.is_possible_in(other.setup.mode));
    all.filter(|other| other != trial && is_possible(other)).collect()
}

fn smaller(Step { action, manner }: &Step) -> Vec<Step> {
    let manners = [
        Manner::default(),
        Manner { choices: Vec::new(), typed: None, ..manner.clone() },
        Manner { typed: None, ..manner.clone() },
        Manner { answer: None, ..manner.clone() },
    ];
    let fewer_keys = fewer(&manner.keys).into_iter().map(|keys| Manner { keys, ..manner.clone() });
    let plainer =
        manners.into_iter().chain(fewer_keys).map(|manner| Step { action: action.clone(), manner });
    plainer
        .chain(
            smaller_actions(action)
                .into_iter()
                .map(|action| Step { action, manner: manner.clone() }),
        )
        .collect()
}

/// `items` without each half, and then without each one.
fn fewer<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let (front, back) = items.split_at(items.len() / 2);
    let singly = (0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat());
    [front.to_vec(), back.to_vec()].into_iter().chain(singly).collect()
}

fn smaller_actions(action: &Action) -> Vec<Action> {
    match action {
        Action::Calls(calls) if calls.len() > 1 => vec![Action::Calls(calls[..1].into())],
        Action::Calls(calls) => calls
            .iter()
            .flat_map(|(tool, input)| {
                smaller_values(input).into_iter().map(|input| Action::call(tool, input))
            })
            .collect(),
        Action::AbortedCall(tool, input) => {
            let smaller = smaller_values(input)
                .into_iter()
                .map(|input| Action::AbortedCall(tool.clone(), input));
            smaller.collect()
        }
        Action::Prompt(_) => vec![Action::Turn],
        Action::Command(text) => {
            let words: Vec<_> = text.split(' ').collect();
            let with = |rest: Vec<&str>| Action::Command([&words[..1], &rest].concat().join(" "));
            [Vec::new()].into_iter().chain(fewer(&words[1..])).map(with).collect()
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
