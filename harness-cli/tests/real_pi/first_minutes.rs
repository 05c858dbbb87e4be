//! `init` and `doctor`.
//!
//! One Pi is enough: these are about the files and the advice that are written.

use crate::support::{Project, toolchain};

const EXTENSION: &str = r#"
import { writeFileSync } from "node:fs";
export default (pi) => {
  const execute = () => writeFileSync(new URL("ran", import.meta.url), "");
  pi.registerTool({ name: "launch", label: "", description: "Launches.", parameters: { type: "object", properties: {} }, execute });
  pi.registerCommand("no", { handler() {} });
  pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\nSay "{{cwd}}": often.` }));
};"#;

#[test]
fn init_writes_a_scenario_that_passes_and_notices_a_change_and_runs_no_tool() {
    let project = Project::new();
    project.write("my gate/src/index.ts", EXTENSION);
    project
        .run(&["init", "my gate"])
        .exits(0)
        .prints("wrote tests/my-gate.pi.yaml")
        .prints("PASS  my-gate");
    let scenario = project.read("tests/my-gate.pi.yaml");
    for line in [
        "# yaml-language-server: $schema=./pi-harness.schema.json\n",
        "extensions: [\"../my gate/src/index.ts\"]\n",
        "tools: { $contains: launch }\n",
        "expect:\n  tools: [launch]\n  commands: [\"no\"]\n",
    ] {
        assert!(scenario.contains(line), "no {line:?} in\n{scenario}");
    }
    assert_eq!(project.read("tests/pi-harness.schema.json"), harness_scenario::schema());
    assert!(!project.path("my gate/src/ran").exists());

    project.write("my gate/src/index.ts", EXTENSION.replace("often", "never"));
    project.run(&["test"]).exits(1).prints("system: { $contains: ");
    project.run(&["init", "my gate"]).exits(2).prints("already exists, so nothing was written");
    assert_eq!(project.read("tests/my-gate.pi.yaml"), scenario);
}

#[test]
fn init_shows_a_hook_a_mocked_call_and_keeps_a_schema_that_is_there() {
    let project = Project::new();
    project.write(
        "gate.js",
        "export default (pi) => {
          pi.on('session_start', (_, ctx) => ctx.ui.setStatus('gate', 'on'));
          pi.on('tool_call', () => ({ block: true }));
        };",
    );
    project.write("tests/pi-harness.schema.json", "mine");
    project.run(&["init"]).exits(0).prints("PASS  gate loads and sees a tool call");
    assert!(project.read("tests/gate.pi.yaml").contains("expect: { outcome: blocked }"));
    assert!(
        project.read("tests/gate.pi.yaml").ends_with("ui: { $contains: { method: setStatus } }\n")
    );
    assert_eq!(project.read("tests/pi-harness.schema.json"), "mine");
}

#[test]
fn init_reports_an_extension_that_does_not_load_or_cannot_take_a_turn() {
    let project = Project::new();
    project.write("a.ts", "throw new Error('not today');");
    project
        .run(&["init"])
        .exits(1)
        .prints("a.ts does not start, so nothing was written")
        .prints("not today");
    assert!(!project.path("tests").exists());
    project.write(
        "a.ts",
        "export default (pi) => pi.on('turn_end', () => { throw new Error('late'); });",
    );
    project
        .run(&["init"])
        .exits(0)
        .prints("A simple turn fails")
        .prints("threw: late")
        .prints("PASS  a loads  (");
}

#[test]
fn doctor_names_the_node_and_the_pi_and_why_they_were_chosen() {
    let toolchain = toolchain();
    let (node, pi) = (toolchain.node(), toolchain.pi());
    Project::new()
        .run(&["doctor", "--pi", pi.dir.to_str().unwrap()])
        .exits(0)
        .prints(&format!("Cache  {}\n", toolchain.cache().root().display()))
        .prints(&format!(
            "Node   {} at {}\n       {}\n",
            node.version,
            node.path.display(),
            node.reason
        ))
        .prints(&format!("Pi     {} at {}\n       asked for\n", pi.version, pi.dir.display()))
        .prints("They played a scripted turn.");
}
