//! The platforms that have an npm package, and how the binary is built for each.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{cargo, read};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Platform {
    /// As Node names it.
    pub(crate) os: &'static str,
    pub(crate) cpu: &'static str,
    pub(crate) triple: &'static str,
}

pub(crate) const APPLE_SILICON: Platform =
    Platform { os: "darwin", cpu: "arm64", triple: "aarch64-apple-darwin" };

pub(crate) const WINDOWS: Platform =
    Platform { os: "win32", cpu: "x64", triple: "x86_64-pc-windows-msvc" };

pub(crate) const ALL: [Platform; 5] = [
    Platform { os: "linux", cpu: "x64", triple: "x86_64-unknown-linux-gnu" },
    Platform { os: "linux", cpu: "arm64", triple: "aarch64-unknown-linux-gnu" },
    Platform { os: "darwin", cpu: "x64", triple: "x86_64-apple-darwin" },
    APPLE_SILICON,
    WINDOWS,
];

impl Platform {
    pub(crate) fn here() -> Result<Self> {
        use std::env::consts::{ARCH, OS};
        let system = match OS {
            "macos" => "darwin",
            "windows" => "win32",
            other => other,
        };
        let found = ALL
            .into_iter()
            .find(|platform| platform.os == system && platform.triple.starts_with(ARCH));
        found.with_context(|| format!("there is no npm package for {OS} on {ARCH}"))
    }

    pub(crate) fn package(self) -> String {
        format!("pi-harness-{}-{}", self.os, self.cpu)
    }

    pub(crate) fn binary(self) -> &'static str {
        if self == WINDOWS { "pi-harness.exe" } else { "pi-harness" }
    }

    /// Builds a release. But for macOS it is static, so it asks nothing of the user's C library.
    pub(crate) fn build(self) -> Result<PathBuf> {
        let mut build = cargo(&["build", "--locked", "--release", "--target", self.triple]);
        if self.os != "darwin" {
            let flags = std::env::var("RUSTFLAGS").unwrap_or_default();
            build.env("RUSTFLAGS", format!("{flags} -Ctarget-feature=+crt-static"));
        }
        executable_of(build.args(["--package", "harness-cli"]))
    }
}

/// Runs a build, and gives the path of `pi-harness`.
pub(crate) fn executable_of(build: &mut Command) -> Result<PathBuf> {
    let messages = read(build.args(["--message-format=json-render-diagnostics"]))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut messages = messages.filter(|message| {
        message["target"]["name"] == "pi-harness" && message["profile"]["test"] == false
    });
    messages
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("Cargo built no executable")
}
