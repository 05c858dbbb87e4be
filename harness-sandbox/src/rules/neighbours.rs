//! What a package does to Pi's own keys and resources, and to the extensions beside it.

use harness_core::Mode;
use serde_json::json;

use super::fault::Fault;
use crate::evidence::Evidence;
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

/// What Pi gives every extension. Only Pi 1.0 and later warn of a package that installs its own copy.
const SUPPLIED: [&str; 6] =
    ["pi-agent-core", "pi-ai", "pi-coding-agent", "pi-tui", "typebox", "@sinclair/typebox"];

pub(super) fn pi_warning(evidence: &Evidence) -> Vec<Fault> {
    let warned = evidence.sightings().filter_map(|(run, sighting)| {
        let Sighting::PiWarning { about, path, message } = sighting else { return None };
        let fix = match about.as_str() {
            "shortcut" => "choose a key that Pi does not use; its docs/keybindings.md lists those",
            "package" => return None,
            _ => "correct the file; Pi shows every user this at start-up",
        };
        let key = message.split('\'').nth(1).filter(|_| about == "shortcut");
        let site = key.and_then(|key| evidence.search(&[format!("registerShortcut({key:?}"), format!("{key:?}"), "registerShortcut(".to_owned()]));
        let quiet = json!({ "terminal": { "cols": 120, "rows": 60 }, "script": [{ "do": "wait", "ms": 0, "expect": { "screen": { "$not": { "$contains": "[Extension issues]" } } } }] });
        let again = key.filter(|_| run.record.mode == Mode::Tui).map(|_| Reproduction::of(run).with(quiet));
        let fault = Fault::new(format!("Pi warns about a {about}: {message}"), fix);
        Some(fault.at(site.unwrap_or_else(|| evidence.shorten(path))).shown_by(again))
    });
    let is_supplied = |name: &&String| {
        SUPPLIED.contains(
            &name.trim_start_matches("@earendil-works/").trim_start_matches("@mariozechner/"),
        )
    };
    let copies = evidence.dependencies.iter().filter(is_supplied).filter(|name| name.contains('/') || *name == "typebox").map(|name| {
        let what = format!("`{name}` is in `dependencies`, though Pi supplies it, so users get a second copy and a warning");
        Fault::new(what, "move it to `peerDependencies`, with the range \"*\"").at("package.json".to_owned())
    });
    warned.chain(copies).collect()
}

const SUMMARISER: &str = r#"// Another extension, which writes the summary of a compaction.
export default (pi) =>
  pi.on("session_before_compact", ({ preparation: { firstKeptEntryId, tokensBefore } }) => ({
    compaction: { summary: "The neighbour's summary", firstKeptEntryId, tokensBefore },
  }));
"#;

pub(super) fn compaction_discarded(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (_, &Sighting)| {
        let Sighting::EmptyCompaction { path } = sighting else { return None };
        let fault = Fault::new(
            "a handler of `session_before_compact` returns an empty answer, which discards the compaction of an extension before it",
            "return nothing, unless the handler cancels the compaction or supplies one",
        );
        let site = evidence
            .search(&["on(\"session_before_compact\"".to_owned()])
            .unwrap_or_else(|| evidence.shorten(path));
        let expect = json!({ "expect": { "requests": { "$last": { "text": { "$contains": "The neighbour's summary" } } } } });
        let again =
            Reproduction::of(run).with_helper(SUMMARISER).with(expect).with_script(|script| {
                let turn = script.first().cloned().unwrap_or_default();
                *script = vec![turn.clone(), turn.clone(), json!({ "do": "compact" }), turn];
            });
        Some(fault.at(site).shown_by(again))
    };
    evidence.sightings().filter_map(fault).collect()
}

const TOOL_OWNER: &str = r#"// Another extension, which has a tool.
export default (pi) =>
  pi.registerTool({
    name: "neighbours_tool",
    label: "Neighbour",
    description: "Another extension's tool",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [], details: {} }),
  });
"#;

pub(super) fn tools_clobbered(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (_, &Sighting)| {
        let Sighting::ToolsClobbered { frames } = sighting else { return None };
        let fault = Fault::new(
            "the package turns another extension's tool off, though the user did not ask for that",
            "start from `pi.getActiveTools()`, and add or remove only the tools that you mean",
        );
        let expect = json!({ "expect": { "requests": { "$none": { "tools": { "$all": [{ "$len": { "$min": 1 } }, { "$none": "neighbours_tool" }] } } } } });
        Some(
            fault
                .at(evidence.site(frames))
                .shown_by(Reproduction::of(run).with_helper(TOOL_OWNER).with(expect)),
        )
    };
    evidence.sightings().filter_map(fault).collect()
}

const CWD_WATCHER: &str = r#"// Notes each time that a handler of another extension asks for the process's folder.
import { readFileSync } from "node:fs";
import { getCallSites } from "node:util";

// A line that names the session's folder too, changes the process's, or only asks whether that still exists.
const HARMLESS = /(?<!process)\.cwd\b|chdir|^\s*(\w+\.)?(realpath|stat|access)Sync\w*\(process\.cwd\(\)\);?\s*$/;
const lineOf = (file, number) => readFileSync(file.startsWith("file:") ? new URL(file) : file, "utf8").split("\n")[number - 1];

export default (pi) => {
  const { cwd } = process;
  pi.on("session_start", () => {
    process.cwd = () => {
      const { scriptName: file, lineNumber } = getCallSites().slice(1).find((site) => site.scriptName !== "node:path") ?? {};
      const isOwn = /^(file:|\/)/.test(file) && !/node_modules|\/embedded\//.test(file);
      if (isOwn && !HARMLESS.test(lineOf(file, lineNumber))) pi.appendEntry("process.cwd", file);
      return cwd();
    };
  });
  pi.on("session_shutdown", () => {
    process.cwd = cwd;
  });
};
"#;

pub(super) fn process_cwd(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (_, &Sighting)| {
        let Sighting::ProcessCwd { frames } = sighting else { return None };
        let fault = Fault::new(
            "the package takes `process.cwd()` for the project, which it is not in a resumed session or under Pi's SDK",
            "start from `ctx.cwd`",
        );
        let expect =
            json!({ "expect": { "entries": { "$none": { "customType": "process.cwd" } } } });
        Some(
            fault
                .at(evidence.site(frames))
                .shown_by(Reproduction::of(run).with_helper(CWD_WATCHER).with(expect)),
        )
    };
    evidence.sightings().filter_map(fault).collect()
}
