//! A part of the user's set-up that Pi honours, and the package does not.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Moment;
use crate::probe::Sighting;
use crate::trial::OWN_SHELL;

pub(super) const RULE: Rule = Rule::warning("ignored-setting", find).believed(always);

const AGENT_FOLDER_WATCHER: &str = include_str!("../../js/helpers/agent-folder-watcher.mjs");

fn find(evidence: &Evidence) -> Vec<Fault> {
    let customised = evidence.sightings().filter(|(moment, _)| moment.run.setup.is_customised);
    let faults = customised.filter_map(|(moment, sighting)| match sighting {
        Sighting::InAgentFolder { path, is_the_default: true, frames } => {
            Some(agent_folder(moment, path)?.at(evidence.site(frames)))
        }
        Sighting::Program { shell: Some(shell), .. } if shell != OWN_SHELL => {
            Some(other_shell(moment, shell)?.at(
                evidence.package.search(&["createBashTool", "name: \"bash\""].map(str::to_owned)),
            ))
        }
        _ => None,
    });
    faults.collect()
}

/// To look in the default folder as well as in the real one is to fall back on it.
fn agent_folder(moment: Moment, path: &str) -> Option<Fault> {
    let is_also_real = moment.run.sightings().any(|(_, other)| {
        matches!(other, Sighting::InAgentFolder { path: real, is_the_default: false, .. } if real == path)
    });
    let fault = Fault::new(
        "the package uses ~/.pi/agent, though the user has moved Pi's agent folder with PI_CODING_AGENT_DIR",
        "start from `getAgentDir()` of @earendil-works/pi-coding-agent",
    );
    let used = json!({ "customType": "default-agent-folder", "data": { "$contains": format!("/.pi/agent{path}") } });
    let expect = json!({ "expect": { "entries": { "$none": used } } });
    let fault = fault
        .within("the agent folder")
        .detail(format!("it uses ~/.pi/agent{path}"))
        .during(moment);
    (!is_also_real)
        .then(|| fault.shown_with(|again| again.with_helper(AGENT_FOLDER_WATCHER).with(expect)))
}

fn other_shell(moment: Moment, shell: &str) -> Option<Fault> {
    let is_bash = moment.taken()?.action.calls().iter().any(|(tool, _)| tool == "bash");
    let is_replaced = moment.run.tools.iter().any(|tool| tool.name == "bash");
    let fault = Fault::new(
        format!(
            "the package's `bash` tool runs {shell}, though the user's `shellPath` is {OWN_SHELL}"
        ),
        "pass `shellPath` and `commandPrefix` from Pi's `SettingsManager` to the tool",
    );
    let call = json!({ "calls": "bash", "with": { "command": "echo $0" }, "expect": { "text": { "$contains": OWN_SHELL } } });
    let keys = json!({ "mockCommands": {}, "script": [{ "when": "Use a tool", "then": [call, { "says": "Done." }] }] });
    (is_bash && is_replaced).then(|| fault.during(moment).shown_with(|again| again.with(keys)))
}
