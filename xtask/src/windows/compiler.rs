//! Compiles for Windows on Linux.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use harness_process::Cache;
use harness_process::internal::{Conda, write_file};

use crate::shell::{cargo, command, read, run};

pub(super) const TRIPLE: &str = "x86_64-pc-windows-gnu";
const FLAGS: &str = "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// This needs no linker, and a fraction of the time.
    Types,
    Programs,
}

/// Cargo, for Windows.
pub(super) fn cargo_for(goal: Goal, subcommand: &str) -> Result<Command> {
    let library = read(&mut command("rustc", &["--print=target-libdir", "--target", TRIPLE]))?;
    let mut flags = Vec::new();
    if !Path::new(library.trim()).exists() {
        flags.push(format!("--sysroot={}", sysroot(goal)?.display()));
    }
    if goal == Goal::Types {
        flags.push("--cfg=types_only".to_owned());
    }
    let mut cargo = cargo(&[subcommand, "--locked", "--workspace", "--target", TRIPLE]);
    cargo.env(FLAGS, flags.join(" ")).env("RUSTDOCFLAGS", flags.join(" ") + " --deny=warnings");
    Ok(cargo)
}

/// Builds the standard library from conda-forge's copy of its source, for a Rust that has none for Windows.
fn sysroot(goal: Goal) -> Result<PathBuf> {
    let printed = read(&mut command("rustc", &["--version"]))?;
    let version = printed.split(' ').nth(1).context("rustc printed no version")?;
    let folder = Cache::locate()?.root().join(format!("windows-std-{version}"));
    let (subcommand, ending) =
        if goal == Goal::Types { ("check", "rmeta") } else { ("build", "rlib") };
    let (sysroot, source) =
        (folder.join(ending), folder.join("source/lib/rustlib/src/rust/library"));
    let (libraries, done) =
        (sysroot.join(format!("lib/rustlib/{TRIPLE}/lib")), sysroot.join(".complete"));
    if done.exists() {
        return Ok(sysroot);
    }
    if !source.exists() {
        let conda = Conda::find()
            .with_context(|| format!("run `rustup target add {TRIPLE}`, or install micromamba"))?;
        conda.install(
            "Rust's library source",
            &["--no-deps", &format!("rust-src={version}")],
            &folder.join("source"),
        )?;
    }
    let target = folder.join(format!("target-{ending}"));
    let mut build = cargo(&[
        subcommand,
        "--release",
        "--quiet",
        "--target",
        TRIPLE,
        "--features=panic-unwind,backtrace",
    ]);
    build
        .arg("--manifest-path")
        .arg(source.join("sysroot/Cargo.toml"))
        .arg("--target-dir")
        .arg(&target);
    build
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_DEFAULT_LIB_METADATA", "std")
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1");
    run(build.env(FLAGS, "-Zforce-unstable-if-unmarked --cap-lints=allow"))?;
    fs::create_dir_all(&libraries)?;
    for file in fs::read_dir(target.join(TRIPLE).join("release/deps"))? {
        let file = file?;
        if file.path().extension().is_some_and(|own| own == ending) {
            fs::copy(file.path(), libraries.join(file.file_name()))?;
        }
    }
    for name in ["rsbegin", "rsend"].into_iter().filter(|_| goal == Goal::Programs) {
        let mut rustc =
            command("rustc", &["--emit=obj", "--cap-lints=allow", "--target", TRIPLE, "-o"]);
        rustc
            .arg(libraries.join(format!("{name}.o")))
            .arg(source.join(format!("rtstartup/{name}.rs")));
        run(rustc.env("RUSTC_BOOTSTRAP", "1"))?;
    }
    fs::remove_dir_all(target)?;
    write_file(&done, "")?;
    Ok(sysroot)
}
