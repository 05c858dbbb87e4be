//! How the command ends.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::AnsiColor;

pub(crate) const HELP: &str = "Exit codes: 0 all is well, 1 a failure, 2 invalid input, nothing found or no way to run, 130 interrupted.";

/// The exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    CouldNotRun = 2,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What kept a command from doing its job. Anything that displays converts into one.
pub(crate) struct Fatal(pub(crate) String);

impl<E: Display> From<E> for Fatal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl Fatal {
    pub(crate) fn print(self) -> Exit {
        let style = AnsiColor::Red.on_default().bold();
        let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {}", self.0);
        Exit::CouldNotRun
    }
}
