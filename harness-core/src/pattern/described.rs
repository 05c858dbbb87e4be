//! Finds the parts of a document that a pattern speaks of.

use serde_json::Value;

use super::syntax::{Node, Term};

impl Node {
    /// Whether `field` is named. A part that takes the value as a whole counts as `whole`.
    pub(super) fn mentions(&self, field: &str, whole: bool) -> bool {
        let Self::Object(terms) = self else { return whole };
        terms.iter().any(|(key, term)| match term {
            Term::Field(..) => key == field,
            Term::Not(inner) => inner.mentions(field, whole),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().any(|part| part.mentions(field, whole))
            }
            Term::Equals(value) => whole || value.get(field).is_some(),
            _ => whole,
        })
    }

    pub(super) fn described_in(&self, value: &Value, field: &str, keys: &[&str]) -> Vec<usize> {
        let Self::Object(terms) = self else { return Vec::new() };
        let described = terms.iter().flat_map(|(key, term)| match term {
            Term::Field(_, list) if key == field => list.described(&value[field], keys),
            Term::All(parts) => {
                parts.iter().flat_map(|part| part.described_in(value, field, keys)).collect()
            }
            Term::Any(parts) => {
                let holding = parts.iter().filter(|part| part.holds(value));
                holding.flat_map(|part| part.described_in(value, field, keys)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }

    fn described(&self, list: &Value, keys: &[&str]) -> Vec<usize> {
        let Some(items) = list.as_array().filter(|_| self.holds(list)) else { return Vec::new() };
        let counts =
            |item: &Self| keys.is_empty() || keys.iter().any(|key| item.mentions(key, false));
        let terms = match self {
            Self::Object(terms) => terms,
            Self::List(patterns) => {
                return (0..items.len()).filter(|&index| counts(&patterns[index])).collect();
            }
            Self::Scalar(_) | Self::Name(_) => return Vec::new(),
        };
        let described = terms.iter().flat_map(|(_, term)| match term {
            Term::Contains(item) | Term::Every(item) | Term::Count { filter: item, .. }
                if counts(item) =>
            {
                (0..items.len()).filter(|&index| item.holds(&items[index])).collect()
            }
            Term::First(item) if counts(item) => vec![0],
            Term::Last(item) if counts(item) => vec![items.len() - 1],
            Term::Equals(_) => (0..items.len()).collect(),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().flat_map(|part| part.described(list, keys)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }
}
