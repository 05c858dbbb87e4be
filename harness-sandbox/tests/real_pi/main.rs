//! Tests that run npm and Pi. None needs a registry.
#![allow(clippy::unwrap_used)]

mod check;
mod install;
mod lone_faults;
mod verify;

use std::path::{Path, PathBuf};

use harness_process::internal::write_file;
use harness_sandbox::{Value, json};
use tempfile::TempDir;

/// One of the folders in `tests/packages`.
fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/packages").join(name)
}

/// A package called `@test/made`, with these further fields in its `package.json` and these files.
fn package(mut manifest: Value, files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("a package ").tempdir().unwrap();
    (manifest["name"], manifest["version"]) = (json!("@test/made"), json!("1.2.3"));
    write_file(&folder.path().join("package.json"), manifest.to_string()).unwrap();
    files.iter().for_each(|(path, text)| write_file(&folder.path().join(path), text).unwrap());
    folder
}
