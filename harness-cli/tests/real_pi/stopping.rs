//! What is left when the runner is stopped in the middle of a scenario.
//!
//! One Pi is enough: the supervisor ends processes whatever they are.

use std::fs;
use std::process::{Command, ExitStatus};

use rustix::process::Signal;

use crate::launcher;
use crate::running::{Running, eventually};
use crate::support::{Project, Ran};

const SCENARIOS: &str = "tests:
- { name: done, expect: { tools: [] } }
- name: stuck
  timeoutMs: 600000
  script:
  - when: Go
    then:
    - calls: bash
      with: { command: \"(setsid sh -c 'echo $$ > {{dir}}/pid; mv {{dir}}/pid {{dir}}/detached; exec sleep 600' &); sleep 600\" }
    - says: Never.
- { name: waiting, expect: { tools: [] } }";

/// A process's parent, unless it has ended.
fn parent_of(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z").and(fields.next()?.parse().ok())
}

fn descendants(root: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let is_below = |pid: &u32| {
        std::iter::successors(Some(*pid), |pid| parent_of(*pid)).any(|above| above == root)
    };
    all.filter(is_below).collect()
}

/// Stops `command` once a tool has detached a child, and waits for every process to end.
fn stop_midway(
    project: &Project,
    command: &mut Command,
    stop: impl FnOnce(&Running),
) -> (ExitStatus, String) {
    project.write("a.pi.yaml", SCENARIOS);
    fs::create_dir(project.path("tmp")).unwrap();
    let running = Running::start(command.arg("--jobs=1").env("TMPDIR", project.path("tmp")));
    let detached =
        eventually("the detached child", || fs::read_to_string(project.path("detached")).ok());
    let processes = descendants(running.id());
    assert!(processes.contains(&detached.trim().parse().unwrap()), "{detached} in {processes:?}");
    stop(&running);
    eventually("every process to end", || {
        processes.iter().all(|pid| parent_of(*pid).is_none()).then_some(())
    });
    running.finish()
}

fn temporary_folders(project: &Project) -> usize {
    fs::read_dir(project.path("tmp")).unwrap().count()
}

#[test]
fn ctrl_c_leaves_partial_results_in_every_report_and_nothing_else() {
    let project = Project::new();
    let mut command = project.command(&["test", "--json", "--junit=r.xml", "--html=r.html"]);
    let (status, stdout) = stop_midway(&project, &mut command, |run| run.signal_group(Signal::INT));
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
fn sigterm_to_the_npm_launcher_stops_the_runner_cleanly() {
    let project = Project::new();
    let mut command = launcher::installed(&project, env!("CARGO_BIN_EXE_pi-harness"));
    let (status, stdout) =
        stop_midway(&project, command.arg("test"), |run| run.signal(Signal::TERM));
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
    let (status, _) = stop_midway(&project, command.arg("test"), |run| run.signal(Signal::KILL));
    assert_eq!((status.code(), temporary_folders(&project)), (None, 0));
}

#[test]
fn after_sigkill_no_process_survives_and_the_next_run_sweeps_the_folders() {
    let project = Project::new();
    stop_midway(&project, &mut project.command(&["test"]), |run| run.signal_group(Signal::KILL));
    assert_ne!(temporary_folders(&project), 0);
    Ran::of(project.command(&["test", "--filter=done"]).env("TMPDIR", project.path("tmp")))
        .exits(0);
    assert_eq!(temporary_folders(&project), 0);
}
