//! What parsing and matching tell their caller.

use crate::failure::{Failure, FailureKind};

/// One step on the way from the root of a document to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// A key of an object.
    Key(String),
    /// An item of a list.
    Index(usize),
}

/// Why a document is no pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct PatternError {
    /// The way to the fault in the pattern.
    pub path: Vec<Segment>,
    /// Whether the fault is the last key of the path rather than its value.
    pub in_key: bool,
    /// What is wrong.
    pub message: String,
}

impl From<PatternError> for Failure {
    fn from(error: PatternError) -> Self {
        FailureKind::Invalid.because(format!("bad pattern: {error}"))
    }
}

/// Why a value does not match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The way to the part of the pattern that does not hold.
    pub path: Vec<Segment>,
    /// The way to the part of the value, such as `toolCalls[0].text`; empty for the root.
    pub field: String,
    /// What was found there, such as ``was `ok`, not `blocked` ``.
    pub problem: String,
}

impl Mismatch {
    /// A failed expectation about `subject`, such as "the call".
    pub fn failure(&self, subject: &str) -> Failure {
        FailureKind::Expectation.because(match self.field.as_str() {
            "" => format!("{subject} {}", self.problem),
            field => format!("{subject}'s {field} {}", self.problem),
        })
    }
}
