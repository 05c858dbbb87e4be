//! What is left when the runner is stopped in the middle of a scenario.
//!
//! One Pi is enough: the supervisor ends processes whatever they are.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::process::{Command, ExitStatus};

use crate::launcher;
use crate::running::{Running, eventually};
use crate::support::{Project, Ran};

const SCENARIOS: &str = "tests:
- { name: done, expect: { tools: [] } }
- name: stuck
  timeoutMs: 600000
  extensions: [detach.mjs]
  script: [{ when: /detach }]
- { name: waiting, expect: { tools: [] } }";

/// Pi, a child and a detached orphan each hold a connection to the test for as long as they live.
const DETACH: &str = r#"import { spawn } from "node:child_process";
import { connect } from "node:net";
const hold = 'require("net").connect(PORT, "127.0.0.1"); setInterval(() => {}, 1000)';
const detach = `require("child_process").spawn(process.execPath, ["-e", ${JSON.stringify(hold)}], { detached: true, stdio: "ignore" }).unref()`;
export default (pi) => pi.registerCommand("detach", { handler: () => new Promise(() => {
  for (const script of [hold, detach]) spawn(process.execPath, ["-e", script], { stdio: "ignore" });
  connect(PORT, "127.0.0.1").on("error", () => {});
}) });"#;

fn with_own_temporary_folder<'a>(project: &Project, command: &'a mut Command) -> &'a mut Command {
    command.envs(["TMPDIR", "TMP"].map(|name| (name, project.path("tmp"))))
}

/// Stops `command` once an extension has detached a child, and waits for every process to end.
fn stop_midway(
    project: &Project,
    command: &mut Command,
    stop: impl FnOnce(&mut Running),
) -> (ExitStatus, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    project.write("a.pi.yaml", SCENARIOS).write("detach.mjs", DETACH.replace("PORT", &port));
    fs::create_dir(project.path("tmp")).unwrap();
    let mut running = Running::start(with_own_temporary_folder(project, command.arg("--jobs=1")));
    let held = [(); 3].map(|()| eventually("a process to connect", || listener.accept().ok()).0);
    stop(&mut running);
    for connection in &held {
        connection.set_nonblocking(true).unwrap();
        let is_open = || {
            (&*connection)
                .read(&mut [0])
                .is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
        };
        eventually("every process to end", || (!is_open()).then_some(()));
    }
    running.finish()
}

fn temporary_folders(project: &Project) -> usize {
    fs::read_dir(project.path("tmp")).unwrap().count()
}

#[test]
fn ctrl_c_leaves_partial_results_in_every_report_and_nothing_else() {
    let project = Project::new();
    let mut command = project.command(&["test", "--json", "--junit=r.xml", "--html=r.html"]);
    let (status, stdout) = stop_midway(&project, &mut command, |run| run.press_ctrl_c());
    assert_eq!((status.code(), temporary_folders(&project)), (Some(130), 0));
    let document: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!([&document["passed"], &document["failed"], &document["notRun"]], [1, 0, 2]);
    assert_eq!(document["interrupted"], true);
    for (report, result) in [("r.xml", "name=\"done (session"), ("r.html", ">done<")] {
        let text = project.read(report);
        assert!(text.contains(result) && text.contains("run was interrupted"), "{text}");
    }
}

#[test]
#[cfg(unix)] // Not on Windows: it has no SIGTERM
fn sigterm_to_the_npm_launcher_stops_the_runner_cleanly() {
    let project = Project::new();
    let mut command = launcher::installed(&project, env!("CARGO_BIN_EXE_pi-harness"));
    let (status, stdout) = stop_midway(&project, command.arg("test"), |run| run.terminate());
    assert_eq!((status.code(), temporary_folders(&project)), (Some(130), 0));
    assert!(
        stdout.contains("1 passed, 0 failed, 2 not run") && stdout.ends_with("; interrupted"),
        "{stdout}"
    );
}

#[test]
fn sigkill_of_the_npm_launcher_stops_the_runner_too() {
    let project = Project::new();
    let mut command = launcher::installed(&project, env!("CARGO_BIN_EXE_pi-harness"));
    let (status, _) = stop_midway(&project, command.arg("test"), Running::kill);
    // On Windows the runner is ended at once too, and leaves its folders to the next run.
    assert!(!status.success() && (cfg!(windows) || temporary_folders(&project) == 0));
}

#[test]
fn after_sigkill_no_process_survives_and_the_next_run_sweeps_the_folders() {
    let project = Project::new();
    stop_midway(&project, &mut project.command(&["test"]), Running::kill);
    assert_ne!(temporary_folders(&project), 0);
    Ran::of(with_own_temporary_folder(&project, &mut project.command(&["test", "--filter=done"])))
        .exits(0);
    assert_eq!(temporary_folders(&project), 0);
}
