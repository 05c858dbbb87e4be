//! Starts a program under the supervisor.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use command_fds::{CommandFdExt, FdMapping};
use parking_lot::Mutex;

use super::output::{Exit, Output};
use super::pipes::{Input, Sources};
use super::running::Process;
use crate::cache::Cache;
use crate::error::{Context, SetupError};
use crate::{MAX_OUTPUT_BYTES, platform};

/// A program to start. Its environment is empty unless one is given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    program: PathBuf,
    args: Vec<OsString>,
    variables: BTreeMap<OsString, OsString>,
    cwd: Option<PathBuf>,
    bridge: bool,
    terminal: Option<(u16, u16)>,
}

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
        let (args, variables) = Default::default();
        Self { program: program.into(), args, variables, cwd: None, bridge: false, terminal: None }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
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
        self.variables
            .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Sets the working directory.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(folder.into()), ..self }
    }

    /// Gives the program a bridge: it writes to descriptor 3 and reads from 4.
    pub fn with_bridge(self) -> Self {
        Self { bridge: true, ..self }
    }

    /// Puts all three standard streams on a pseudo-terminal of this size.
    pub fn on_terminal(self, cols: u16, rows: u16) -> Self {
        Self { terminal: Some((cols, rows)), ..self }
    }

    /// Starts the program.
    pub fn spawn(&self) -> Result<Process, SetupError> {
        if let Some(cwd) = &self.cwd {
            cwd.read_dir().cannot("work in", cwd)?;
        }
        self.supervise(&supervisor()?).cannot("start", &self.program)
    }

    /// Runs the program to its end, with no input.
    pub async fn finish(&self) -> Result<Finished, SetupError> {
        let process = self.spawn()?;
        process.stdin().close();
        let mut streams = Streams::default();
        loop {
            if let Some(finished) =
                streams.take(process.next().await).cannot("run", &self.program)?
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
            if let Some(finished) = streams.take(output).cannot("run", &self.program)? {
                return Ok(finished);
            }
        }
    }

    fn supervise(&self, supervisor: &Path) -> io::Result<Process> {
        let spawning = platform::spawn_lock();
        let mut command = Command::new(supervisor);
        command.arg(if platform::tree() == platform::Tree::Linux { "linux" } else { "portable" });
        command.arg(if self.terminal.is_some() { "terminal" } else { "pipes" });
        command.arg(&self.program).args(&self.args).env_clear().envs(&self.variables);
        // Its own group keeps a terminal's Ctrl+C from reaching Pi before the test has seen it.
        command.process_group(0);
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        let terminal = self.attach_standard_streams(&mut command)?;

        let (control, their_control) = UnixStream::pair()?;
        let (from_bridge, to_bridge, theirs): (_, _, [OwnedFd; 2]) = if self.bridge {
            let ((from_bridge, their_output), (their_input, to_bridge)) =
                (io::pipe()?, io::pipe()?);
            (Some(from_bridge), Some(to_bridge), [their_output.into(), their_input.into()])
        } else {
            (None, None, [File::open("/dev/null")?.into(), File::open("/dev/null")?.into()])
        };
        let descriptors = theirs.into_iter().chain([their_control.into()]).zip(3..);
        let mappings = descriptors.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
        command.fd_mappings(mappings.collect()).map_err(io::Error::other)?;

        let mut supervisor = command.spawn()?;
        drop((command, spawning));
        let (pid, keeper) = await_start(&control).inspect_err(|_| drop(supervisor.wait()))?;
        let (stdin, stdout) = match &terminal {
            Some(terminal) => (Some(terminal.try_clone()?), Some(terminal.try_clone()?)),
            None => (file(supervisor.stdin.take()), file(supervisor.stdout.take())),
        };
        let stderr = file(supervisor.stderr.take());
        let sources =
            Sources { stdout, stderr, bridge: file(from_bridge), control: control.try_clone()? };
        Ok(Process {
            pid,
            keeper,
            supervisor: Mutex::new(Some(supervisor)),
            control,
            stdin: Input::new(stdin.ok_or(io::ErrorKind::BrokenPipe)?)?,
            bridge: file(to_bridge).map(Input::new).transpose()?,
            terminal,
            output: sources.pump()?.into(),
        })
    }

    fn attach_standard_streams(&self, command: &mut Command) -> io::Result<Option<File>> {
        let Some((cols, rows)) = self.terminal else {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            return Ok(None);
        };
        let (ours, theirs) = platform::open_terminal(cols, rows)?;
        command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
        Ok(Some(ours))
    }
}

fn file(pipe: Option<impl Into<OwnedFd>>) -> Option<File> {
    pipe.map(|pipe| pipe.into().into())
}

fn supervisor() -> Result<PathBuf, SetupError> {
    static EXTRACTED: OnceLock<PathBuf> = OnceLock::new();
    const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/supervisor"));
    match EXTRACTED.get().filter(|path| path.exists()) {
        Some(path) => Ok(path.clone()),
        None => {
            let path = Cache::locate()?.executable("supervisor", PROGRAM)?;
            Ok(EXTRACTED.get_or_init(|| path).clone())
        }
    }
}

/// The ids of the program and of the supervisor's second process.
fn await_start(mut control: &UnixStream) -> io::Result<(u32, u32)> {
    // One byte at a time, to leave the next report for the pump.
    let (mut line, mut byte) = (Vec::new(), [0]);
    while control.read_exact(&mut byte).map(|()| byte != *b"\n")? {
        line.extend(byte);
    }
    let line = String::from_utf8_lossy(&line);
    let ids = line.strip_prefix("started ").and_then(|ids| ids.split_once(' '));
    let ids = ids.and_then(|(program, keeper)| program.parse().ok().zip(keeper.parse().ok()));
    ids.ok_or_else(|| io::Error::other(line.trim_start_matches("failed ").to_owned()))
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
