//! `reduce` and `replay`, given a `repro.json`.
//!
//! One Pi is enough: `harness-repro` tests how a trial is judged on each.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use harness_process::Launch;
use serde_json::{Value, json};

use crate::support::{Project, repository};

#[test]
fn a_conflict_is_reduced_and_replayed_with_only_the_summary_on_stdout() {
    let (project, file) = (Project::new(), repository("harness-cli/tests/cases/reduce/repro.json"));
    let file = file.to_str().unwrap();
    let ran = project.run(&["reduce", file, "--jobs", "2"]).exits(0);
    assert!(ran.stderr.contains("baseline  fail        [writer, bystander, reader]"));
    let summary = ran.json();
    let report = summary["report"].as_str().unwrap();
    let path = harness_core::internal::slashed(report);
    assert!(path.contains("/.pi-repro/reduce-") && path.ends_with("/report.json"), "{report}");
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
fn a_prompt_that_a_hook_handles_does_not_stall_a_trial() {
    let repro = json!({
        "version": 1,
        "extensions": [{ "id": "handler", "path": "handler.ts" }, { "id": "bad", "path": "bad.ts" }],
        "failure": { "source": "extension_error", "contains": "broken" },
        "steps": [{ "message": "Hi", "waitFor": "agent_settled" }],
        "model": { "replies": [{ "text": "Hello." }] },
    });
    let project = Project::new();
    project
        .write(
            "handler.ts",
            "export default (pi) => pi.on('input', () => ({ action: 'handled' }));",
        )
        .write(
            "bad.ts",
            "export default (pi) => pi.on('session_start', () => { throw new Error('broken'); });",
        )
        .write("repro.json", repro.to_string());
    assert_eq!(project.run(&["reduce", "repro.json"]).exits(0).json()["selected"], json!(["bad"]));
}

#[test]
#[cfg_attr(windows, ignore = "it waits on a FIFO and sends signals")]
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

        let pi = project.read("started");
        assert!(run("sh", &["-c", &format!("kill {signal} {}", child.id())]));
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        let report: Value = serde_json::from_str(&project.read("out/report.json")).unwrap();
        assert_eq!([&summary["status"], &report["status"]], ["interrupted"; 2]);
        assert_eq!(report["minimality"], "inconclusive");
        assert!(!run("sh", &["-c", &format!("kill -0 {pi}")]), "Pi {pi} lives");
    }
}
