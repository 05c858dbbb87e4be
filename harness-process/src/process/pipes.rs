//! The threads that move bytes to and from a process.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::mpsc as blocking;
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use super::output::{Exit, Output};

const CHUNK_BYTES: usize = 64 << 10;
/// Bounds what a flood can pile up while nobody reads.
const QUEUED_CHUNKS: usize = 256;
/// Enough reads to empty any pipe, and few enough that a flood starves no other.
const READS_IN_A_ROW: usize = 64;

/// A pipe to a process. Sending never blocks, even if the process has stopped reading.
#[derive(Clone, Debug)]
pub struct Input(blocking::Sender<Option<Vec<u8>>>);

impl Input {
    pub(super) fn new(mut pipe: File) -> io::Result<Self> {
        let (sender, queue) = blocking::channel::<Option<Vec<u8>>>();
        thread::Builder::new().name("pi-harness-input".to_owned()).spawn(move || {
            queue
                .into_iter()
                .map_while(|bytes| bytes)
                .try_for_each(|bytes| write_all(&mut pipe, &bytes))
        })?;
        Ok(Self(sender))
    }

    /// Queues bytes. They are dropped if the process has gone, which its exit reports.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let _ = self.0.send(Some(bytes.into()));
    }

    /// Closes the pipe once what is queued has been written.
    pub fn close(&self) {
        let _ = self.0.send(None);
    }
}

/// A terminal shares its non-blocking mode with the reader, so a write may have to wait.
fn write_all(pipe: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match pipe.write(bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                let mut waiting = [PollFd::new(pipe, PollFlags::OUT)];
                if poll(&mut waiting, None).is_ok() && waiting[0].revents().contains(PollFlags::HUP)
                {
                    return Err(ErrorKind::BrokenPipe.into());
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Everything that is read from a process. One thread reads it all, to keep cause before effect.
pub(super) struct Sources {
    pub(super) stdout: Option<File>,
    pub(super) stderr: Option<File>,
    pub(super) bridge: Option<File>,
    pub(super) control: UnixStream,
}

impl Sources {
    pub(super) fn pump(mut self) -> io::Result<Receiver<Output>> {
        for pipe in [&self.stdout, &self.stderr, &self.bridge].into_iter().flatten() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        let (sender, receiver) = channel(QUEUED_CHUNKS);
        thread::Builder::new()
            .name("pi-harness-output".to_owned())
            .spawn(move || self.run(&sender))?;
        Ok(receiver)
    }

    fn run(&mut self, sender: &Sender<Output>) -> Option<()> {
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut report = String::new();
        loop {
            let mut supervisor_left = false;
            if self.wait() {
                let read = self.control.read(&mut buffer).unwrap_or(0);
                report += &String::from_utf8_lossy(&buffer[..read]);
                supervisor_left = read == 0;
            }
            // Read in the reverse of the order of delivery, so that nothing earlier is left behind.
            let bridge = drain(&mut self.bridge, &mut buffer);
            let stderr = drain(&mut self.stderr, &mut buffer);
            let stdout = drain(&mut self.stdout, &mut buffer);
            let exit =
                report.ends_with('\n').then(|| exit_of(&std::mem::take(&mut report))).flatten();
            let outputs = [
                stdout.map(Output::Stdout),
                stderr.map(Output::Stderr),
                bridge.map(Output::Bridge),
            ];
            for output in outputs.into_iter().flatten().chain(exit.map(Output::Exited)) {
                sender.blocking_send(output).ok()?;
            }
            if supervisor_left {
                return None;
            }
        }
    }

    /// Waits for anything to read, and says whether the supervisor has some.
    fn wait(&self) -> bool {
        let pipes =
            [&self.stdout, &self.stderr, &self.bridge].into_iter().flatten().map(File::as_fd);
        let all = [self.control.as_fd()].into_iter().chain(pipes);
        let mut waiting: Vec<_> =
            all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        poll(&mut waiting, None).is_ok() && !waiting[0].revents().is_empty()
    }
}

fn drain(source: &mut Option<File>, buffer: &mut [u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for _ in 0..READS_IN_A_ROW {
        match source.as_mut().map(|pipe| pipe.read(buffer)) {
            Some(Ok(read @ 1..)) => bytes.extend_from_slice(&buffer[..read]),
            Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => break,
            // The end of a pipe reads as 0, and that of a terminal as an error.
            _ => {
                *source = None;
                break;
            }
        }
    }
    (!bytes.is_empty()).then_some(bytes)
}

fn exit_of(report: &str) -> Option<Exit> {
    let status = ExitStatus::from_raw(report.trim().strip_prefix("exited ")?.parse().ok()?);
    status.code().map(Exit::Code).or(status.signal().map(Exit::Signal))
}
