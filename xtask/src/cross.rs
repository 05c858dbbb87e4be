//! Builds the binary for Apple silicon on Linux, with conda-forge's Rust, and Zig as the linker.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use harness_process::Cache;
use harness_process::internal::{Conda, write_executable, write_file};

use crate::dist;
use crate::platform::{APPLE_SILICON, executable_of};
use crate::shell::{command, root};

const TOOLS: [&str; 3] = ["rust=1.96.0", "rust-std-aarch64-apple-darwin=1.96.0", "zig"];

/// The first bytes of a 64-bit Mach-O file for arm64.
const HEADER: [u8; 8] = [0xcf, 0xfa, 0xed, 0xfe, 0x0c, 0, 0, 1];

/// Apple's frameworks that the file watcher uses, and what it takes from each. The linker names any that is missing.
const FRAMEWORKS: [(&str, &str); 2] = [
    (
        "CoreFoundation",
        "CFArrayAppendValue CFArrayCreateMutable CFArrayGetCount CFArrayGetValueAtIndex
         CFArrayInsertValueAtIndex CFRelease CFRetain CFRunLoopAddSource CFRunLoopGetCurrent
         CFRunLoopRunInMode CFRunLoopSourceCreate CFRunLoopSourceInvalidate CFRunLoopSourceSignal
         CFRunLoopStop CFRunLoopWakeUp CFURLCopyAbsoluteURL CFURLCopyFileSystemPath
         CFURLCopyLastPathComponent CFURLCreateCopyAppendingPathComponent
         CFURLCreateCopyDeletingLastPathComponent CFURLCreateFilePathURL
         CFURLCreateFileReferenceURL CFURLCreateFromFileSystemRepresentation
         CFURLResourceIsReachable kCFAllocatorDefault kCFRunLoopDefaultMode kCFTypeArrayCallBacks",
    ),
    (
        "CoreServices",
        "FSEventStreamCreate FSEventStreamGetLatestEventId FSEventStreamInvalidate
         FSEventStreamRelease FSEventStreamScheduleWithRunLoop FSEventStreamStart
         FSEventStreamStop FSEventsGetCurrentEventId",
    ),
];

pub(crate) fn run() -> Result<()> {
    let tools = install_tools()?;
    let target = root().join("target/cross");
    let linker = write_linker(&target)?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths([tools.clone()].into_iter().chain(std::env::split_paths(&path)))?;
    let mut build = command(
        tools.join("cargo"),
        &[
            "build",
            "--locked",
            "--release",
            "--package",
            "harness-cli",
            "--target",
            APPLE_SILICON.triple,
        ],
    );
    build.env("PATH", path).env("RUSTC", tools.join("rustc")).env("CARGO_TARGET_DIR", &target);
    // That Rust would look for conda's own C compiler, which build scripts do not need.
    let host = crate::platform::Platform::here()?.triple.to_uppercase().replace('-', "_");
    build
        .env(format!("CARGO_TARGET_{host}_LINKER"), "cc")
        .env("CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER", linker);
    let binary = executable_of(&mut build)?;
    ensure!(
        std::fs::read(&binary)?.starts_with(&HEADER),
        "{} is not for Apple silicon",
        binary.display()
    );
    let [_, tarball] = dist::tarballs(APPLE_SILICON, &binary, &root().join("target/dist"))?;
    println!("{}\n{}\nThis was built, and not run.", binary.display(), tarball.display());
    Ok(())
}

/// Gives the folder of their programs.
fn install_tools() -> Result<PathBuf> {
    let folder = Cache::locate()?.root().join("cross-tools");
    if !folder.join("bin/zig").exists() {
        let conda = Conda::find().context("this needs micromamba, mamba or conda")?;
        conda.install("Rust and Zig", &TOOLS, &folder)?;
    }
    Ok(folder.join("bin"))
}

/// Zig has macOS's C library without Apple's SDK, but not its frameworks, nor `iconv`, which Rust names and we never call.
fn write_linker(folder: &Path) -> Result<PathBuf> {
    let script = r#"#!/bin/sh
for argument do
  shift
  [ "$argument" = -liconv ] || set -- "$@" "$argument"
done
exec zig cc -target aarch64-macos -F "$(dirname "$0")/frameworks" "$@"
"#;
    for (name, symbols) in FRAMEWORKS {
        write_file(
            &folder.join(format!("frameworks/{name}.framework/{name}.tbd")),
            stub(name, symbols),
        )?;
    }
    let linker = folder.join("zig-cc");
    harness_process::remove_file_if_possible(&linker)?;
    write_executable(&linker, script.as_bytes())?;
    Ok(linker)
}

/// A text stub, which tells a linker what a framework exports and where a Mac has it.
fn stub(framework: &str, symbols: &str) -> String {
    let symbols: Vec<_> = symbols.split_whitespace().map(|symbol| format!("_{symbol}")).collect();
    format!(
        "--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/System/Library/Frameworks/{framework}.framework/Versions/A/{framework}'
exports:
  - targets: [ arm64-macos ]
    symbols: [ {} ]
...
",
        symbols.join(", ")
    )
}
