//! A program that has been started.

use std::io;

use tokio::sync::mpsc::Receiver;

use super::output::Output;
use super::pipes::{Input, pump};
use crate::platform::{Sources, Started, Supervised};

/// A signal for the program alone. The numbers are the same on every Unix. On Windows each ends the program at once.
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
    supervised: Supervised,
    stdin: Input,
    bridge: Option<Input>,
    pub(super) output: tokio::sync::Mutex<Receiver<Output>>,
}

impl Process {
    pub(super) fn serve(started: Started<Supervised, Sources>) -> io::Result<Self> {
        Ok(Self {
            supervised: started.supervised,
            stdin: Input::new(started.stdin)?,
            bridge: started.bridge.map(Input::new).transpose()?,
            output: pump(started.sources)?.into(),
        })
    }

    /// The program's id.
    pub fn pid(&self) -> u32 {
        self.supervised.pid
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
        self.supervised.signal(signal as i32);
    }

    /// Resizes its terminal.
    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        self.supervised.resize(cols, rows)
    }

    /// What it has started that is still running. On Linux and Windows that includes detached processes.
    pub fn descendants(&self) -> Vec<Descendant> {
        let all = self.supervised.descendants().into_iter();
        all.map(|(pid, command)| Descendant { pid, command }).collect()
    }

    /// Kills the program and all that it started, and returns once they are gone.
    pub fn kill(&self) {
        self.supervised.kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
