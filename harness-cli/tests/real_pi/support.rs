//! Runs the binary as a user would, in a folder of the test's own.

use std::path::{Path, PathBuf};
use std::process::Command;

use harness_core::internal::slashed;
use harness_process::internal::write_file;
use harness_process::{Selection, Toolchain};
use serde_json::Value;
use tempfile::TempDir;

/// The Node and Pi that the binary will use. It is installed by the time this returns.
pub(crate) fn toolchain() -> Toolchain {
    tokio::runtime::Runtime::new().unwrap().block_on(Toolchain::resolve(&Selection::new())).unwrap()
}

/// A path in the repository.
pub(crate) fn repository(path: &str) -> PathBuf {
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)).unwrap()
}

/// The README, and every page of the manual.
pub(crate) fn manual_pages() -> Vec<PathBuf> {
    let files =
        |folder: PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let parts = files(repository("docs")).filter(|path| path.is_dir());
    parts.flat_map(files).chain([repository("README.md")]).collect()
}

/// A path among the scenarios whose verdicts are known.
#[allow(dead_code, reason = "the tests with no Pi share this file")]
pub(crate) fn cases(folder: &str) -> String {
    repository("harness-cli/tests/cases").join(folder).display().to_string()
}

/// A temporary folder to run the binary in.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        toolchain();
        Self::without_pi()
    }

    pub(crate) fn without_pi() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        std::path::absolute(self.0.path().join(path)).unwrap()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        write_file(&self.path(path), content).unwrap();
        self
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    /// The binary, ready to start here, outside CI and without colour.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pi-harness"));
        command.args(args).current_dir(self.0.path()).env_remove("CI").env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }
}

/// What a run of the binary left.
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n{}\n{}",
            harness_core::internal::head(&self.stdout, 6000),
            self.stderr
        );
        self
    }

    /// Asserts that `text` is on one of the two streams, where a path may have Windows' backslashes.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(
            [&self.stdout, &self.stderr]
                .iter()
                .any(|printed| printed.contains(text) || slashed(printed).contains(text)),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}
