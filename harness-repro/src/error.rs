//! Why there is no summary.

use harness_process::SetupError;

/// Why a reduction or a replay did not start, or could not be saved.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or an option is wrong.
    #[error("{0}")]
    Invalid(String),
    /// These files or versions differ from those in the report.
    #[error("cannot replay, since the inputs have changed:\n  {}", .0.join("\n  "))]
    Drift(Vec<String>),
    /// Node, Pi or a folder could not be had.
    #[error("{0}")]
    Setup(String),
    /// It was cancelled before the first trial.
    #[error("interrupted before the first trial")]
    Interrupted,
}

impl Error {
    /// The exit code of a command that ends so.
    pub fn exit_code(&self) -> u8 {
        2
    }

    pub(crate) fn refuse_drift(changes: Vec<String>) -> Result<(), Self> {
        if changes.is_empty() { Ok(()) } else { Err(Self::Drift(changes)) }
    }
}

/// As `Display`, so that it reads well when a test returns it with `?`.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl From<harness_scenario::Invalid> for Error {
    fn from(invalid: harness_scenario::Invalid) -> Self {
        Self::Invalid(invalid.to_string())
    }
}

impl From<SetupError> for Error {
    fn from(error: SetupError) -> Self {
        Self::Setup(error.to_string())
    }
}
