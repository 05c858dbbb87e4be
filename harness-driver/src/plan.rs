//! Everything that a driver needs in order to start Pi.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use harness_core::Mode;
use harness_process::{Cache, Launch, SetupError, Toolchain};

/// The names and the text of JavaScript files in the calling crate's `js` folder.
#[doc(hidden)]
#[macro_export]
macro_rules! embed_js {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/js/", $name)))),*]
    };
}

const BRIDGE: &[(&str, &str)] = embed_js![
    "bridge.mjs",
    "channel.mjs",
    "debugger.mjs",
    "handle.mjs",
    "index.mjs",
    "inventory.mjs",
    "launch.mjs",
    "output.mjs",
    "pipes.mjs",
    "plain.mjs",
    "plug-ins.mjs",
    "renderers.mjs",
    "run.mjs",
    "session.mjs",
    "socket.mjs",
    "sources.mjs",
    "terminal.mjs",
    "thrown.mjs",
    "tools.mjs",
    "ui.mjs",
    "work.mjs",
    "wrap.mjs",
];

pub(crate) fn bridge_folder(cache: &Cache) -> Result<PathBuf, SetupError> {
    embedded(cache, "bridge", BRIDGE)
}

/// The folder in the cache that holds embedded files.
pub(crate) fn embedded(
    cache: &Cache,
    name: &'static str,
    files: &[(&str, &str)],
) -> Result<PathBuf, SetupError> {
    // Hashing the files for every test would take milliseconds in a debug build.
    static WRITTEN: Mutex<BTreeMap<&str, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
    match written.get(name).filter(|folder| folder.starts_with(cache.root()) && folder.exists()) {
        Some(folder) => Ok(folder.clone()),
        None => {
            cache.files(name, files).inspect(|folder| drop(written.insert(name, folder.clone())))
        }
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
    /// Whether the model is scripted.
    pub(crate) scripted: bool,
    /// The extensions and skills that the test named.
    pub(crate) given: Vec<PathBuf>,
}

impl Plan {
    /// The launch of Pi's command line behind the bridge. `Link::open` sends the arguments.
    pub fn cli(&self) -> Launch {
        let toolchain = &self.toolchain;
        Launch::new(&toolchain.node().path)
            .args([self.bridge.join("launch.mjs"), toolchain.pi().sdk(), toolchain.pi().cli()])
            .envs(&self.environment)
            .cwd(&self.cwd)
            .with_bridge()
    }
}
