//! The keys of a scenario that meets what a run met.

use harness_core::prelude::*;
use serde_json::Map;

use crate::arguments::{HUGE_PAGE, huge_text};
use crate::observation::Observation;
use crate::probe::Sighting;
use crate::trial::{Action, ERROR_PAGE, ROWS, SECOND_MODEL, Setup, Source, World};

pub(super) fn of(run: &Observation) -> Map<String, Value> {
    let Observation { setup, record, .. } = run;
    let mut keys =
        json!({ "modes": [setup.mode], "settings": setup.settings(), "files": setup.files() });
    if setup.mode == Mode::Tui {
        keys["terminal"] = json!({ "cols": setup.columns, "rows": ROWS });
    }
    setup.variables.iter().for_each(|(name, value)| keys["env"][name] = value.as_str().into());
    for (name, text) in &setup.flags {
        keys["flags"][name] = text.clone().map_or(true.into(), Value::from);
    }
    if setup.is_customised {
        keys["env"]["HOME"] = OTHER_HOME.into();
    }
    for method in ["confirm", "select", "input", "editor"] {
        let answers: Vec<_> =
            record.ui_calls_for(method).iter().map(|call| call.return_value.clone()).collect();
        if !answers.is_empty() && setup.mode.is_interactive() {
            keys["mockUI"][method] = answers.into();
        }
    }
    if let Some(world) = setup.world {
        keys["mockHttp"] = replies(run, world).into();
        add_programs(&mut keys, run);
        add_for_steps(&mut keys, run);
    }
    let has_failed =
        |call: &ToolCall| matches!(call.outcome, Some(Outcome::Threw | Outcome::Rejected));
    if record.tool_calls.iter().any(has_failed) {
        keys["propagateErrors"] = false.into();
    }
    serde_json::from_value(keys).unwrap_or_default()
}

/// A home that does not hold Pi's agent folder.
pub(super) const OTHER_HOME: &str = "{{cwd}}/other-home";

/// What some kinds of step need.
fn add_for_steps(keys: &mut Value, run: &Observation) {
    for step in &run.steps {
        match &step.action {
            Action::Wait => keys["clock"] = "2030-01-01T09:00:00Z".into(),
            Action::Model(name) if name == SECOND_MODEL => {
                keys["models"] = json!([{ "id": name, "reasoning": true }])
            }
            _ => {}
        }
    }
    // The command was made up, and must not run.
    let is_pis = run.tools.iter().all(|tool| tool.name != "bash");
    let calls = run.record.tool_calls.iter().filter(|call| is_pis && call.tool_name == "bash");
    calls.for_each(|call| keys["mockTools"]["bash"] = call.text.as_str().into());
}

fn answer_of(setup: &Setup, wanted: &Source) -> Option<String> {
    setup
        .texts()
        .find(|(source, _)| *source == wanted)
        .map(|(_, text)| text.replacen("\t\t", "", 1))
}

/// One for each request, in order.
fn replies(run: &Observation, world: World) -> Vec<Value> {
    let reply = |url: &str| match (answer_of(&run.setup, &Source::server(url)), world) {
        _ if url == HUGE_PAGE => json!({ "body": huge_text() }),
        (Some(text), _) => serde_json::from_str::<Value>(&text)
            .map_or(json!({ "body": text }), |json| json!({ "json": json })),
        (_, World::Absent) => json!({ "fails": "refused" }),
        (_, World::Failing) => json!({ "status": 502, "body": ERROR_PAGE }),
        (_, World::Working) => json!({ "json": {} }),
        (_, World::Slow) => json!({ "fails": "stall" }),
    };
    let mut replies: Vec<_> = run.record.http.iter().map(|request| reply(&request.url)).collect();
    // The last one repeats by itself.
    while matches!(replies.as_slice(), [.., one, other] if one == other) {
        replies.pop();
    }
    replies
}

fn add_programs(keys: &mut Value, run: &Observation) {
    for (_, sighting) in run.sightings() {
        let Sighting::Program { name, stand_in, .. } = sighting else { continue };
        let reply = match (answer_of(&run.setup, &Source::Program(name.clone())), stand_in) {
            _ if matches!(name.as_str(), "node" | "") => continue,
            (Some(text), _) => json!({ "stdout": text }),
            (_, World::Absent) => {
                keys["env"]["PATH"] = "/no-programs".into();
                continue;
            }
            (_, World::Failing) => json!({ "exitCode": 1, "stderr": "It failed." }),
            (_, World::Working) => json!({}),
            (_, World::Slow) => json!({ "delayMs": 25_000 }),
        };
        *if name == "pi" { &mut keys["mockPi"] } else { &mut keys["mockCommands"][name] } = reply;
    }
}
