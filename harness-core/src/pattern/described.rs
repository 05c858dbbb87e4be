//! Finds the parts of a document that a pattern speaks of.

use serde_json::Value;

use super::syntax::{Node, Term};

impl Node {
    /// Whether `field` is named. A part that takes the value as a whole counts as `whole`.
    pub(super) fn mentions(&self, field: &str, whole: bool) -> bool {
        let Self::Object(terms) = self else { return whole };
        terms.iter().any(|(key, term)| match term {
            Term::Field(_) => key == field,
            Term::Not(inner) => inner.mentions(field, whole),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().any(|part| part.mentions(field, whole))
            }
            Term::Equals(value) => whole || value.get(field).is_some(),
            _ => whole,
        })
    }

    pub(super) fn described_in(&self, value: &Value, field: &str) -> Vec<usize> {
        let Self::Object(terms) = self else { return Vec::new() };
        let described = terms.iter().flat_map(|(key, term)| match term {
            Term::Field(list) if key == field => list.described(&value[field]),
            Term::All(parts) => {
                parts.iter().flat_map(|part| part.described_in(value, field)).collect()
            }
            Term::Any(parts) => {
                let holding = parts.iter().filter(|part| part.holds(value));
                holding.flat_map(|part| part.described_in(value, field)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }

    fn described(&self, list: &Value) -> Vec<usize> {
        let Some(items) = list.as_array().filter(|_| self.holds(list)) else { return Vec::new() };
        let Self::Object(terms) = self else { return (0..items.len()).collect() };
        let described = terms.iter().flat_map(|(_, term)| match term {
            Term::Contains(item) | Term::Every(item) | Term::Count { filter: item, .. } => {
                (0..items.len()).filter(|&index| item.holds(&items[index])).collect()
            }
            Term::First(_) => vec![0],
            Term::Last(_) => vec![items.len() - 1],
            Term::Equals(_) => (0..items.len()).collect(),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().flat_map(|part| part.described(list)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }
}
