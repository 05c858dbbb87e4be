//! Runs the tools that tasks are made of.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use harness_process::find_on_path;
use harness_process::internal::program_at;

/// The workspace's folder.
pub(crate) fn root() -> &'static Path {
    // Cargo does not rebuild a checkout that was moved, so the built-in path may be stale.
    static XTASK: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into()
    });
    XTASK.parent().expect("xtask is inside the workspace")
}

/// A command that runs in the workspace's folder.
pub(crate) fn command(program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
    // On Windows, `npm` and the tools that it installs are `.cmd` files.
    let name = program.as_ref().to_string_lossy();
    let found = if name.contains(std::path::is_separator) {
        program_at((*name).into())
    } else {
        find_on_path(&name)
    };
    let mut command = Command::new(
        found.filter(|_| cfg!(windows)).as_deref().map_or(program.as_ref(), Path::as_os_str),
    );
    command.args(args).current_dir(root());
    // Build scripts watch these, so passing on xtask's own would rebuild what is up to date.
    let own = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(own)) {
        command.env_remove(name);
    }
    command
}

pub(crate) fn cargo(args: &[&str]) -> Command {
    command(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()), args)
}

/// Always for the whole workspace, and compiled by clippy, so that the lint and every suite use one build.
pub(crate) fn cargo_test(args: &[&str]) -> Command {
    let mut command = cargo(&["test", "--locked", "--workspace", "--no-fail-fast"]);
    command.args(args).env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
    command
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> = [program]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    words.join(" ")
}

/// Shows a command, runs it, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let line = describe(command);
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed: {status}");
    Ok(())
}

/// Runs a command for its standard output.
pub(crate) fn read(command: &mut Command) -> Result<String> {
    let line = describe(command);
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start `{line}`"))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    // Cargo's messages for machines would bury those that it has printed for people.
    let shown = if line.contains("--message-format") { "" } else { &stdout };
    ensure!(output.status.success(), "`{line}` failed: {}\n{shown}", output.status);
    Ok(stdout)
}
