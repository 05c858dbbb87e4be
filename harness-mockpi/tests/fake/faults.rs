//! Calls that end badly, on purpose or not.

use std::io::{BufRead, BufReader};

use harness_mockpi::{Gate, Signal};
use serde_json::Value;

use super::*;

#[test]
fn a_hanging_call_answers_and_lives_until_it_is_killed() {
    let pi = fake([PiReply::output("done").hang(), PiReply::echo()]);
    let (mut child, mut line) = (start(&pi, &["-p", "a"]), String::new());
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_eq!((line.as_str(), ask(&pi, "b").as_str()), ("done\n", "b"));
    child.kill().unwrap();
    assert!(died_by(child.wait().unwrap(), 9));
    pi.verify().unwrap();
}

#[test]
fn a_call_can_die_by_a_signal_after_its_output() {
    for signal in [Signal::HangUp, Signal::Interrupt, Signal::Kill, Signal::Terminate] {
        let output = run(&fake([PiReply::echo().signal(signal)]), &["-p", "a"]);
        assert_eq!((died_by(output.status, signal as i32), text(&output.stdout)), (true, "a\n"));
    }
}

#[test]
fn output_can_stop_in_the_middle_of_the_answer() {
    let pi = fake([PiReply::output("日本語です").stop_mid_line()]);
    assert_eq!(text(&run(&pi, &["-p", "a"]).stdout), "日本");
    let output = run(&pi, &["--mode", "json", "-p", "a"]);
    let (whole, cut) = text(&output.stdout).rsplit_once('\n').unwrap();
    assert!(whole.lines().all(|line| line.parse::<Value>().is_ok()));
    assert!(cut.starts_with(r#"{"type":"message_end","message":{"role":"assistant""#), "{cut}");
    assert!(cut.parse::<Value>().unwrap_err().is_eof());
}

#[test]
#[cfg(unix)] // Not on Windows: it has no socket that keeps writes apart
fn a_character_can_be_split_across_writes() {
    let pi = fake([PiReply::output("aé\nb\né").split_utf8()]);
    // Unlike a pipe, a datagram socket keeps writes apart.
    let (ours, theirs) = std::os::unix::net::UnixDatagram::pair().unwrap();
    ours.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut child = command(pi.path(), &["-p", "a"])
        .stdout(std::os::fd::OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    for expected in [&b"a\xc3"[..], b"\xa9\nb\n\xc3", b"\xa9\n"] {
        let mut buffer = [0; 64];
        let length = ours.recv(&mut buffer).unwrap();
        assert_eq!(&buffer[..length], expected);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_fault_that_the_output_has_no_room_for_fails() {
    for (reply, message) in [
        (PiReply::output("ascii").split_utf8(), "its output is all ASCII"),
        (PiReply::silent().stop_mid_line(), "has no line to stop in"),
    ] {
        let pi = fake([reply]);
        assert_failed(&run(&pi, &["-p", "a"]), pi.verify(), FailureKind::Invalid, message);
    }
}

#[test]
fn a_call_that_outlives_its_time_destroys_itself_and_fails_the_test() {
    for reply in [
        PiReply::silent().hang(),
        PiReply::echo().hold(&Gate::new()),
        PiReply::echo().delay(Duration::MAX),
        // More than a pipe holds, and nobody reads it.
        PiReply::output("x".repeat(1 << 20)),
    ] {
        let pi = fake([reply]);
        let mut child = start(pi.self_destruct_after(Duration::from_millis(100)), &["-p", "a"]);
        child.wait().unwrap();
        let output = child.wait_with_output().unwrap();
        let message = "the fake `pi` destroyed itself after 100ms: it was ";
        assert_failed(&output, pi.verify(), FailureKind::Timeout, message);
    }
}

#[test]
fn a_spawn_past_the_cap_fails() {
    let pi = fake([]);
    pi.max_spawns(2);
    assert_eq!([ask(&pi, "a"), ask(&pi, "b")], ["a", "b"]);
    pi.verify().unwrap();
    let [_, output] = ["c", "d"].map(|task| run(&pi, &["-p", task]));
    assert_failed(&output, pi.verify(), FailureKind::Limit, "was called more than 2 times");
    assert_eq!(pi.call_count(), 2);
}
