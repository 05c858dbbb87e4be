//! Runs one program, and kills all that it started once the test has gone.
//!
//! Killing a process group is not enough, since Pi's `bash` tool detaches. The socket on descriptor 5
//! closes however the test ends. This is two processes, a guard and its child the keeper, so that
//! either cleans up when the other is killed.
//!
//! Usage: `supervisor linux|portable pipes|terminal PROGRAM [ARG…]`. It reports `started PID KEEPER`,
//! `failed REASON` and `exited WAIT_STATUS` on the socket, and takes one signal number a line from it.

#[path = "../src/platform/unix/system.rs"]
mod system;
#[path = "../src/platform/unix/tree.rs"]
mod tree;

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{self, Command, exit};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use system::{SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, send_signal};
use tree::Tree;

const CONTROL: c_int = 5;
/// A process that is stuck in the kernel must not hold the test up for ever.
const PATIENCE: Duration = Duration::from_secs(5);

/// Set once the program has been reaped, after which its id may belong to a stranger.
static REAPED: AtomicBool = AtomicBool::new(false);

/// A handler, unlike `SIG_IGN`, is not passed on to the program.
extern "C" fn outlive(_signal: c_int) {}

fn main() -> io::Result<()> {
    let tree = if env::args_os().nth(1).is_some_and(|tree| tree == "linux") {
        Tree::Linux
    } else {
        Tree::Portable
    };
    close_strays();
    let mut control = system::inherited_socket(CONTROL)?;
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        system::handle_signal(signal, outlive);
    }
    let (to_keeper, to_guard) = UnixStream::pair()?;
    if tree == Tree::Linux {
        system::adopt_orphans();
    }
    match system::fork() {
        Ok(Some(keeper)) => {
            drop((control, to_guard));
            guard(tree, keeper, to_keeper)
        }
        Ok(None) => {
            drop(to_keeper);
            keep(tree, control, to_guard)
        }
        Err(error) => writeln!(control, "failed {error}"),
    }
}

/// Where descriptors are not opened as close-on-exec in one step, another thread's may have come along.
fn close_strays() {
    let listed = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> =
        listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    open.into_iter().filter(|descriptor| *descriptor > CONTROL).for_each(system::close);
}

/// The program's pipes must end when the program closes them. The files keep their numbers taken.
fn release_streams() -> Vec<File> {
    (0..CONTROL).for_each(system::close);
    (0..CONTROL).filter_map(|_| File::open("/dev/null").ok()).collect()
}

fn guard(tree: Tree, keeper: c_int, mut to_keeper: UnixStream) -> ! {
    let _placeholders = release_streams();
    let mut program = String::new();
    let _ = to_keeper.read_to_string(&mut program);
    if system::wait_for(keeper).is_none_or(|(_, status)| status != 0) {
        kill_all(tree, program.parse().ok(), system::reap);
    }
    exit(0)
}

fn keep(tree: Tree, mut control: UnixStream, mut to_guard: UnixStream) -> io::Result<()> {
    if tree == Tree::Linux {
        system::adopt_orphans();
    }
    let program = match start(tree) {
        Ok(pid) => pid,
        Err(error) => return writeln!(control, "failed {error}"),
    };
    let _placeholders = release_streams();
    // If the test or the guard has gone already, a reader below sees it.
    let _ = write!(to_guard, "{program}");
    let _ = writeln!(control, "started {program} {}", process::id());
    let (commands, own_end) = (BufReader::new(control.try_clone()?), control.try_clone()?);
    let obeying = thread::spawn(move || obey(tree, commands, program));
    thread::spawn(move || {
        let _ = to_guard.read(&mut [0]);
        // The test must not take the kill that follows for the program's own end.
        own_end.shutdown(std::net::Shutdown::Both)
    });
    // Waiting for any child would also reap the `ps` that lists the tree.
    while let Some((pid, status)) = system::wait_for(if tree == Tree::Linux { -1 } else { program })
    {
        if pid == program {
            REAPED.store(true, Ordering::SeqCst);
            let _ = writeln!(control, "exited {status}");
        }
    }
    let _ = obeying.join();
    Ok(())
}

fn start(tree: Tree) -> io::Result<c_int> {
    let mut args = env::args_os().skip(2);
    let on_terminal = args.next().is_some_and(|mode| mode == "terminal");
    let mut command = Command::new(args.next().ok_or(io::ErrorKind::InvalidInput)?);
    // Without a subreaper, the program must live until its children have been found.
    if tree == Tree::Linux {
        system::die_with_parent(&mut command);
    }
    Ok(system::in_own_session(command.args(args), on_terminal).spawn()?.id().cast_signed())
}

fn obey(tree: Tree, commands: impl BufRead, program: c_int) -> ! {
    for number in commands.lines().map_while(Result::ok).filter_map(|line| line.parse().ok()) {
        if !REAPED.load(Ordering::SeqCst) {
            send_signal(program, number);
        }
    }
    kill_all(tree, Some(program), || {});
    exit(0)
}

/// `reap` collects the dead, unless another thread is doing that.
fn kill_all(tree: Tree, program: Option<c_int>, reap: fn()) {
    let deadline = Instant::now() + PATIENCE;
    let frozen =
        program.filter(|_| tree == Tree::Portable).map(|program| freeze(program, deadline));
    // A descendant may fork while it is being killed, so look again until none is left.
    while Instant::now() < deadline {
        let left = match &frozen {
            Some(frozen) => {
                tree.table().iter().map(|row| row.pid).filter(|pid| frozen.contains(pid)).collect()
            }
            None => tree.descendants(process::id()),
        };
        // Without a subreaper, the group is the only way to the program's orphans.
        if let Some(program) = program.filter(|_| frozen.is_some()) {
            send_signal(-program, SIGKILL);
        }
        if left.is_empty() {
            return;
        }
        left.iter().for_each(|pid| send_signal(pid.cast_signed(), SIGKILL));
        thread::sleep(Duration::from_micros(500));
        reap();
    }
}

/// Stops the program and all below it, since killing a parent first would cut its children loose.
fn freeze(program: c_int, deadline: Instant) -> Vec<u32> {
    let mut frozen = Vec::new();
    let mut found =
        Vec::from_iter((!REAPED.load(Ordering::SeqCst)).then_some(program.cast_unsigned()));
    while !found.is_empty() && Instant::now() < deadline {
        found.iter().for_each(|pid| send_signal(pid.cast_signed(), SIGSTOP));
        frozen.append(&mut found);
        found = Tree::Portable.descendants(program.cast_unsigned());
        found.retain(|pid| !frozen.contains(pid));
    }
    frozen
}
