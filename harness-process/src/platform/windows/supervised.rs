//! A program in a job of its own.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Threading::{SetEvent, TerminateProcess, WaitForSingleObject};

use super::calls::event;
use super::creation::{Streams, create};
use super::job::Job;
use super::pipes::{Life, Reader, Sources, Writer, connect, new_name};
use super::programs::{is_same_variable, program_at};
use super::terminal::Terminal;
use crate::platform::request::{Request, Started};

const SIGKILL: i32 = 9;

#[derive(Debug)]
pub(crate) struct Supervised {
    pub(crate) pid: u32,
    life: Arc<Life>,
    job: Job,
    terminal: Option<Terminal>,
    /// The name of the pipe to the bridge.
    bridge: Option<String>,
}

impl Supervised {
    /// The system is the supervisor, so there is none to extract.
    pub(crate) fn start(
        request: &Request,
        _extract: impl FnOnce(&str, &[u8]) -> io::Result<PathBuf>,
    ) -> io::Result<Started<Self, Sources>> {
        let (name, job, killed) = (new_name(), Job::new()?, event()?);
        let request = completed(request, &name)?;
        let [stdout, stderr, from_bridge, to_bridge] =
            ["stdout", "stderr", "out", "in"].map(|end| format!("{name}-{end}"));
        let pipes = [
            (&stdout, true),
            (&stderr, request.terminal.is_none()),
            (&from_bridge, request.bridge),
        ];
        let [first, second, third] =
            pipes.map(|(name, is_used)| is_used.then(|| Reader::listen(name)).transpose());
        let (pipes, to_bridge) = ([first?, second?, third?], request.bridge.then_some(to_bridge));
        let bridge = to_bridge.as_deref().map(Writer::listen).transpose()?;

        let (their_input, stdin) = io::pipe()?;
        let output = connect(&stdout)?;
        let terminal =
            request.terminal.map(|size| Terminal::open(size, &their_input, &output)).transpose()?;
        let streams = match &terminal {
            Some(terminal) => Streams::Terminal(terminal),
            None => Streams::Pipes([their_input.into(), output.into(), connect(&stderr)?.into()]),
        };
        let (process, pid) = create(&request, &job, &streams)?;
        let life = Arc::new(Life { process, killed, signal: 0.into() });
        let supervised = Self { pid, life: life.clone(), job, terminal, bridge: to_bridge };
        Ok(Started {
            supervised,
            sources: Sources { pipes, life, has_exited: false },
            stdin: Box::new(stdin),
            bridge: bridge.map(|pipe| Box::new(pipe) as Box<dyn Write + Send>),
        })
    }

    /// Ends the program at once, as Node does for any signal.
    pub(crate) fn signal(&self, number: i32) {
        let process = self.life.process.as_raw_handle();
        // SAFETY: the handle is open.
        unsafe {
            if WaitForSingleObject(process, 0) == WAIT_TIMEOUT {
                self.life.signal.store(number, Ordering::SeqCst);
                TerminateProcess(process, 1);
            }
        }
    }

    pub(crate) fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        self.terminal.as_ref().ok_or(ErrorKind::Unsupported)?.resize((cols, rows))
    }

    /// The id and the command line of each.
    pub(crate) fn descendants(&self) -> Vec<(u32, String)> {
        self.job.processes().into_iter().filter(|(pid, _)| *pid != self.pid).collect()
    }

    pub(crate) fn kill(&self) {
        self.signal(SIGKILL);
        self.job.kill();
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.life.killed.as_raw_handle()) };
        // A writer may still wait for the program to open its bridge.
        drop(self.bridge.as_deref().map(connect));
    }
}

/// With the program's file, and the variables that it cannot do without.
fn completed(request: &Request, bridge: &str) -> io::Result<Request> {
    let mut request = request.clone();
    let value_of = |name| {
        request
            .variables
            .iter()
            .find(|(own, _)| is_same_variable(own, name))
            .map(|(_, value)| value.clone())
    };
    let (path, root) = (value_of("PATH").unwrap_or_default(), value_of("SystemRoot"));
    let folders = match request.program.components().count() {
        1 => std::env::split_paths(&path).collect(),
        _ => vec![request.cwd.clone().unwrap_or_default()],
    };
    let found = folders.iter().find_map(|folder| program_at(folder.join(&request.program)));
    let found = found
        .ok_or_else(|| io::Error::new(ErrorKind::NotFound, "No such file, or it is no program"))?;
    request.program = std::path::absolute(found)?;
    // Sockets and random numbers fail without it.
    let root = std::env::var_os("SystemRoot").filter(|_| root.is_none());
    request.variables.extend(root.map(|root| ("SystemRoot".into(), root)));
    request
        .variables
        .extend(request.bridge.then(|| ("PI_HARNESS_BRIDGE".into(), OsString::from(bridge))));
    Ok(request)
}
