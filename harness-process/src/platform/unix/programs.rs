//! How programs are found, and the variables that they need.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

pub(crate) const PATH_SEPARATOR: &str = ":";
pub(crate) const USUAL_PATH: &str = "/usr/bin:/bin";
/// The user's variables that no program can do without.
pub(crate) const SYSTEM_VARIABLES: [&str; 0] = [];
/// The variables that name the home or a folder in it, each with its path from there.
pub(crate) const HOME_VARIABLES: [(&str, &str); 1] = [("HOME", "")];
pub(crate) const TEMPORARY_VARIABLES: [&str; 1] = ["TMPDIR"];
pub(crate) const NODE_FLAGS: [&str; 0] = [];
/// A shell that is there, and is not the one that Pi would choose.
pub const OTHER_SHELL: &str = "/bin/sh";

/// Whether two names are those of one variable.
pub fn is_same_variable(one: impl AsRef<OsStr>, other: impl AsRef<OsStr>) -> bool {
    one.as_ref() == other.as_ref()
}

/// The file that runs when `path` is given as a command.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    let file = path.metadata().ok()?;
    (file.is_file() && file.permissions().mode() & 0o111 != 0).then_some(path)
}

/// Gives a program a second name. Its path starts from the folder of that name.
pub(crate) fn link_program(program: &Path, name: &Path) -> io::Result<()> {
    symlink(program, name)
}

/// Makes `folder` hold the command `pi`.
pub(crate) fn install_commands(folder: &Path, node: &Path, cli: &Path) -> io::Result<()> {
    symlink(node, folder.join("node")).and_then(|()| symlink(cli, folder.join("pi")))
}

/// What `PATH` needs for `node` and `pi` to be those that were installed in `folder`.
pub(crate) fn command_folders(folder: &Path, _node: &Path) -> Vec<PathBuf> {
    vec![folder.to_owned()]
}

/// Puts `helper` in `bin` as the command `name`, and gives its path. Only Windows tells a script from a program.
pub fn install_stand_in(
    helper: &Path,
    bin: &Path,
    name: &str,
    _is_script: bool,
) -> io::Result<PathBuf> {
    symlink(helper, bin.join(name)).map(|()| bin.join(name))
}

/// The `bash` that Pi's tool of that name would run, where a machine may lack one.
pub fn optional_bash(_path: Option<OsString>) -> Option<Option<PathBuf>> {
    None
}
