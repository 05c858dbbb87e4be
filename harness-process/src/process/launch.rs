//! Starts a supervised program.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::output::Output;
use super::running::Process;
use crate::MAX_OUTPUT_BYTES;
use crate::cache::Cache;
use crate::error::{Context, SetupError};
use crate::platform::{Exit, Request, Supervised};
use crate::variables::set_variable;

/// A program to start. Its environment is empty unless one is given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch(Request);

/// What a program left behind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Launch {
    /// Prepares to start `program`, which is looked up on the `PATH` of its own environment.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self(Request { program: program.into(), ..Request::default() })
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.0.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable.
    pub fn env(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.envs([(name, value)])
    }

    /// Sets variables.
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        for (name, value) in variables {
            set_variable(&mut self.0.variables, name, value);
        }
        self
    }

    /// Sets the working directory.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self(Request { cwd: Some(folder.into()), ..self.0 })
    }

    /// Gives the program a bridge: it writes to descriptor 3 and reads from 4. On Windows it opens the pipes
    /// whose names are `PI_HARNESS_BRIDGE` with `-out` and `-in` added.
    pub fn with_bridge(self) -> Self {
        Self(Request { bridge: true, ..self.0 })
    }

    /// Puts all three standard streams on a pseudo-terminal of this size.
    pub fn on_terminal(self, cols: u16, rows: u16) -> Self {
        Self(Request { terminal: Some((cols, rows)), ..self.0 })
    }

    /// Starts the program.
    pub fn spawn(&self) -> Result<Process, SetupError> {
        if let Some(cwd) = &self.0.cwd {
            cwd.read_dir().cannot("work in", cwd)?;
        }
        let extract = |name: &str, content: &[u8]| {
            Cache::locate()
                .and_then(|cache| cache.executable(name, content))
                .map_err(io::Error::other)
        };
        Supervised::start(&self.0, extract)
            .and_then(Process::serve)
            .cannot("start", &self.0.program)
    }

    /// Runs the program to its end, with no input.
    pub async fn finish(&self) -> Result<Finished, SetupError> {
        let process = self.spawn()?;
        process.stdin().close();
        let mut streams = Streams::default();
        loop {
            if let Some(finished) =
                streams.take(process.next().await).cannot("run", &self.0.program)?
            {
                return Ok(finished);
            }
        }
    }

    /// Like [`finish`](Self::finish), for a thread that may block.
    pub(crate) fn finish_blocking(&self) -> Result<Finished, SetupError> {
        let mut process = self.spawn()?;
        process.stdin().close();
        let mut streams = Streams::default();
        loop {
            let output = process.output.get_mut().blocking_recv();
            if let Some(finished) = streams.take(output).cannot("run", &self.0.program)? {
                return Ok(finished);
            }
        }
    }
}

#[derive(Default)]
struct Streams {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Streams {
    fn take(&mut self, output: Option<Output>) -> Result<Option<Finished>, String> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match output.ok_or("its supervisor was killed")? {
            Output::Stdout(bytes) => self.stdout.extend(bytes),
            Output::Stderr(bytes) => self.stderr.extend(bytes),
            Output::Bridge(_) => {}
            Output::Exited(exit) => {
                return Ok(Some(Finished {
                    exit,
                    stdout: text(&self.stdout),
                    stderr: text(&self.stderr),
                }));
            }
        }
        if self.stdout.len().max(self.stderr.len()) > MAX_OUTPUT_BYTES {
            return Err(format!("it wrote more than {MAX_OUTPUT_BYTES} bytes"));
        }
        Ok(None)
    }
}
