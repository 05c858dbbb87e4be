//! Formatting, lints and type checks, for Rust and JavaScript.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::shell::{cargo, cargo_test, command, root, run};

/// Programs that build scripts compile, which Cargo does not know as targets.
const EMBEDDED_PROGRAMS: [&str; 2] =
    ["harness-process/supervisor/main.rs", "harness-mockpi/helper/main.rs"];

pub(crate) fn all() -> Result<()> {
    javascript()?;
    rust()
}

pub(crate) fn rust() -> Result<()> {
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    // A macro declares these modules, so `cargo fmt` does not find them.
    let rules = fs::read_dir(root().join("harness-check/src/rules"))?.flatten();
    run(command("rustfmt", &["--check", "--edition=2024"]).args(rules.map(|file| file.path())))?;
    let mut build = cargo_test(&[
        "--no-run",
        "--lib",
        "--bins",
        "--examples",
        "--test=*",
        "--message-format=json",
    ]);
    let messages = String::from_utf8(build.stderr(Stdio::inherit()).output()?.stdout)?;
    refuse_complaints(&messages)?;
    for program in EMBEDDED_PROGRAMS {
        run(&mut command("rustfmt", &["--check", "--edition=2024", program]))?;
        let options = [
            "--edition=2024",
            "--deny=warnings",
            "--emit=metadata",
            "--out-dir=target/lint",
            program,
        ];
        let platform = root().join("harness-process/src/platform/unix");
        run(command("clippy-driver", &options).env("DEP_HARNESS_PROCESS_PLATFORM", platform))?;
    }
    run(&mut command(
        "rustfmt",
        &[
            "--check",
            "--edition=2024",
            "harness-process/src/platform/unix/stand_in.rs",
            "harness-process/src/platform/windows/stand_in.rs",
        ],
    ))
}

/// Fails with each warning and error among Cargo's messages, or if the build did not finish.
fn refuse_complaints(messages: &str) -> Result<()> {
    let messages: Vec<Value> =
        messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let complaints: String =
        messages.iter().filter_map(|one| one["message"]["rendered"].as_str()).collect();
    ensure!(complaints.is_empty(), "clippy or the compiler complains:\n{complaints}");
    ensure!(messages.last().is_some_and(|last| last["success"] == true), "the build failed");
    Ok(())
}

pub(crate) fn javascript() -> Result<()> {
    let tools = npm_tools()?;
    run(&mut command(tools.join(".bin/biome"), &["ci", "--error-on-warnings", "--colors=off"]))?;
    run(&mut command(tools.join(".bin/tsc"), &["--project", "tsconfig.json"]))
}

/// The `node_modules` with our JavaScript tools, installed unless it is up to date.
pub(crate) fn npm_tools() -> Result<PathBuf> {
    npm_install("xtask/js")
}

/// The `node_modules` of a folder of ours that has a lock file.
pub(crate) fn npm_install(folder: &str) -> Result<PathBuf> {
    let modules = root().join(folder).join("node_modules");
    let (lock, installed) =
        (fs::read(root().join(folder).join("package-lock.json"))?, modules.join(".installed-lock"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        // Pi is here for its types alone, so its warning about an old Node does not matter.
        let options = [
            "ci",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
            "--prefix",
            folder,
        ];
        run(&mut command("npm", &options))?;
        fs::write(installed, lock)?;
    }
    Ok(modules)
}

#[test]
fn a_warning_fails_the_lint_and_so_does_a_build_that_stops() {
    let finished = r#"{"reason":"build-finished","success":true}"#;
    refuse_complaints(finished).unwrap();
    let warned = format!("{}\n{finished}", r#"{"message":{"rendered":"warning: unused"}}"#);
    assert!(refuse_complaints(&warned).unwrap_err().to_string().ends_with("warning: unused"));
    assert_eq!(refuse_complaints("").unwrap_err().to_string(), "the build failed");
}
