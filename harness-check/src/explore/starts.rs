//! Turns the sessions of the author's tests into trials.

use harness_core::prelude::*;
use harness_driver::internal::{Doing, Journal};
use harness_process::internal::{is_same_variable, names_a_run_folder};

use crate::trial::{Action, Source, Step, Trial, World};

pub(super) fn trial_of(journal: Journal) -> Trial {
    let mut trial = Trial::new(
        if journal.has_screen { Mode::Tui } else { Mode::Rpc },
        steps_of(journal.doings),
    );
    let setup = &mut trial.setup;
    (setup.world, setup.flags, setup.variables) =
        (Some(World::Working), journal.flags, journal.variables);
    // These belong to the session that had them.
    setup.variables.retain(|name, _| {
        !names_a_run_folder(name)
            && !is_same_variable(name, "PATH")
            && !name.starts_with("PI_CODING_AGENT")
    });
    let files = journal.files.into_iter().map(|(path, text)| (Source::File(path), text));
    for (source, text) in
        files.chain(journal.replies.into_iter().map(|(url, body)| (Source::server(&url), body)))
    {
        // As JSON, it can be varied.
        let json = serde_json::from_str::<Value>(&text)
            .ok()
            .filter(|json| json.is_object() || json.is_array());
        setup.answer(source, json.unwrap_or(text.into()));
    }
    trial
}

/// Each call becomes a turn of its own, so that it can be varied and left out by itself.
fn steps_of(doings: Vec<Doing>) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for doing in doings {
        match (doing, steps.last_mut().map(|step| &mut step.manner)) {
            (Doing::Prompt(text), _) if text.starts_with('/') => {
                steps.push(Action::Command(text).into())
            }
            (Doing::Prompt(text), _) => steps.push(Action::Prompt(text).into()),
            (Doing::Call(tool, input), _) => steps.push(Action::call(&tool, input).into()),
            (Doing::Operation(text), _) => add_operation(&mut steps, &text),
            (Doing::Answer(text), Some(manner)) => manner.answer = Some(text),
            (Doing::Choice(choice), Some(manner)) => manner.choices.push(choice),
            (Doing::Typed(text), Some(manner)) => {
                manner.choices.push(0);
                manner.typed = Some(text);
            }
            (_, None) => {}
        }
    }
    steps
}

fn add_operation(steps: &mut Vec<Step>, operation: &str) {
    let (verb, rest) = operation.split_once(' ').unwrap_or((operation, ""));
    let action = match (verb, steps.last_mut()) {
        ("newSession", _) => Action::NewSession,
        ("reload" | "restart", _) => Action::Reload,
        ("fork", _) => Action::Fork,
        ("compact", _) => Action::Compact,
        ("advance", _) => Action::Wait,
        ("bash", _) => Action::Bash(rest.trim_start_matches('!').to_owned()),
        ("press", Some(Step { action: Action::Command(_), manner })) => {
            return manner
                .keys
                .extend(rest.split([' ', ',']).filter(|key| !key.is_empty()).map(str::to_owned));
        }
        // The exploration has its own models and its own moves in the tree.
        _ => return,
    };
    steps.push(action.into());
}
