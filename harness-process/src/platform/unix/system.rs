//! The system calls that std lacks. The embedded programs include this file, so it uses std alone.

#![allow(unsafe_code, dead_code, reason = "each program that includes it needs a part")]

use std::ffi::{c_int, c_ulong};
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub(crate) const SIGHUP: c_int = 1;
pub(crate) const SIGINT: c_int = 2;
pub(crate) const SIGKILL: c_int = 9;
pub(crate) const SIGTERM: c_int = 15;
pub(crate) const SIGSTOP: c_int = if cfg!(target_os = "linux") { 19 } else { 17 };
const TIOCSCTTY: c_ulong = if cfg!(target_os = "linux") { 0x540E } else { 0x2000_7461 };
const WNOHANG: c_int = 1;

mod c {
    use std::ffi::{c_int, c_ulong};

    unsafe extern "C" {
        pub(super) fn close(descriptor: c_int) -> c_int;
        pub(super) fn fork() -> c_int;
        pub(super) fn ioctl(descriptor: c_int, request: c_ulong, ...) -> c_int;
        pub(super) fn kill(pid: c_int, signal: c_int) -> c_int;
        #[cfg(target_os = "linux")]
        pub(super) fn prctl(option: c_int, ...) -> c_int;
        pub(super) fn setsid() -> c_int;
        pub(super) fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
        pub(super) fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
    }
}

/// Takes over the socket that this process was started with on `descriptor`. The result closes on exec.
pub(crate) fn inherited_socket(descriptor: c_int) -> io::Result<UnixStream> {
    // SAFETY: the caller names a descriptor that nothing else in this process owns.
    unsafe { UnixStream::from_raw_fd(descriptor) }.try_clone()
}

/// Closes a descriptor that no Rust value owns.
pub(crate) fn close(descriptor: c_int) {
    // SAFETY: `close` takes no pointers.
    unsafe { c::close(descriptor) };
}

/// Gives the child's id in the parent, and `None` in the child. Call it before any thread is started.
pub(crate) fn fork() -> io::Result<Option<c_int>> {
    // SAFETY: with one thread, no lock is held in the copy.
    match unsafe { c::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Some(pid).filter(|pid| *pid != 0)),
    }
}

/// Signals a process, or a group if `pid` is negative.
pub(crate) fn send_signal(pid: c_int, signal: c_int) {
    // SAFETY: `kill` takes no pointers.
    unsafe { c::kill(pid, signal) };
}

/// Has `handler` called for a signal. It may only do what is safe in a signal handler.
pub(crate) fn handle_signal(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: the handler has the type that `signal` expects.
    unsafe { c::signal(signal, handler) };
}

/// Makes this process the parent of every orphan below it, where the system can.
pub(crate) fn adopt_orphans() {
    // SAFETY: this option takes no pointers.
    #[cfg(target_os = "linux")]
    unsafe {
        c::prctl(36 /* PR_SET_CHILD_SUBREAPER */, 1 as c_ulong)
    };
}

/// Starts `command` in a session of its own, whose terminal is its standard input if it has one.
pub(crate) fn in_own_session(command: &mut Command, on_terminal: bool) -> &mut Command {
    // SAFETY: these calls take no pointers, and are safe between a fork and an exec.
    unsafe {
        command.pre_exec(move || {
            if c::setsid() == -1 || on_terminal && c::ioctl(0, TIOCSCTTY, 0) == -1 {
                return Err(io::Error::last_os_error());
            }
            Ok(())
        })
    }
}

/// Has `command` killed when this thread ends, where the system can.
pub(crate) fn die_with_parent(_command: &mut Command) {
    // SAFETY: this option takes no pointers, and is safe between a fork and an exec.
    #[cfg(target_os = "linux")]
    unsafe {
        _command.pre_exec(|| {
            c::prctl(1 /* PR_SET_PDEATHSIG */, SIGKILL as c_ulong);
            Ok(())
        })
    };
}

/// Waits for the child `pid`, or for any if it is -1, and gives its id and its wait status.
pub(crate) fn wait_for(pid: c_int) -> Option<(c_int, c_int)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        match unsafe { c::waitpid(pid, &mut status, 0) } {
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            -1 => return None,
            pid => return Some((pid, status)),
        }
    }
}

/// Reaps the children that have ended.
pub(crate) fn reap() {
    // SAFETY: the status outlives the call.
    while unsafe { c::waitpid(-1, &mut 0, WNOHANG) } > 0 {}
}
