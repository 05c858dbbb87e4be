//! `reduce` and `replay`, given a scenario file.
//!
//! One Pi is enough: this is about the search, and each of its trials is an ordinary scenario.

use serde_json::json;

use crate::support::{Project, Ran};

/// `/arm` prepares the fault that `/fire` then sets off.
fn trap(fault: &str) -> Project {
    let project = Project::new();
    let arm = r#"export default (pi) => pi.registerCommand("arm", {
        handler: async () => pi.events.emit("arm", {}) })"#;
    let fire = format!(
        r#"export default (pi) => {{
          let armed = false;
          pi.events.on("arm", () => {{ armed = true; }});
          pi.registerCommand("fire", {{ handler: async (_, ctx) => {{ {fault} }} }});
        }}"#
    );
    project.write("src/arm.ts", arm).write("src/fire.ts", fire);
    project.write("src/idle.ts", "export default (pi) => pi.on('turn_end', () => {})");
    project
}

const SCRIPT: &str = r#"
extensions: [../src/arm.ts, ../src/idle.ts, "{{dir}}/../src/fire.ts"]
script:
  - { when: Hello, then: [{ says: Hi. }] }
  - when: /arm
  - when: /fire
    expect: { ui: [{ args: [calm] }] }
  - { when: Bye, then: [{ says: Bye. }] }
"#;

fn reduce(project: &Project, scenario: &str) -> Ran {
    project.write("tests/x.pi.yaml", scenario);
    project.run(&["reduce", "tests/x.pi.yaml", "--out", "a/b/out", "--jobs", "2"])
}

#[track_caller]
fn check_reduced(project: &Project, ran: Ran) {
    let summary = ran.exits(0).json();
    let kept = ["../src/arm.ts", "{{dir}}/../src/fire.ts", "script[1]", "script[2]"];
    assert_eq!((&summary["selected"], &summary["minimality"]), (&json!(kept), &json!("1-minimal")));
    let written = project.read(summary["scenario"].as_str().unwrap());
    assert!(!written.contains("Hello") && !written.contains("idle"), "{written}");
}

#[test]
fn a_failed_expectation_keeps_its_cause_and_the_written_file_fails_and_replays() {
    // Unarmed, it fails at the same place too, but for another cause.
    let project = trap("ctx.ui.notify(armed ? 'angry' : 'asleep');");
    check_reduced(&project, reduce(&project, SCRIPT).prints("for expectation: "));
    project.run(&["test", "a/b/out/reduced.pi.yaml"]).exits(1).prints("was `angry`, not `calm`");
    assert!(!project.read("a/b/out/report.json").contains("angry"));

    project.write("src/idle.ts", "no longer matters");
    project.run(&["replay", "a/b/out/report.json"]).exits(0);
    project.write("src/arm.ts", "export default () => {}");
    project.run(&["replay", "a/b/out/report.json"]).exits(2).prints("arm.ts has changed");
}

#[test]
fn a_crash_is_told_from_another_crash_at_the_same_place() {
    let project = trap(
        "setTimeout(() => { throw new Error(armed ? 'BOOM' : 'FIZZLE'); }); await new Promise(() => {});",
    );
    let script = SCRIPT.replace("  - { when: Hello, then: [{ says: Hi. }] }", "  - when: /arm");
    let summary = reduce(&project, &script).exits(0).prints("for crashed: ").json();
    let kept = ["../src/arm.ts", "{{dir}}/../src/fire.ts", "script[0]", "script[2]"];
    assert_eq!(summary["selected"], json!(kept));
    project.run(&["test", "a/b/out/reduced.pi.yaml"]).exits(1).prints("Error: BOOM");
}

#[test]
fn a_hang_is_reduced() {
    let project = trap("await new Promise(() => {});");
    let scenario = "timeoutMs: 5000\nextensions: [../src/fire.ts]\nscript: [when: /fire, when: /x]";
    let summary = reduce(&project, scenario).exits(0).prints("for timeout: ").json();
    assert_eq!(summary["selected"], json!(["../src/fire.ts", "script[0]"]));
}

#[test]
fn the_first_failing_test_and_mode_of_a_file_is_the_one_reduced() {
    let project = trap("if (!ctx.hasUI) throw new Error('NO_UI');");
    let scenario = "extensions: [../src/fire.ts]
tests:
  - { name: sound, script: [when: /fire] }
  - { name: broken, modes: [session, print], script: [when: /fire] }
  - { name: later, expect: { tools: [none] } }";
    reduce(&project, scenario).exits(0).prints("reducing \"broken\" in print mode");
    let written = project.read("a/b/out/reduced.pi.yaml");
    let (_, extension) =
        written.split_once("name: broken\nmodes:\n  - print\nextensions:\n  - ").expect(&written);
    assert!(std::path::Path::new(extension.trim_start_matches('"')).is_absolute(), "{written}");
}

#[test]
fn a_snapshot_goes_along_with_the_file_that_differs_from_it() {
    let project = trap("");
    let scenario =
        "snapshot: true\nextensions: [../src/idle.ts]\nscript: [{ when: Hi, then: [says: Old] }]";
    project.write("tests/x.pi.yaml", scenario).run(&["test", "tests", "--update"]).exits(0);
    let summary = reduce(&project, &scenario.replace("Old", "New")).exits(0).json();
    assert_eq!(summary["selected"], json!(["script[0]"]));
    project.run(&["test", "a/b/out/reduced.pi.yaml"]).exits(1).prints("the record differs from");
}

#[test]
fn a_scenario_that_passes_or_is_invalid_is_not_reduced() {
    let project = trap("ctx.ui.notify('calm');");
    reduce(&project, "scirpt: []").exits(2).prints("did you mean `script`?");
    assert_eq!(reduce(&project, SCRIPT).exits(1).json()["status"], "not-reproduced");
    assert!(!project.path("a/b/out/reduced.pi.yaml").exists());
    project.run(&["replay", "a/b/out/report.json"]).exits(2).prints("no failure to replay");
}
