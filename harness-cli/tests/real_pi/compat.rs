//! `compat`, on the oldest and the newest tested Pi.
//!
//! One Pi is enough: each test names its versions.

use harness_process::{DEFAULT_PI, OLDEST_PI};
use serde_json::json;

use crate::support::Project;

fn package(source: &str, claims: &str) -> Project {
    let manifest = json!({
        "name": "case", "version": "1.0.0", "pi": { "extensions": ["index.ts"] },
        "peerDependencies": { "@earendil-works/pi-coding-agent": claims },
    });
    let project = Project::new();
    project.write("package.json", manifest.to_string()).write("index.ts", source);
    project
}

fn both() -> String {
    format!("{DEFAULT_PI},{OLDEST_PI}")
}

#[test]
fn a_fault_on_an_old_pi_fails_a_package_that_claims_it_and_a_missing_pi_spoils_nothing() {
    let source = r#"import * as ai from "@earendil-works/pi-ai/models";
        export default (pi) => pi.registerCommand("cost", { handler: async () => ai.calculateCost });"#;
    package(source, ">=0.85.0")
        .run(&["compat", "--allow", "pi-api", "--pi", &format!("0.1.0,{}", both())])
        .exits(1)
        .prints("fault: load-error: ")
        .prints(&format!("on Pi {OLDEST_PI}; the first good one after is {DEFAULT_PI}"))
        .prints("error: Pi 0.1.0: Pi 0.1.0 is too old")
        .prints("0.1.0   not tried\n")
        .prints(&format!("works on  {DEFAULT_PI}\nclaims    >=0.85.0"))
        .prints(&format!("FAIL  case@1.0.0: its peerDependencies admit Pi {OLDEST_PI}"));
}

#[test]
fn a_name_that_the_newest_pi_lacks_fails_with_its_place_and_its_changelog() {
    let source = r#"import type { AgentSession } from "@earendil-works/pi-coding-agent";
        export const brief = (session: AgentSession) => (session.agent.state.systemPrompt = "Be brief.");
        export default () => {};"#;
    let report = package(source, "*").run(&["compat", "--json", "--pi", &both()]).exits(1).json();
    let tried = |pi, works| json!({ "pi": pi, "tried": true, "works": works });
    assert_eq!(report["versions"], json!([tried(OLDEST_PI, true), tried(DEFAULT_PI, false)]));
    let fault = &report["faults"][0];
    assert_eq!(
        json!([fault["at"], fault["lastGood"], fault["versions"], report["range"]]),
        json!(["index.ts:2", OLDEST_PI, [DEFAULT_PI], OLDEST_PI])
    );
    assert!(fault["changelog"][0].as_str().unwrap().contains("systemPrompt"), "{fault}");
}

const GATE: &str = r#"export default (pi) => pi.on("tool_call", (_, ctx) => (ctx.hasUI ? { block: true, reason: "no" } : undefined));"#;
const TEST: &str = "extensions: [index.ts]
mockTools: { bash: ran }
script: [{ when: Go, then: [{ calls: bash, with: { command: sudo }, expect: { outcome: OUTCOME } }, { says: Done. }] }]";

#[test]
fn a_failing_scenario_is_a_fault_and_a_difference_between_modes_is_shown() {
    let project = package(GATE, "*");
    project.write("gate.pi.yaml", TEST.replace("OUTCOME", "ok"));
    let flags = [
        "--allow",
        "pi-api",
        "--pi",
        DEFAULT_PI,
        "--from",
        "gate.pi.yaml",
        "--mode",
        "session,print",
    ];
    let report = project.run(&[&["compat", "--json"], &flags[..]].concat()).exits(1).json();
    assert_eq!(report["faults"][0]["at"], "gate.pi.yaml:3");
    assert_eq!(report["differences"][0]["what"], "the outcome of call 1, `bash`");
    assert_eq!(report["differences"][0]["modes"], json!({ "session": "blocked", "print": "ok" }));
}

#[test]
fn a_version_on_which_no_session_of_the_command_ran_is_not_tried() {
    let project = package(GATE, "*");
    project.write("gate.pi.yaml", TEST.replace("OUTCOME", "blocked"));
    let command = ["--", env!("CARGO_BIN_EXE_pi-harness"), "test", "--pi", DEFAULT_PI];
    project
        .run(&[&["compat", "--allow", "pi-api", "--pi", &both()], &command[..]].concat())
        .exits(2)
        .prints(&format!("ran on Pi {DEFAULT_PI}; `createTestSession` always takes"))
        .prints(&format!("{OLDEST_PI}  not tried\n{DEFAULT_PI}  works  tried"))
        .prints("INCONCLUSIVE  case@1.0.0");
}

#[test]
fn what_cannot_be_compared_or_tried_is_refused() {
    let project = package(GATE, "*");
    project.run(&["compat", "--from", ".", "--mode", "rpc"]).exits(2).prints("needs at least two");
    project.run(&["compat", "--from", "."]).exits(2).prints("scenario");
}
