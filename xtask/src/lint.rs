//! Formatting, lints and type checks, for Rust and JavaScript.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{cargo, command, root, run};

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
    run(&mut cargo(&[
        "clippy",
        "--locked",
        "--workspace",
        "--all-targets",
        "--",
        "--deny=warnings",
    ]))?;
    for program in EMBEDDED_PROGRAMS {
        run(&mut command("rustfmt", &["--check", "--edition=2024", program]))?;
        let options = [
            "--edition=2024",
            "--deny=warnings",
            "--emit=metadata",
            "--out-dir=target/lint",
            program,
        ];
        let platform = root().join("harness-process/src/platform");
        run(command("clippy-driver", &options).env("DEP_HARNESS_PROCESS_PLATFORM", platform))?;
    }
    run(&mut command(
        "rustfmt",
        &["--check", "--edition=2024", "harness-process/src/platform/stand_in.rs"],
    ))?;
    let documented = ["doc", "--locked", "--workspace", "--no-deps", "--lib"];
    run(cargo(&documented).env("RUSTDOCFLAGS", "--deny=warnings"))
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
