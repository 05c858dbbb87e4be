//! The npm packages: a launcher, and this platform's binary.
//!
//! The launcher does not depend on the binary's package. Until that is published, npm would look its
//! name up in the registry, and install whatever a stranger had put there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::shell::{cargo, command, read, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this binary instead of a new release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Where the tarballs go [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let (os, cpu) = platform()?;
    let binary = options.binary.map_or_else(build, Ok)?;
    let out = std::path::absolute(options.out.unwrap_or_else(|| root().join("target/dist")))?;
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let launcher = json!({
        "name": "pi-harness",
        "description": "Tests Pi extensions on the real Pi, with a scripted model and no API key",
        "bin": { "pi-harness": "launcher.mjs" },
        "engines": { "node": ">=20" },
    });
    let native = json!({
        "name": format!("pi-harness-{os}-{cpu}"),
        "description": format!("The pi-harness binary for {os} on {cpu}"),
        "os": [os],
        "cpu": [cpu],
        "preferUnplugged": true,
    });
    let tarballs = [
        pack(launcher, &root().join("npm/launcher.mjs"), "launcher.mjs", &out)?,
        pack(native, &binary, "pi-harness", &out)?,
    ];
    try_out(&tarballs)?;
    println!("npm install -D {} {}", tarballs[0].display(), tarballs[1].display());
    Ok(())
}

/// As Node names them.
fn platform() -> Result<(&'static str, &'static str)> {
    Ok(match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => ("linux", "x64"),
        ("linux", "aarch64") => ("linux", "arm64"),
        ("macos", "x86_64") => ("darwin", "x64"),
        ("macos", "aarch64") => ("darwin", "arm64"),
        (os, cpu) => bail!("there is no npm package for {os} on {cpu}"),
    })
}

fn build() -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let messages =
        read(&mut cargo(&["build", "--locked", "--release", "-p", "harness-cli", format]))?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let binary = messages.find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.context("Cargo built no executable")
}

/// Packs `file` under `name`, and gives the tarball.
fn pack(mut manifest: Value, file: &Path, name: &str, out: &Path) -> Result<PathBuf> {
    let folder = harness_process::Scratch::new()?;
    let folder = folder.path();
    (manifest["version"], manifest["license"]) = (VERSION.into(), env!("CARGO_PKG_LICENSE").into());
    manifest["files"] = json!([name]);
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    for (from, to) in [(file, name), (&root().join("LICENSE"), "LICENSE")] {
        fs::copy(from, folder.join(to))
            .with_context(|| format!("cannot copy {}", from.display()))?;
    }
    let options = ["pack", "--offline", "--loglevel=error", "--pack-destination"];
    let packed = read(command("npm", &options).arg(out).current_dir(folder))?;
    Ok(out.join(packed.trim()))
}

/// Installs the tarballs in an empty project, with no registry, and starts the binary through npx.
fn try_out(tarballs: &[PathBuf]) -> Result<()> {
    let project = harness_process::Scratch::new()?;
    fs::write(project.path().join("package.json"), "{}")?;
    let install = ["install", "-D", "--offline", "--no-audit", "--no-fund"];
    read(command("npm", &install).args(tarballs).current_dir(project.path()))?;
    let start = ["--offline", "pi-harness", "--version"];
    let printed = read(command("npx", &start).current_dir(project.path()))?;
    ensure!(printed.trim() == format!("pi-harness {VERSION}"), "the packed binary is {printed:?}");
    Ok(())
}
