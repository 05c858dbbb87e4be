//! Patterns: JSON documents that describe other JSON documents.
//!
//! A scalar must be equal, an object matches on the keys that it names, and a list matches item by
//! item. Keys that start with `$` are operators; `docs/guides/patterns.md` lists them.
//!
//! ```
//! # use harness_core::Pattern;
//! # use serde_json::json;
//! let pattern = Pattern::new(&json!({ "text": { "$contains": "milk" } }))?;
//! assert!(pattern.matches(&json!({ "text": "Added milk", "isError": false })));
//! # Ok::<(), harness_core::pattern::PatternError>(())
//! ```

mod claims;
mod described;
mod keys;
mod matching;
mod miss;
mod outcome;
pub(crate) mod parse;
mod shape;
mod syntax;

use serde_json::Value;

pub use outcome::{Mismatch, PatternError, Segment};
pub use shape::Shape;

use syntax::Node;

/// A parsed pattern.
#[derive(Clone, Debug)]
pub struct Pattern(Node);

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
        self.0.check(value).map_err(miss::Miss::explain)
    }

    /// Whether `key` is written in the pattern, at any depth.
    pub(crate) fn has_key(&self, key: &str) -> bool {
        keys::in_node(&self.0, key)
    }

    /// The parts that must each hold and that name the top-level `field`.
    pub(crate) fn claims_on(&self, field: &str) -> Vec<Self> {
        self.0
            .claims(Some(field))
            .into_iter()
            .map(Self)
            .filter(|claim| claim.names(field))
            .collect()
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
        self.items_described_by(&[], value, field)
    }

    /// The same, but a part of the pattern describes an item only if it names one of `keys`.
    pub fn items_described_by(&self, keys: &[&str], value: &Value, field: &str) -> Vec<usize> {
        self.0.described_in(value, field, keys)
    }
}
