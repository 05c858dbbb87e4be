//! Supervised processes: each dies with the test, along with everything that it started.
//!
//! Their pipes are served by plain threads, so a process can outlive the tokio runtime that started
//! it and be dropped without one.

mod launch;
mod pipes;

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::{Mutex, PoisonError};

use tokio::sync::mpsc::Receiver;

pub use launch::{Finished, Launch};
pub use pipes::Input;

use crate::platform;

/// Something that a process did.
///
/// Output that was written before a bridge message, or before the exit, is delivered before it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// Bytes on standard output, or on the terminal.
    Stdout(Vec<u8>),
    /// Bytes on standard error.
    Stderr(Vec<u8>),
    /// Bytes from the bridge.
    Bridge(Vec<u8>),
    /// The program has ended. What it started may still run, and write.
    Exited(Exit),
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With this exit code.
    Code(i32),
    /// By this signal.
    Signal(i32),
}

impl Exit {
    /// Whether the exit code was 0.
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }

    /// The exit code, unless a signal ended it.
    pub fn code(self) -> Option<i32> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
        }
    }
}

/// A signal for the program alone. The numbers are the same on every Unix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// `SIGHUP`.
    HangUp = 1,
    /// `SIGINT`.
    Interrupt = 2,
    /// `SIGKILL`.
    Kill = 9,
    /// `SIGTERM`.
    Terminate = 15,
}

/// A live process that the program started, directly or not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descendant {
    /// Its id.
    pub pid: u32,
    /// Its command line.
    pub command: String,
}

/// A running program. Dropping it kills the program and all that it started.
#[derive(Debug)]
pub struct Process {
    pid: u32,
    supervisor: Mutex<Option<Child>>,
    control: UnixStream,
    stdin: Input,
    bridge: Option<Input>,
    terminal: Option<File>,
    output: tokio::sync::Mutex<Receiver<Output>>,
}

impl Process {
    /// The program's id.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The next thing that it did; `None` once it has been killed. This is cancel-safe.
    pub async fn next(&self) -> Option<Output> {
        self.output.lock().await.recv().await
    }

    /// Whether it still runs, and has done nothing that [`next`](Self::next) has not delivered.
    pub fn is_quiet(&self) -> bool {
        self.output.try_lock().is_ok_and(|output| output.is_empty() && !output.is_closed())
    }

    /// Its standard input, or the terminal's keyboard.
    pub fn stdin(&self) -> &Input {
        &self.stdin
    }

    /// The way to its bridge, if it was launched with one.
    pub fn bridge(&self) -> Option<&Input> {
        self.bridge.as_ref()
    }

    /// Signals the program, unless it has ended.
    pub fn signal(&self, signal: Signal) {
        let _ = (&self.control).write_all(format!("{}\n", signal as i32).as_bytes());
    }

    /// Resizes its terminal.
    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        platform::resize_terminal(
            self.terminal.as_ref().ok_or(io::ErrorKind::Unsupported)?,
            cols,
            rows,
        )
    }

    /// What it has started that is still running. On Linux that includes detached processes.
    pub fn descendants(&self) -> Vec<Descendant> {
        let supervisor = self.supervisor.lock().unwrap_or_else(PoisonError::into_inner);
        let all = supervisor.iter().flat_map(|supervisor| platform::descendants(supervisor.id()));
        all.filter(|&pid| pid != self.pid)
            .filter_map(|pid| Some(Descendant { pid, command: platform::command_line(pid)? }))
            .collect()
    }

    /// Kills the program and all that it started, and returns once they are gone.
    pub fn kill(&self) {
        let mut supervisor = self.supervisor.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(mut supervisor) = supervisor.take() {
            let _ = self.control.shutdown(Shutdown::Write);
            let _ = supervisor.wait();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
