//! Why Pi could not be made to do something.

use harness_core::{Failure, FailureKind};
use harness_process::SetupError;

/// Tests get these as [`Failure`]s, whose kinds are fewer.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields are the parts of the message")]
pub enum DriveError {
    /// Pi would not do it.
    Refused { operation: String, reason: String },
    /// The connection has ended.
    Gone,
    /// The bridge's own code threw, or replied with something else than its type says.
    Fault { operation: &'static str, error: String },
    /// Anything else.
    Failed(Failure),
}

impl DriveError {
    /// Pi would not do `operation`.
    pub fn refused(operation: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Refused { operation: operation.into(), reason: reason.into() }
    }
}

impl From<Failure> for DriveError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<SetupError> for DriveError {
    fn from(error: SetupError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<DriveError> for Failure {
    fn from(error: DriveError) -> Self {
        match error {
            DriveError::Refused { operation, reason } => {
                FailureKind::Expectation.because(format!("Pi refused `{operation}`: {reason}"))
            }
            DriveError::Gone => FailureKind::Crashed.because("Pi is no longer running"),
            DriveError::Fault { operation, error } => FailureKind::Protocol
                .because(format!("pi-harness's own code in Pi failed at `{operation}`: {error}")),
            DriveError::Failed(failure) => failure,
        }
    }
}
