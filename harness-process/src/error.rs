//! The error for having no way to run.

use std::fmt::Display;

use harness_core::{Failure, FailureKind};

/// Node, Pi, a folder or a process could not be had.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// As `Display`, so that it reads well when a test returns it with `?`.
impl std::fmt::Debug for SetupError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        FailureKind::Setup.because(error.0)
    }
}

impl From<SetupError> for harness_core::Error {
    fn from(error: SetupError) -> Self {
        Failure::from(error).into()
    }
}

/// Says what was being done when an error happened.
pub trait Context<T> {
    /// Turns the error into "cannot `verb` `path`: cause".
    fn cannot(self, verb: &str, path: impl AsRef<std::path::Path>) -> Result<T, SetupError>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: impl AsRef<std::path::Path>) -> Result<T, SetupError> {
        self.map_err(|cause| {
            SetupError(format!("cannot {verb} {}: {cause}", path.as_ref().display()))
        })
    }
}
