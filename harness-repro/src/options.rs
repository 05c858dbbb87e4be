//! What the command line adds to a file.

use std::path::PathBuf;

/// Settings of one reduction or replay.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) pi: Option<String>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) jobs: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { pi: None, out: None, jobs: 1 }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The Pi to use, whatever the file says: a path, a version or `latest`. A replay refuses it.
    pub fn pi(self, pi: impl Into<String>) -> Self {
        Self { pi: Some(pi.into()), ..self }
    }

    /// The folder for the results, which must not exist. The default is a new one in `.pi-repro`.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// How many trials may run at once. The default is one, since extensions may share a port or a
    /// file outside their home.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }
}
