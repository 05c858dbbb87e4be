//! Named pipes, which unlike anonymous ones can be waited on together, and opened by a program that inherits nothing.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use windows_sys::Win32::Foundation::{
    ERROR_IO_INCOMPLETE, ERROR_IO_PENDING, ERROR_NO_DATA, ERROR_PIPE_CONNECTED, GetLastError,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, INFINITE, WaitForMultipleObjects, WaitForSingleObject,
};

use super::calls::{event, owned, wide};
use crate::platform::request::Exit;

const BUFFER_BYTES: u32 = 64 << 10;

pub(super) fn new_name() -> String {
    format!(r"\\.\pipe\pi-harness-{}", uuid::Uuid::new_v4().simple())
}

/// Our end of a pipe that takes one client, on this machine.
fn listen(name: &str, flags: u32) -> io::Result<OwnedHandle> {
    let (name, flags) = (wide(name), flags | PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE);
    // SAFETY: the name ends in a NUL, and outlives the call.
    unsafe {
        owned(CreateNamedPipeW(
            name.as_ptr(),
            flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            1,
            BUFFER_BYTES,
            BUFFER_BYTES,
            0,
            null(),
        ))
    }
}

/// The other end.
pub(super) fn connect(name: &str) -> io::Result<File> {
    File::options().read(true).write(true).open(name)
}

/// A pipe from a process. A read with nothing to give fails with `WouldBlock`.
pub(crate) struct Reader {
    pipe: OwnedHandle,
    ready: OwnedHandle,
    /// The system writes to these two while a call is pending, so they never move.
    call: Box<OVERLAPPED>,
    buffer: Box<[u8]>,
    is_pending: bool,
    is_connected: bool,
}

// SAFETY: the only pointer is the handle `ready`, which any thread may use.
unsafe impl Send for Reader {}

impl Reader {
    pub(super) fn listen(name: &str) -> io::Result<Self> {
        let (pipe, ready) = (listen(name, FILE_FLAG_OVERLAPPED)?, event()?);
        let call = Box::new(OVERLAPPED { hEvent: ready.as_raw_handle(), ..OVERLAPPED::default() });
        let buffer = vec![0; BUFFER_BYTES as usize].into();
        Ok(Self { pipe, ready, call, buffer, is_pending: false, is_connected: false })
    }

    /// Begins to wait for the client, or else for its next bytes, unless that has begun.
    fn begin(&mut self) -> io::Result<()> {
        let pipe = self.pipe.as_raw_handle();
        while !self.is_pending {
            // SAFETY: no call is pending, and `drop` waits for the one that begins here.
            let error = unsafe {
                let done = if self.is_connected {
                    ReadFile(
                        pipe,
                        self.buffer.as_mut_ptr(),
                        BUFFER_BYTES,
                        null_mut(),
                        &mut *self.call,
                    )
                } else {
                    ConnectNamedPipe(pipe, &mut *self.call)
                };
                if done == 0 { GetLastError() } else { ERROR_IO_PENDING }
            };
            match error {
                ERROR_IO_PENDING => self.is_pending = true,
                // With the second, the client has left already, and what it wrote is still there.
                ERROR_PIPE_CONNECTED | ERROR_NO_DATA if !self.is_connected => {
                    self.is_connected = true
                }
                _ => return Err(io::Error::from_raw_os_error(error.cast_signed())),
            }
        }
        Ok(())
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            self.begin()?;
            let mut length = 0;
            // SAFETY: the call is the one that is pending on this pipe.
            let is_done = unsafe {
                GetOverlappedResult(self.pipe.as_raw_handle(), &*self.call, &mut length, 0)
            } != 0;
            let error = io::Error::last_os_error();
            self.is_pending =
                !is_done && error.raw_os_error() == Some(ERROR_IO_INCOMPLETE.cast_signed());
            if !is_done {
                return Err(if self.is_pending { ErrorKind::WouldBlock.into() } else { error });
            }
            // A write of nothing is not the end.
            if std::mem::replace(&mut self.is_connected, true) && length > 0 {
                let length = length as usize;
                into.get_mut(..length)
                    .ok_or(ErrorKind::InvalidInput)?
                    .copy_from_slice(&self.buffer[..length]);
                return Ok(length);
            }
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if self.is_pending {
            // SAFETY: the call is the one that is pending on this pipe.
            unsafe {
                CancelIoEx(self.pipe.as_raw_handle(), &*self.call);
                GetOverlappedResult(self.pipe.as_raw_handle(), &*self.call, &mut 0, 1);
            }
        }
    }
}

/// A pipe to a process. The first write waits for the process to open it.
pub(super) struct Writer {
    pipe: File,
    is_connected: bool,
}

impl Writer {
    pub(super) fn listen(name: &str) -> io::Result<Self> {
        Ok(Self { pipe: listen(name, 0)?.into(), is_connected: false })
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.is_connected, true) {
            // SAFETY: the pipe is open, and not overlapped. If there is no client after this, the write says so.
            unsafe { ConnectNamedPipe(self.pipe.as_raw_handle(), null_mut()) };
        }
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What the owner of a process and the reader of its pipes both hold.
#[derive(Debug)]
pub(super) struct Life {
    pub(super) process: OwnedHandle,
    /// An event, which is set once the job has been emptied.
    pub(super) killed: OwnedHandle,
    /// The signal that the program was ended in the place of, or 0.
    pub(super) signal: AtomicI32,
}

/// Everything that is read from a process.
pub(crate) struct Sources {
    /// Standard output, standard error and the bridge, until each ends.
    pub(crate) pipes: [Option<Reader>; 3],
    pub(super) life: Arc<Life>,
    pub(super) has_exited: bool,
}

impl Sources {
    /// Waits for anything to read. Gives the program's exit if that came, and whether all has been killed.
    pub(crate) fn wait(&mut self) -> (Option<Exit>, bool) {
        for pipe in &mut self.pipes {
            pipe.take_if(|pipe| pipe.begin().is_err());
        }
        let Life { process, killed, signal } = &*self.life;
        let pipes = self.pipes.iter().flatten().map(|pipe| &pipe.ready);
        let all = [killed].into_iter().chain((!self.has_exited).then_some(process)).chain(pipes);
        let handles: Vec<_> = all.map(AsRawHandle::as_raw_handle).collect();
        let mut code = 0;
        // SAFETY: the handles are open, and the list and the code outlive the calls.
        let (is_killed, has_exited) = unsafe {
            WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, INFINITE);
            let is_set = |handle: &OwnedHandle| WaitForSingleObject(handle.as_raw_handle(), 0) == 0;
            (
                is_set(killed),
                is_set(process) && GetExitCodeProcess(process.as_raw_handle(), &mut code) != 0,
            )
        };
        let is_news = has_exited && !std::mem::replace(&mut self.has_exited, true);
        let exit = match signal.load(Ordering::SeqCst) {
            0 => Exit::Code(code.cast_signed()),
            signal => Exit::Signal(signal),
        };
        (is_news.then_some(exit), is_killed)
    }
}
