// What the program behind stand-ins needs. `harness-mockpi` includes this file in it.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::AsHandle;

/// A program that is ended from outside has this exit code, whatever the signal was called.
pub(crate) fn die_by(_number: i32) {
    std::process::exit(1);
}

/// The content of the file `name`, which is beside `bin`. This program is a copy in `bin`, or beside it.
pub(crate) fn read_beside_bin(name: &str) -> io::Result<String> {
    let program = std::env::current_exe()?;
    let found = program
        .ancestors()
        .skip(1)
        .take(2)
        .find_map(|folder| fs::read_to_string(folder.join(name)).ok());
    found.ok_or_else(|| io::Error::other("a stand-in must be run from its place in `bin`"))
}

pub(crate) fn unbuffered(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Gives the caller time to read the output so far.
pub(crate) fn wait_until_read() -> bool {
    std::thread::sleep(std::time::Duration::from_millis(20));
    true
}
