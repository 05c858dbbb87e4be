//! Waits on a process's pipes and on its supervisor together.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::event::{PollFd, PollFlags, poll};

use crate::platform::request::Exit;

/// Everything that is read from a process. A read with nothing to give fails with `WouldBlock`.
pub(crate) struct Sources {
    /// Standard output, standard error and the bridge, until each ends.
    pub(crate) pipes: [Option<File>; 3],
    control: UnixStream,
    report: String,
}

impl Sources {
    pub(super) fn new(pipes: [Option<File>; 3], control: UnixStream) -> io::Result<Self> {
        pipes.iter().flatten().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        Ok(Self { pipes, control, report: String::new() })
    }

    /// Waits for anything to read. Gives the program's exit if that came, and whether all has been killed.
    pub(crate) fn wait(&mut self) -> (Option<Exit>, bool) {
        let pipes = self.pipes.iter().flatten().map(File::as_fd);
        let all = [self.control.as_fd()].into_iter().chain(pipes);
        let mut waiting: Vec<_> =
            all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        if poll(&mut waiting, None).is_err() || waiting[0].revents().is_empty() {
            return (None, false);
        }
        let mut buffer = [0; 256];
        let read = self.control.read(&mut buffer).unwrap_or(0);
        self.report += &String::from_utf8_lossy(&buffer[..read]);
        let report = self.report.ends_with('\n').then(|| std::mem::take(&mut self.report));
        (report.and_then(|report| exit_of(&report)), read == 0)
    }
}

fn exit_of(report: &str) -> Option<Exit> {
    let status = ExitStatus::from_raw(report.trim().strip_prefix("exited ")?.parse().ok()?);
    status.code().map(Exit::Code).or(status.signal().map(Exit::Signal))
}

/// A terminal shares its non-blocking mode with the reader, so a write may have to wait.
pub(super) struct Patient(pub(super) File);

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let mut waiting = [PollFd::new(&self.0, PollFlags::OUT)];
                    if poll(&mut waiting, None).is_ok()
                        && waiting[0].revents().contains(PollFlags::HUP)
                    {
                        return Err(ErrorKind::BrokenPipe.into());
                    }
                }
                written => return written,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
