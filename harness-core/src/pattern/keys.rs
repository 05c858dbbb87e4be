//! Finds a key anywhere in a pattern.

use serde_json::Value;

use super::syntax::{Node, Term};

pub(super) fn in_node(node: &Node, key: &str) -> bool {
    match node {
        Node::Scalar(_) | Node::Name(_) => false,
        Node::List(items) => items.iter().any(|item| in_node(item, key)),
        Node::Object(terms) => terms.iter().any(|(name, term)| name == key || in_term(term, key)),
    }
}

fn in_term(term: &Term, key: &str) -> bool {
    match term {
        Term::Field(_, node)
        | Term::Contains(node)
        | Term::Every(node)
        | Term::None(node)
        | Term::First(node)
        | Term::Last(node)
        | Term::Not(node)
        | Term::Count { filter: node, .. } => in_node(node, key),
        Term::All(nodes) | Term::Any(nodes) => nodes.iter().any(|node| in_node(node, key)),
        Term::Equals(value) => in_value(value, key),
        Term::Matches(_) | Term::Len(_) | Term::Min(_) | Term::Max(_) => false,
    }
}

fn in_value(value: &Value, key: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| in_value(item, key)),
        Value::Object(fields) => {
            fields.iter().any(|(name, value)| name == key || in_value(value, key))
        }
        _ => false,
    }
}
