// What the program behind stand-ins needs and std lacks. `harness-mockpi` includes this file in it.

use std::ffi::c_int;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

unsafe extern "C" {
    fn signal(signal: c_int, handler: usize) -> usize;
    safe fn raise(signal: c_int) -> c_int;
}

pub(crate) fn die_by(number: c_int) {
    const DEFAULT: usize = 0;
    // SAFETY: the default action is valid for any signal. The caller may have had it ignored.
    unsafe { signal(number, DEFAULT) };
    raise(number);
}

/// The content of the file `name`, which is beside `bin`. It follows links one at a time, since the caller may have made its own link to `bin/NAME`.
pub(crate) fn read_beside_bin(name: &str) -> io::Result<String> {
    let mut path = executed_path()?;
    loop {
        let target = fs::read_link(&path)
            .map_err(|_| io::Error::other("a stand-in must be run through its link in `bin`"))?;
        path.pop();
        if let Ok(text) = fs::read_to_string(path.join("..").join(name)) {
            return Ok(text);
        }
        path.push(target);
    }
}

pub(crate) fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// The path that this program was started by, with no link resolved. A caller can set `argv[0]`
/// to anything, and a search of `PATH` leaves only the name there.
#[cfg(target_os = "linux")]
fn executed_path() -> io::Result<PathBuf> {
    use std::ffi::{CStr, OsStr, c_char, c_ulong};
    use std::os::unix::ffi::OsStrExt;

    const AT_EXECFN: c_ulong = 31;
    unsafe extern "C" {
        safe fn getauxval(kind: c_ulong) -> c_ulong;
    }
    let path = getauxval(AT_EXECFN) as *const c_char;
    if path.is_null() {
        return Err(io::ErrorKind::NotFound.into());
    }
    // SAFETY: the kernel puts a NUL-terminated string there for the life of the process.
    Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()).into())
}

/// The path that this program was started by. macOS resolves no link in it.
#[cfg(not(target_os = "linux"))]
fn executed_path() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// Waits up to a second for the caller to read all output so far, and says whether it did.
#[cfg(target_os = "linux")]
pub(crate) fn wait_until_read() -> bool {
    use std::ffi::c_ulong;

    /// `FIONREAD` counts what a pipe holds, and `TIOCOUTQ` what a socket does.
    const REQUESTS: [c_ulong; 2] = [0x541B, 0x5411];
    unsafe extern "C" {
        fn ioctl(descriptor: c_int, request: c_ulong, ...) -> c_int;
    }
    let holds_bytes = |request| {
        let mut bytes: c_int = 0;
        // SAFETY: both requests write one int.
        unsafe { ioctl(1, request, &raw mut bytes) == 0 && bytes > 0 }
    };
    (0..1000).any(|_| {
        sleep(Duration::from_millis(1));
        !REQUESTS.into_iter().any(holds_bytes)
    })
}

/// Gives the caller time to read the output so far.
#[cfg(not(target_os = "linux"))]
pub(crate) fn wait_until_read() -> bool {
    sleep(Duration::from_millis(20));
    true
}
