//! How scenarios are run.

use std::sync::Arc;

use harness_process::Home;

use crate::snapshot::{self, Snapshots};

/// How scenarios are run.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions {
    pub(super) installed: Option<Arc<Home>>,
    /// The name of the package that is installed there.
    pub(super) package: Option<String>,
    pub(super) snapshots: Snapshots,
    pub(super) settled: snapshot::Settled,
    pub(super) track_sources: bool,
    pub(super) inspect: bool,
    pub(super) coverage: bool,
}

impl RunOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs in a home where the package called `name` has been installed, and lets Pi discover it.
    ///
    /// That copy takes the place of the `extensions` and `skills` that lie in the package's checkout.
    pub fn installed(self, home: Arc<Home>, name: impl Into<String>) -> Self {
        Self { installed: Some(home), package: Some(name.into()), ..self }
    }

    /// Says what is done with a snapshot that differs.
    pub fn snapshots(self, snapshots: Snapshots) -> Self {
        Self { snapshots, ..self }
    }

    /// Has Pi report the source files that it loads.
    #[doc(hidden)]
    pub fn tracking_sources(self, track_sources: bool) -> Self {
        Self { track_sources, ..self }
    }

    /// The same options, with nothing remembered of an earlier run.
    pub(crate) fn afresh(&self) -> Self {
        Self { settled: snapshot::Settled::default(), ..self.clone() }
    }

    /// Waits for a debugger before the extensions load, and lifts the time limit.
    pub fn inspect(self, inspect: bool) -> Self {
        Self { inspect, ..self }
    }

    /// Fills the `coverage` of each result's record.
    pub fn coverage(self, coverage: bool) -> Self {
        Self { coverage, ..self }
    }

    /// Fills [`CaseResult::sources`](crate::CaseResult::sources).
    pub fn track_sources(self, track_sources: bool) -> Self {
        Self { track_sources, ..self }
    }
}
