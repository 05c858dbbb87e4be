//! Runs one program, and kills all that it started once the test has gone.
//!
//! Killing a process group is not enough, since Pi's `bash` tool detaches. As a subreaper this
//! process inherits every orphan, and the socket on descriptor 5 closes however the test ends.
//!
//! Usage: `supervisor pipes|terminal PROGRAM [ARG…]`. It reports `started PID`, `failed REASON` and
//! `exited WAIT_STATUS` on the socket, and takes one signal number a line from it.

#![allow(unsafe_code, reason = "built from std alone, which has none of these calls")]

#[path = "../src/platform/tree.rs"]
mod tree;

use std::ffi::{c_int, c_ulong};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, exit};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

const CONTROL: c_int = 5;
const SIGHUP: c_int = 1;
const SIGINT: c_int = 2;
const SIGKILL: c_int = 9;
const SIGTERM: c_int = 15;
const TIOCSCTTY: c_ulong = if cfg!(target_os = "linux") { 0x540E } else { 0x2000_7461 };
/// A process that is stuck in the kernel must not hold the test up for ever.
const PATIENCE: Duration = Duration::from_secs(5);

/// Set once the program has been reaped, after which its id may belong to a stranger.
static REAPED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn close(descriptor: c_int) -> c_int;
    fn ioctl(descriptor: c_int, request: c_ulong, ...) -> c_int;
    fn kill(pid: c_int, signal: c_int) -> c_int;
    #[cfg(target_os = "linux")]
    fn prctl(option: c_int, ...) -> c_int;
    fn setsid() -> c_int;
    fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn waitpid(pid: c_int, status: *mut c_int, options: c_int) -> c_int;
}

/// A handler, unlike `SIG_IGN`, is not passed on to the program.
extern "C" fn outlive(_signal: c_int) {}

fn main() -> io::Result<()> {
    // SAFETY: the library hands the socket over on this descriptor. The copy closes on exec.
    let mut control = unsafe { UnixStream::from_raw_fd(CONTROL) }.try_clone()?;
    let program = match start() {
        Ok(pid) => pid,
        Err(error) => return writeln!(control, "failed {error}"),
    };
    // If the test has gone already, the reader below sees it.
    let _ = writeln!(control, "started {program}");
    let commands = BufReader::new(control.try_clone()?);
    let obeying = thread::spawn(move || obey(commands, program));
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        match unsafe { waitpid(-1, &mut status, 0) } {
            pid if pid == program => {
                REAPED.store(true, Ordering::SeqCst);
                let _ = writeln!(control, "exited {status}");
            }
            -1 if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted => break,
            _ => {}
        }
    }
    let _ = obeying.join();
    Ok(())
}

fn start() -> io::Result<c_int> {
    let mut args = env::args_os().skip(1);
    let on_terminal = args.next().is_some_and(|mode| mode == "terminal");
    let mut command = Command::new(args.next().ok_or(io::ErrorKind::InvalidInput)?);
    // SAFETY: these calls take no pointers, and those after the fork are async-signal-safe.
    unsafe {
        #[cfg(target_os = "linux")]
        prctl(36 /* PR_SET_CHILD_SUBREAPER */, 1 as c_ulong);
        for number in [SIGHUP, SIGINT, SIGTERM] {
            signal(number, outlive);
        }
        command.args(args).pre_exec(move || {
            if setsid() == -1 || on_terminal && ioctl(0, TIOCSCTTY, 0) == -1 {
                return Err(io::Error::last_os_error());
            }
            Ok(())
        });
        let pid = command.spawn()?.id();
        // The program's pipes must end when the program closes them.
        for descriptor in 0..CONTROL {
            close(descriptor);
        }
        Ok(pid as c_int)
    }
}

fn obey(commands: impl BufRead, program: c_int) -> ! {
    let send = |pid, signal| {
        // SAFETY: `kill` takes no pointers.
        unsafe { kill(pid, signal) }
    };
    for number in commands.lines().map_while(Result::ok).filter_map(|line| line.parse().ok()) {
        if !REAPED.load(Ordering::SeqCst) {
            send(program, number);
        }
    }
    let started = Instant::now();
    // A descendant may fork while it is being killed, so look again until none is left.
    loop {
        let descendants = tree::descendants(std::process::id());
        // Without a subreaper, the group is the only way to the program's orphans.
        if !cfg!(target_os = "linux") {
            send(-program, SIGKILL);
        }
        if descendants.is_empty() || started.elapsed() > PATIENCE {
            exit(0);
        }
        for pid in descendants {
            send(pid as c_int, SIGKILL);
        }
        thread::sleep(Duration::from_micros(500));
    }
}
