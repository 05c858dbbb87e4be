//! Everything that a driver needs in order to start Pi.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use harness_core::Mode;
use harness_process::{Launch, Toolchain};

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
    /// Whether V8 counts what runs, which it then does for the life of the process.
    pub measures_coverage: bool,
    /// The run's `TMPDIR`.
    pub temporary: PathBuf,
    /// Whether the model is scripted.
    pub(crate) scripted: bool,
    /// The extensions and skills that the test named.
    pub(crate) given: Vec<PathBuf>,
}

impl Plan {
    /// The launch of Pi's command line behind the bridge. `Link::open` sends the arguments.
    pub fn cli(&self) -> Launch {
        let toolchain = &self.toolchain;
        toolchain
            .node()
            .launch()
            .args([self.bridge.join("launch.mjs"), toolchain.pi().sdk(), toolchain.pi().cli()])
            .envs(&self.environment)
            .cwd(&self.cwd)
            .with_bridge()
    }
}
