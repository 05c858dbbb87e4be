//! Standard input.

use std::io::Write;

use harness_mockpi::{CommandReply, Gate, StandIn, json};

use super::*;

#[test]
fn all_input_of_a_caller_that_closes_it_is_recorded_and_matched() {
    let format = StandIn::new("format").unwrap();
    let input = "é".repeat(300_000) + "end";
    let pattern = json!({ "stdin": { "$contains": "end" } });
    format.stdin_grace(PATIENCE).on_call(CommandReply::stdout("ok").matching(pattern));
    let mut child = command(format.path(), &[]).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    assert_eq!(text(&child.wait_with_output().unwrap().stdout), "ok");
    assert!(format.spawns()[0].stdin == input);
}

#[test]
fn input_is_the_task_when_the_arguments_have_none() {
    let pi = fake([]);
    for (args, task) in [(&["-p"][..], "piped"), (&["-p", "one", "two"], "one\ntwo")] {
        let mut child = command(pi.path(), args).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"piped\n").unwrap();
        assert_eq!(text(&child.wait_with_output().unwrap().stdout), format!("{task}\n"));
        let spawn = pi.spawns().pop().unwrap();
        assert_eq!((spawn.task.as_deref(), spawn.stdin.as_str()), (Some(task), "piped\n"));
    }
}

#[test]
fn a_pipe_that_is_never_closed_does_not_hang_the_call() {
    for written in ["", "some"] {
        let format = StandIn::new("format").unwrap();
        let (theirs, mut ours) = std::io::pipe().unwrap();
        ours.write_all(written.as_bytes()).unwrap();
        assert!(command(format.path(), &[]).stdin(theirs).status().unwrap().success());
        assert_eq!(format.spawns()[0].stdin, written);
    }
}

#[test]
fn input_that_comes_after_the_reply_was_chosen_is_recorded_too() {
    let (format, gate) = (StandIn::new("format").unwrap(), Gate::new());
    format.stdin_grace(Duration::ZERO).on_call(CommandReply::silent().hold(&gate));
    let (sender, reports) = std::sync::mpsc::channel();
    harness_mockpi::Overlay::observe(
        &format,
        std::sync::Arc::new(move |event| drop(sender.send(event))),
    );
    let mut child = command(format.path(), &[]).stdin(Stdio::piped()).spawn().unwrap();
    format.wait_for_calls(1, PATIENCE).unwrap();
    child.stdin.as_mut().unwrap().write_all(b"late").unwrap();
    for expected in ["", "late"] {
        match reports.recv_timeout(PATIENCE).unwrap() {
            harness_process::OverlayEvent::Spawned { id: 0, spawn } => {
                assert_eq!(spawn.stdin, expected)
            }
            other => panic!("{other:?}"),
        }
    }
    gate.release();
    assert!(child.wait().unwrap().success());
    assert_eq!((format.call_count(), format.spawns()[0].stdin.as_str()), (1, "late"));
}

#[test]
fn endless_input_meets_a_cap() {
    let format = StandIn::new("format").unwrap();
    let endless = std::fs::File::open("/dev/zero").unwrap();
    let output = command(format.path(), &[]).stdin(endless).output().unwrap();
    let message = "the stand-in for `format` was given more than 16 MiB of input";
    assert_failed(&output, format.verify(), FailureKind::Limit, message);
}
