//! How programs are found, and the variables that they need.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub(crate) const PATH_SEPARATOR: &str = ";";
pub(crate) const USUAL_PATH: &str = r"C:\Windows\System32";
/// The user's variables that no program can do without. Pi looks for Git's `bash` in the program folders.
pub(crate) const SYSTEM_VARIABLES: [&str; 10] = [
    "ComSpec",
    "OS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "SystemDrive",
    "SystemRoot",
    "windir",
];
/// The variables that name the home or a folder in it, each with its path from there.
pub(crate) const HOME_VARIABLES: [(&str, &str); 4] = [
    ("HOME", ""),
    ("USERPROFILE", ""),
    ("APPDATA", "AppData/Roaming"),
    ("LOCALAPPDATA", "AppData/Local"),
];
pub(crate) const TEMPORARY_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];
/// Node aborts if it exits while the parser of its `fetch` is being optimised in the background.
pub(crate) const NODE_FLAGS: [&str; 1] = ["--liftoff-only"];
/// A shell that is there, and is not the one that Pi would choose.
pub const OTHER_SHELL: &str = "C:/Windows/System32/cmd.exe";

/// Those of `PATHEXT` that can be started, in its order.
const ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// Whether two names are those of one variable.
pub fn is_same_variable(one: impl AsRef<OsStr>, other: impl AsRef<OsStr>) -> bool {
    one.as_ref().eq_ignore_ascii_case(other)
}

/// The file that runs when `path` is given as a command. Beside `npm.cmd` lies `npm`, which is for Git's `bash`.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    let has_ending =
        path.extension().is_some_and(|own| ENDINGS.iter().any(|one| own.eq_ignore_ascii_case(one)));
    let longer = ENDINGS.map(|ending| path.with_added_extension(ending));
    has_ending.then_some(path).into_iter().chain(longer).find(|path| path.is_file())
}

/// Gives a program a second name. Its path starts from the folder of that name.
pub(crate) fn link_program(program: &Path, name: &Path) -> io::Result<()> {
    fs::hard_link(name.with_file_name("").join(program), name)
}

/// Makes `folder` hold the command `pi`.
pub(crate) fn install_commands(folder: &Path, node: &Path, cli: &Path) -> io::Result<()> {
    // `cmd` reads a script in the console's code page, so the script itself names no path.
    let path = serde_json::to_string(cli)?;
    let entry = format!("import(require('node:url').pathToFileURL(process.argv[1] = {path}));\n");
    fs::write(folder.join("pi-entry.cjs"), entry)?;
    let node = node.file_name().unwrap_or_default().to_string_lossy();
    write_shims(&folder.join("pi"), &format!("\"{node}\" "), "pi-entry.cjs")
}

/// What `PATH` needs for `node` and `pi` to be those that were installed in `folder`.
pub(crate) fn command_folders(folder: &Path, node: &Path) -> Vec<PathBuf> {
    [folder].into_iter().chain(node.parent()).map(Path::to_owned).collect()
}

/// Puts `helper` in `bin` as the command `name`, and gives its path. Only a shell finds a script.
pub fn install_stand_in(
    helper: &Path,
    bin: &Path,
    name: &str,
    is_script: bool,
) -> io::Result<PathBuf> {
    let command = bin.join(name);
    if !is_script {
        let program = command.with_added_extension("exe");
        return fs::copy(helper, &program).map(|_| program);
    }
    fs::copy(helper, bin.with_file_name("stand-in.exe"))?;
    write_shims(&command, "", "../stand-in.exe").map(|()| command.with_added_extension("cmd"))
}

/// The two scripts that npm would install for a command: one for `cmd`, and one for Git's `bash`.
fn write_shims(command: &Path, runner: &str, file: &str) -> io::Result<()> {
    let native = file.replace('/', "\\");
    fs::write(command.with_added_extension("cmd"), format!("@{runner}\"%~dp0{native}\" %*\r\n"))?;
    fs::write(command, format!("#!/bin/sh\nexec {runner}\"$(dirname \"$0\")/{file}\" \"$@\"\n"))
}

/// The `bash` that Pi's tool of that name would run, where a machine may lack one.
pub fn optional_bash(path: Option<OsString>) -> Option<Option<PathBuf>> {
    let programs = ["ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(env::var_os);
    let of_git = programs.map(|folder| Path::new(&folder).join(r"Git\bin"));
    let path = path.unwrap_or_default();
    Some(
        of_git
            .chain(env::split_paths(&path))
            .map(|folder| folder.join("bash.exe"))
            .find(|bash| bash.is_file()),
    )
}
