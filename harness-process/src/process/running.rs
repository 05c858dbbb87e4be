//! A program that has been started.

use std::fs::File;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Child;

use parking_lot::Mutex;
use tokio::sync::mpsc::Receiver;

use super::output::Output;
use super::pipes::Input;
use crate::platform;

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
    pub(super) pid: u32,
    pub(super) keeper: u32,
    pub(super) supervisor: Mutex<Option<Child>>,
    pub(super) control: UnixStream,
    pub(super) stdin: Input,
    pub(super) bridge: Option<Input>,
    pub(super) terminal: Option<File>,
    pub(super) output: tokio::sync::Mutex<Receiver<Output>>,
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
        let supervisor = self.supervisor.lock();
        let all = supervisor.iter().flat_map(|supervisor| platform::descendants(supervisor.id()));
        all.filter(|&pid| pid != self.pid && pid != self.keeper)
            .filter_map(|pid| Some(Descendant { pid, command: platform::command_line(pid)? }))
            .collect()
    }

    /// Kills the program and all that it started, and returns once they are gone.
    pub fn kill(&self) {
        let mut supervisor = self.supervisor.lock();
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
