//! Everything that a driver needs in order to start Pi.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use harness_core::Mode;
use harness_process::{Cache, Launch, SetupError, Toolchain};

use crate::builder::FlagValue;

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../js/", $name)))),*] };
}

const BRIDGE: &[(&str, &str)] = embed![
    "bridge.mjs",
    "channel.mjs",
    "handle.mjs",
    "inventory.mjs",
    "launch.mjs",
    "run.mjs",
    "sources.mjs",
    "terminal.mjs",
    "tools.mjs",
    "ui.mjs"
];

pub(crate) fn bridge_folder(cache: &Cache) -> Result<PathBuf, SetupError> {
    // Hashing the files for every test would take milliseconds in a debug build.
    static WRITTEN: OnceLock<PathBuf> = OnceLock::new();
    match WRITTEN.get().filter(|folder| folder.starts_with(cache.root()) && folder.exists()) {
        Some(folder) => Ok(folder.clone()),
        None => cache.files("bridge", BRIDGE).inspect(|folder| drop(WRITTEN.set(folder.clone()))),
    }
}

/// How Pi is to be started.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The mode.
    pub mode: Mode,
    /// Node and Pi.
    pub toolchain: Toolchain,
    /// The working directory.
    pub cwd: PathBuf,
    /// Pi's whole environment.
    pub environment: BTreeMap<OsString, OsString>,
    /// The folder of the bridge's JavaScript.
    pub bridge: PathBuf,
    /// The terminal's columns and rows.
    pub terminal: (u16, u16),
    /// Whether the test must have a process to itself.
    pub own_process: bool,
    /// Whether the bridge reports the source files that are loaded.
    pub track_sources: bool,
    pub(crate) args: Vec<String>,
    pub(crate) entry_script: PathBuf,
    pub(crate) answer_dialogs: bool,
    pub(crate) scripted: bool,
    pub(crate) flags: BTreeMap<String, FlagValue>,
    /// The extensions and skills that the test named.
    pub(crate) given: Vec<PathBuf>,
}

impl Plan {
    /// The launch of Pi's command line behind the bridge. [`Link::open`](crate::Link::open) sends the arguments.
    pub fn cli(&self) -> Launch {
        let toolchain = &self.toolchain;
        Launch::new(&toolchain.node().path)
            .args([self.bridge.join("launch.mjs"), toolchain.pi().sdk(), toolchain.pi().cli()])
            .envs(&self.environment)
            .cwd(&self.cwd)
            .with_bridge()
    }
}
