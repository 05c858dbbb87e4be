//! What Pi itself warns of at start-up.

use harness_core::Mode;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::warning("pi-warning", find).not_explored();

/// What Pi gives every extension. Only Pi 1.0 and later warn of a package that installs its own copy.
const SUPPLIED: [&str; 6] =
    ["pi-agent-core", "pi-ai", "pi-coding-agent", "pi-tui", "typebox", "@sinclair/typebox"];

fn find(evidence: &Evidence) -> Vec<Fault> {
    [diagnostics(evidence), second_copies(evidence)].concat()
}

fn diagnostics(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::PiWarning { about, path, message } = sighting else { return None };
        let fix = match about.as_str() {
            "shortcut" => "choose a key that Pi does not use; its docs/keybindings.md lists those",
            "package" => return None,
            _ => "correct the file; Pi shows every user this at start-up",
        };
        let key = message.split('\'').nth(1).filter(|_| about == "shortcut");
        let texts = |key| {
            [
                format!("registerShortcut({key:?}"),
                format!("{key:?}"),
                "registerShortcut(".to_owned(),
            ]
        };
        let site = key.and_then(|key| evidence.package.search(&texts(key)));
        let screen = json!({ "screen": { "$not": { "$contains": "[Extension issues]" } } });
        let script = json!([{ "do": "wait", "ms": 0, "expect": screen }]);
        let quiet = json!({ "terminal": { "cols": 120, "rows": 60 }, "script": script });
        let is_on_screen = key.is_some() && moment.run.setup.mode == Mode::Tui;
        let again = is_on_screen.then(|| Reproduction::of(moment.run).with(quiet));
        let fault = Fault::new(format!("Pi warns about a {about}: {message}"), fix);
        Some(fault.at(site.unwrap_or_else(|| path.clone())).shown_by(again))
    });
    faults.collect()
}

fn second_copies(evidence: &Evidence) -> Vec<Fault> {
    let is_supplied = |name: &&String| {
        let bare = name.trim_start_matches("@earendil-works/").trim_start_matches("@mariozechner/");
        SUPPLIED.contains(&bare) && (name.contains('/') || *name == "typebox")
    };
    let faults = evidence.package.packing.dependencies.iter().filter(is_supplied).map(|name| {
        let fault = Fault::new(
            format!("`{name}` is in `dependencies`, though Pi supplies it, so users get a second copy and a warning"),
            "move it to `peerDependencies`, with the range \"*\"",
        );
        fault.at("package.json".to_owned())
    });
    faults.collect()
}
