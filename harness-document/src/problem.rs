//! The limits on a document, and what is said when something is wrong in one.

use std::ops::Range;

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// The deepest nesting of lists and objects.
pub const MAX_DEPTH: usize = 64;
/// The most values in a file, counting each use of a YAML alias in full.
pub const MAX_VALUES: usize = 1_000_000;

/// Something wrong at a place in a document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Problem {
    /// The bytes of the source that it concerns.
    pub span: Option<Range<usize>>,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    /// A problem with these bytes.
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span: Some(span), message: message.into() }
    }
}

impl From<harness_core::Failure> for Problem {
    fn from(failure: harness_core::Failure) -> Self {
        let span = if let Some(harness_core::Place::Source(span)) = failure.place {
            Some(span)
        } else {
            None
        };
        Self { span, message: failure.message }
    }
}

impl From<Problem> for harness_core::Failure {
    fn from(problem: Problem) -> Self {
        let mut failure = harness_core::FailureKind::Invalid.because(problem.message);
        failure.place = problem.span.map(harness_core::Place::Source);
        failure
    }
}
