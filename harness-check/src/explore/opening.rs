//! The steps that every tool, command and hook gets, before any feedback.

use fastrand::Rng;
use harness_core::prelude::*;
use harness_driver::ToolInfo;

use super::stock::{PIS_TOOLS, input_of_pis};
use crate::arguments::{Filling, Values, WORDS};
use crate::probe::Command;
use crate::trial::{Action, Manner, SECOND_MODEL, Step, recalled};
use crate::vocabulary::Documents;

/// How many of the documents' examples one tool or command gets.
const MOST_EXAMPLES: usize = 25;

/// Steps of Pi's own, which reach the package's handlers.
pub(super) fn lifecycle() -> Vec<Action> {
    let tools = PIS_TOOLS.map(|tool| Action::call(tool, input_of_pis(tool, None)));
    let others = [
        Action::call("read", input_of_pis("read", Some("no such file"))),
        Action::Bash("ls".to_owned()),
        Action::AcrossReload(None),
        Action::AbortedTurn,
        Action::FailedTurn,
        Action::Model(SECOND_MODEL.to_owned()),
        Action::Thinking,
        Action::Turn,
        Action::Wait,
        Action::Fork,
        Action::Turn,
        Action::Turn,
        Action::Compact,
        Action::Turn,
        Action::NewSession,
    ];
    tools.into_iter().chain(others).collect()
}

/// A few steps of Pi's own, to put between the package's.
pub(super) fn interlude(random: &mut Rng) -> Vec<Action> {
    match random.u8(..16) {
        0 => vec![Action::AbortedTurn],
        1 => vec![Action::Reload],
        2 => vec![Action::NewSession],
        3 => vec![Action::Turn, Action::Fork],
        4 => vec![Action::Turn, Action::Turn, Action::Compact],
        5 => vec![Action::MarkedTurn, Action::Turn, Action::Tree],
        6 => vec![Action::FailedTurn],
        7..11 => vec![Action::Wait],
        11 | 12 => {
            let tool = PIS_TOOLS[random.usize(..PIS_TOOLS.len())];
            vec![Action::call(tool, input_of_pis(tool, None))]
        }
        _ => vec![Action::Turn],
    }
}

/// The user accepts each dialog, and moves past both ends of any list.
pub(super) fn willing(action: Action) -> Step {
    let keys = [["down"; 6], ["up"; 6], ["up", "tab", "right", "left", "down", "enter"]].concat();
    let Step { action, manner } = action.choosing(0);
    Step {
        action,
        manner: Manner { keys: keys.into_iter().map(str::to_owned).collect(), ..manner },
    }
}

pub(super) fn bare(command: &Command) -> Action {
    Action::Command(format!("/{}", command.name))
}

/// The command alone, with a word, with each argument that it offers, and as the documents show it.
pub(super) fn lines_of(command: &Command, documents: &Documents, random: &mut Rng) -> Vec<Action> {
    let start = format!("/{} ", command.name);
    let arguments = command.completions.iter().map(|text| text.trim()).chain([WORDS[0]]);
    let shown =
        documents.command_lines.iter().filter(|line| line.starts_with(&start)).take(MOST_EXAMPLES);
    let lines = arguments
        .map(|argument| format!("{start}{argument}"))
        .chain(shown.map(|line| filled_in(line, random)));
    distinct([bare(command)].into_iter().chain(lines.map(Action::Command)))
}

/// A line of usage, such as `/notes add <text> [on|off]`, as a user would type it.
fn filled_in(usage: &str, random: &mut Rng) -> String {
    let words = usage.split_whitespace().map(|word| {
        let options: Vec<_> = word.trim_matches(['<', '>', '[', ']', '.']).split('|').collect();
        match options.as_slice() {
            [name] if word.contains('<') && name.to_lowercase().ends_with("id") => recalled(0),
            [_] if word.contains('<') => WORDS[0].to_owned(),
            [_] if !word.contains(['[', ']']) => word.to_owned(),
            _ => options[random.usize(..options.len())].to_owned(),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

pub(super) fn first_call(tool: &ToolInfo) -> Action {
    Action::call(&tool.name, Filling::LEAST.fill(&tool.parameters))
}

/// Each plain filling, and the documents' examples.
pub(super) fn plain_calls(tool: &ToolInfo, documents: &Documents) -> Vec<Action> {
    let schema = &tool.parameters;
    let plain =
        Filling::all_for(schema).into_iter().filter(|filling| filling.values == Values::Plain);
    let fits = |example: &&Value| {
        let mut required =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut keys = example.as_object().into_iter().flat_map(|fields| fields.keys());
        required.all(|key| example.get(key).is_some())
            && keys.all(|key| schema["properties"].get(key).is_some())
    };
    let examples = documents.objects.iter().filter(fits).take(MOST_EXAMPLES).cloned();
    distinct(
        plain
            .map(|filling| filling.fill(schema))
            .chain(examples)
            .map(|input| Action::call(&tool.name, input)),
    )
}

/// Each plain filling at once with a call that has other words, and then the edge values.
pub(super) fn awkward_calls(tool: &ToolInfo) -> Vec<Action> {
    let calls = Filling::all_for(&tool.parameters).into_iter().map(|filling| {
        let other = (filling.values == Values::Plain)
            .then_some(Filling { values: Values::Other, ..filling });
        let both = [filling].into_iter().chain(other);
        Action::Calls(
            both.map(|filling| (tool.name.clone(), filling.fill(&tool.parameters))).collect(),
        )
    });
    distinct(calls)
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
