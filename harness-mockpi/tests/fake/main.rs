//! The fake `pi` and stand-ins, called as real processes. Nothing here needs Node or a runtime.
#![allow(clippy::unwrap_used)]

mod faults;
mod files;
mod input;
mod json;
mod lifecycle;
mod replies;

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use harness_mockpi::{Error, FailureKind, MockPi, PiReply};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

fn fake(replies: impl IntoIterator<Item = PiReply>) -> MockPi {
    // To kill a `.cmd` would only kill `cmd`.
    let pi = MockPi::standalone().unwrap();
    for reply in replies {
        pi.on_call(reply);
    }
    pi
}

fn command(program: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn start(pi: &MockPi, args: &[&str]) -> Child {
    command(pi.path(), args).spawn().unwrap()
}

fn run(pi: &MockPi, args: &[&str]) -> Output {
    start(pi, args).wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn died_by(status: std::process::ExitStatus, _signal: i32) -> bool {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::signal(&status) == Some(_signal);
    #[cfg(windows)]
    return status.code() == Some(1);
}

/// What `pi -p TASK` prints, without the line feed.
fn ask(pi: &MockPi, task: &str) -> String {
    text(&run(pi, &["-p", task]).stdout).trim_end().to_owned()
}

/// The call was aborted, and both the caller and the test were told why.
#[track_caller]
fn assert_failed(output: &Output, verdict: Result<(), Error>, kind: FailureKind, message: &str) {
    let error = verdict.unwrap_err();
    assert_eq!((error.kind(), error.failures().len()), (kind, 1), "{error}");
    assert!(error.to_string().contains(message), "{error}");
    assert_eq!(output.status.code(), Some(125));
    assert!(text(&output.stderr).contains(message), "{output:?}");
}
