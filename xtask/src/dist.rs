//! The npm packages: `pi-harness`, with the launcher and the client, and one with each platform's binary.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use harness_process::Scratch;
use harness_process::internal::write_file;
use serde_json::{Value, json};

use crate::lint::npm_tools;
use crate::platform::{self, Platform};
use crate::shell::{self, command, read, root};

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
    let platform = Platform::here()?;
    let binary = options.binary.map_or_else(|| platform.build(), Ok)?;
    let tarballs =
        tarballs(platform, &binary, &options.out.unwrap_or_else(|| root().join("target/dist")))?;
    let project = Scratch::new()?;
    install(&tarballs, project.path())?;
    let printed = read(
        command("npx", &["--offline", "pi-harness", "--version"]).current_dir(project.path()),
    )?;
    ensure!(printed.trim() == format!("pi-harness {VERSION}"), "the packed binary is {printed:?}");
    println!("npm install -D {} {}", tarballs[0].display(), tarballs[1].display());
    Ok(())
}

/// Packs `pi-harness`, and the package that holds `binary`.
pub(crate) fn tarballs(platform: Platform, binary: &Path, out: &Path) -> Result<[PathBuf; 2]> {
    let out = std::path::absolute(out)?;
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let folders = [Scratch::new()?, Scratch::new()?];
    fill_main(folders[0].path())?;
    fill_native(folders[1].path(), platform, binary)?;
    Ok([pack(folders[0].path(), &out)?, pack(folders[1].path(), &out)?])
}

/// Installs the tarballs in an empty project, with no registry.
pub(crate) fn install(tarballs: &[PathBuf], project: &Path) -> Result<()> {
    write_file(&project.join("package.json"), r#"{ "type": "module" }"#)?;
    let install = ["install", "-D", "--offline", "--no-audit", "--no-fund"];
    read(command("npm", &install).args(tarballs).current_dir(project)).map(drop)
}

fn manifest() -> Result<Value> {
    let manifest: Value = serde_json::from_slice(&fs::read(root().join("npm/package.json"))?)?;
    ensure!(
        manifest["version"] == VERSION,
        "npm/package.json must have the crates' version, {VERSION}"
    );
    Ok(manifest)
}

/// npm's trusted publishing takes only a package that names the repository whose workflow publishes it.
fn repository(variable: impl Fn(&str) -> Option<String>) -> Option<Value> {
    let (server, name) = (variable("GITHUB_SERVER_URL")?, variable("GITHUB_REPOSITORY")?);
    Some(json!({ "type": "git", "url": format!("git+{server}/{name}.git") }))
}

fn write_manifest(folder: &Path, mut manifest: Value) -> Result<()> {
    if let Some(repository) = repository(|name| std::env::var(name).ok()) {
        manifest["repository"] = repository;
    }
    Ok(write_file(&folder.join("package.json"), format!("{manifest:#}\n"))?)
}

fn fill_main(folder: &Path) -> Result<()> {
    let mut manifest = manifest()?;
    manifest["optionalDependencies"] =
        platform::ALL.iter().map(|platform| (platform.package(), VERSION)).collect();
    write_manifest(folder, manifest)?;
    for name in ["launcher.mjs", "README.md"] {
        copy(&root().join("npm").join(name), &folder.join(name))?;
    }
    let compile = ["--project", "npm/tsconfig.json", "--outDir"];
    shell::run(command(npm_tools()?.join(".bin/tsc"), &compile).arg(folder.join("lib")))
}

fn fill_native(
    folder: &Path,
    platform @ Platform { os, cpu, .. }: Platform,
    binary: &Path,
) -> Result<()> {
    let description = format!("The pi-harness binary for {os} on {cpu}");
    let readme = format!(
        "# {}\n\n{description}. Install `pi-harness`, which brings this package where it is needed.\n",
        platform.package()
    );
    let manifest = json!({
        "name": platform.package(),
        "version": VERSION,
        "description": description,
        "license": manifest()?["license"],
        "os": [os],
        "cpu": [cpu],
        "files": [platform.binary()],
        "preferUnplugged": true,
    });
    write_manifest(folder, manifest)?;
    write_file(&folder.join("README.md"), readme)?;
    copy(binary, &folder.join(platform.binary()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

fn pack(folder: &Path, out: &Path) -> Result<PathBuf> {
    copy(&root().join("LICENSE"), &folder.join("LICENSE"))?;
    let options = ["pack", "--offline", "--loglevel=error", "--pack-destination"];
    Ok(out.join(read(command("npm", &options).arg(out).current_dir(folder))?.trim()))
}

#[test]
fn the_repository_is_that_of_the_workflow_and_there_is_none_elsewhere() {
    let in_workflow = |name: &str| {
        Some(if name == "GITHUB_REPOSITORY" { "owner/name" } else { "https://git.example" }.into())
    };
    assert_eq!(repository(in_workflow).unwrap()["url"], "git+https://git.example/owner/name.git");
    assert_eq!(repository(|_| None), None);
}
