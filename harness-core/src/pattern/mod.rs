//! Patterns: JSON documents that describe other JSON documents.
//!
//! A scalar must be equal, an object matches on the keys that it names, and a list matches item by
//! item. Keys that start with `$` are operators; `docs/patterns.md` lists them.
//!
//! ```
//! # use harness_core::Pattern;
//! # use serde_json::json;
//! let pattern = Pattern::new(&json!({ "text": { "$contains": "milk" } }))?;
//! assert!(pattern.matches(&json!({ "text": "Added milk", "isError": false })));
//! # Ok::<(), harness_core::pattern::PatternError>(())
//! ```

mod keys;
mod matching;
mod parse;
mod shape;

use regex::Regex;
use serde_json::Value;

#[doc(hidden)]
pub use parse::compile_regex;
pub use shape::Shape;

use crate::failure::{Failure, FailureKind};

/// A parsed pattern.
#[derive(Clone, Debug)]
pub struct Pattern(Node);

#[derive(Clone, Debug)]
enum Node {
    Scalar(Value),
    List(Vec<Node>),
    /// Keys and operators, each under the name that it was written with.
    Object(Vec<(String, Term)>),
}

#[derive(Clone, Debug)]
enum Term {
    Field(Node),
    Contains(Node),
    Matches(Regex),
    Len(Node),
    Min(f64),
    Max(f64),
    Every(Node),
    None(Node),
    First(Node),
    Last(Node),
    Count { filter: Node, is: Node },
    Not(Node),
    All(Vec<Node>),
    Any(Vec<Node>),
    Equals(Value),
}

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

impl Pattern {
    /// Parses a pattern for any document.
    pub fn new(source: &Value) -> Result<Self, PatternError> {
        Self::for_shape(source, &Shape::Any)
    }

    /// Parses a pattern, refusing keys that a document of `shape` cannot have.
    pub fn for_shape(source: &Value, shape: &Shape) -> Result<Self, PatternError> {
        parse::node(source, shape, parse::Stance::Asserted).map(Self)
    }

    /// Whether `value` matches.
    pub fn matches(&self, value: &Value) -> bool {
        self.0.holds(value)
    }

    /// Matches `value`, and says where it differs.
    pub fn check(&self, value: &Value) -> Result<(), Mismatch> {
        self.0.check(value).map_err(matching::Miss::explain)
    }

    /// Whether the pattern looks at the top-level `field`, so that the rest need not be built.
    pub fn reads(&self, field: &str) -> bool {
        self.0.mentions(field, true)
    }

    /// Whether the pattern has the top-level `field` as a key, under logical operators too.
    pub fn names(&self, field: &str) -> bool {
        self.0.mentions(field, false)
    }

    /// The indexes of the items in the list `value[field]` that the pattern itself describes.
    ///
    /// `$len`, `$none` and `$not` describe no item, and neither does a part that fails to hold.
    pub fn described_items(&self, value: &Value, field: &str) -> Vec<usize> {
        self.0.described_in(value, field)
    }
}
