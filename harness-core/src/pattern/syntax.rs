//! A pattern once it is parsed.

use regex::Regex;
use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Scalar(Value),
    /// Text under a negation, for which the same in another letter case is probably meant.
    Name(Value),
    List(Vec<Node>),
    /// Keys and operators, each under the name that it was written with.
    Object(Vec<(String, Term)>),
}

#[derive(Clone, Debug)]
pub(super) enum Term {
    /// The key as the document has it, and the pattern on its value.
    Field(String, Node),
    Contains(Node),
    Matches(Regex),
    Len(Node),
    Min(f64),
    Max(f64),
    Every(Node),
    None(Node),
    First(Node),
    Last(Node),
    Count {
        filter: Node,
        is: Node,
    },
    Not(Node),
    All(Vec<Node>),
    Any(Vec<Node>),
    Equals(Value),
}
