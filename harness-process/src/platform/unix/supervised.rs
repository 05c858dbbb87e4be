//! A program under the supervisor.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use command_fds::{CommandFdExt, FdMapping};
use parking_lot::Mutex;

use super::pipes::{Patient, Sources};
use super::processes::{command_line, descendants, spawn_lock, tree};
use super::terminal::{open_terminal, resize_terminal};
use super::tree::Tree;
use crate::platform::request::{Request, Started};

#[derive(Debug)]
pub(crate) struct Supervised {
    pub(crate) pid: u32,
    keeper: u32,
    supervisor: Mutex<Option<Child>>,
    control: UnixStream,
    terminal: Option<File>,
}

impl Supervised {
    /// `extract` gives the path of a program with this name and content.
    pub(crate) fn start(
        request: &Request,
        extract: impl FnOnce(&str, &[u8]) -> io::Result<PathBuf>,
    ) -> io::Result<Started<Self, Sources>> {
        static EXTRACTED: OnceLock<PathBuf> = OnceLock::new();
        const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/supervisor"));
        if let Some(path) = EXTRACTED.get().filter(|path| path.exists()) {
            return Self::under(path, request);
        }
        let path = extract("supervisor", PROGRAM)?;
        Self::under(EXTRACTED.get_or_init(|| path), request)
    }

    fn under(supervisor: &Path, request: &Request) -> io::Result<Started<Self, Sources>> {
        let spawning = spawn_lock();
        let mut command = Command::new(supervisor);
        command.arg(if tree() == Tree::Linux { "linux" } else { "portable" });
        command.arg(if request.terminal.is_some() { "terminal" } else { "pipes" });
        command.arg(&request.program).args(&request.args).env_clear().envs(&request.variables);
        // Its own group keeps a terminal's Ctrl+C from reaching Pi before the test has seen it.
        command.process_group(0);
        if let Some(cwd) = &request.cwd {
            command.current_dir(cwd);
        }
        let terminal = attach_standard_streams(request, &mut command)?;

        let (control, their_control) = UnixStream::pair()?;
        let (from_bridge, to_bridge, theirs): (_, _, [OwnedFd; 2]) = if request.bridge {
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
        let pipes = [stdout, file(supervisor.stderr.take()), file(from_bridge)];
        let writer = |pipe| Box::new(Patient(pipe)) as Box<dyn Write + Send>;
        Ok(Started {
            sources: Sources::new(pipes, control.try_clone()?)?,
            stdin: writer(stdin.ok_or(io::ErrorKind::BrokenPipe)?),
            bridge: file(to_bridge).map(writer),
            supervised: Self {
                pid,
                keeper,
                supervisor: Mutex::new(Some(supervisor)),
                control,
                terminal,
            },
        })
    }

    pub(crate) fn signal(&self, number: i32) {
        let _ = (&self.control).write_all(format!("{number}\n").as_bytes());
    }

    pub(crate) fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        resize_terminal(self.terminal.as_ref().ok_or(io::ErrorKind::Unsupported)?, cols, rows)
    }

    /// The id and the command line of each.
    pub(crate) fn descendants(&self) -> Vec<(u32, String)> {
        let supervisor = self.supervisor.lock();
        let all = supervisor.iter().flat_map(|supervisor| descendants(supervisor.id()));
        all.filter(|&pid| pid != self.pid && pid != self.keeper)
            .filter_map(|pid| Some((pid, command_line(pid)?)))
            .collect()
    }

    pub(crate) fn kill(&self) {
        let mut supervisor = self.supervisor.lock();
        if let Some(mut supervisor) = supervisor.take() {
            let _ = self.control.shutdown(Shutdown::Write);
            let _ = supervisor.wait();
        }
    }
}

fn attach_standard_streams(request: &Request, command: &mut Command) -> io::Result<Option<File>> {
    let Some((cols, rows)) = request.terminal else {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        return Ok(None);
    };
    let (ours, theirs) = open_terminal(cols, rows)?;
    command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);
    Ok(Some(ours))
}

fn file(pipe: Option<impl Into<OwnedFd>>) -> Option<File> {
    pipe.map(|pipe| pipe.into().into())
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
