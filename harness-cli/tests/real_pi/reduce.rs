//! `reduce` and `replay`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use harness_process::Launch;
use serde_json::{Value, json};

use crate::support::{Project, Ran, repository};

fn read(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.path(path)).unwrap()
}

#[test]
fn a_conflict_is_reduced_and_replayed_with_only_the_summary_on_stdout() {
    let (project, file) = (Project::new(), repository("harness-cli/tests/cases/reduce/repro.json"));
    let file = file.to_str().unwrap();
    let ran = project.run(&["reduce", file, "--jobs", "2"]).exits(0);
    assert!(ran.stderr.contains("baseline  fail        [writer, bystander, reader]"));
    let summary = ran.json();
    let report = summary["report"].as_str().unwrap();
    assert!(report.contains("/.pi-repro/reduce-") && report.ends_with("/report.json"), "{report}");
    assert_eq!(
        summary,
        json!({ "status": "reproduced", "selected": ["writer", "reader"],
            "minimality": "1-minimal", "trials": 18, "report": report })
    );

    let replayed = project.run(&["replay", report, "--out", "again"]).exits(0).json();
    assert_eq!((&replayed["selected"], &replayed["trials"]), (&summary["selected"], &json!(2)));
    project.run(&["replay", report, "--pi", "latest"]).exits(2).prints("takes no --pi");
    let taken = project.run(&["reduce", file, "--out", "again"]).exits(2).prints("already exists");
    assert_eq!(taken.stdout, "");
}

#[test]
fn a_signal_kills_the_trial_and_leaves_an_interrupted_report() {
    for signal in ["-INT", "-TERM"] {
        let project = Project::new();
        let (fifo, runtime) = (project.path("started"), tokio::runtime::Runtime::new().unwrap());
        let run = |program: &str, args: &[&str]| {
            let launch = Launch::new(program).args(args).env("PATH", "/usr/bin:/bin");
            runtime.block_on(launch.finish()).unwrap().exit.success()
        };
        assert!(run("mkfifo", &[fifo.to_str().unwrap()]));
        let spin = format!(
            "import fs from 'node:fs';
            export default () => {{ fs.writeFileSync({fifo:?}, `${{process.pid}}`); for (;;); }}"
        );
        let repro = json!({ "version": 1, "extensions": [{ "id": "spin", "path": "spin.ts" }],
            "failure": { "source": "stderr", "contains": "x" }, "timeoutMs": 600_000 });
        project.write("spin.ts", spin).write("repro.json", repro.to_string());
        let mut command = project.command(&["reduce", "repro.json", "--out", "out"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let first = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        assert!(first.contains("results go to"), "{first}");

        let pi = read(&project, "started");
        assert!(run("sh", &["-c", &format!("kill {signal} {}", child.id())]));
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        let report: Value = serde_json::from_str(&read(&project, "out/report.json")).unwrap();
        assert_eq!([&summary["status"], &report["status"]], ["interrupted"; 2]);
        assert_eq!(report["minimality"], "inconclusive");
        assert!(!run("sh", &["-c", &format!("kill -0 {pi}")]), "Pi {pi} lives");
    }
}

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
    let written = read(project, summary["scenario"].as_str().unwrap());
    assert!(!written.contains("Hello") && !written.contains("idle"), "{written}");
}

#[test]
fn a_failed_expectation_keeps_its_cause_and_the_written_file_fails_and_replays() {
    // Unarmed, it fails at the same place too, but for another cause.
    let project = trap("ctx.ui.notify(armed ? 'angry' : 'asleep');");
    check_reduced(&project, reduce(&project, SCRIPT).prints("for expectation: "));
    project.run(&["test", "a/b/out/reduced.pi.yaml"]).exits(1).prints("was `angry`, not `calm`");
    assert!(!read(&project, "a/b/out/report.json").contains("angry"));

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
    let scenario = "timeoutMs: 4000\nextensions: [../src/fire.ts]\nscript: [when: /fire, when: /x]";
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
    let written = read(&project, "a/b/out/reduced.pi.yaml");
    assert!(written.contains("name: broken\nmodes:\n  - print\nextensions:\n  - /"), "{written}");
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
