//! Cuts a pattern into the smallest parts that must each hold.

use super::syntax::{Node, Term};

impl Node {
    /// Parts that hold together exactly when this does, as far down as the top-level `field`.
    pub(super) fn claims(&self, field: Option<&str>) -> Vec<Self> {
        let Self::Object(terms) = self else { return vec![self.clone()] };
        let claims = terms.iter().flat_map(|(name, term)| {
            let alone = |term| Self::Object(vec![(name.clone(), term)]);
            match term {
                Term::All(parts) => parts.iter().flat_map(|part| part.claims(field)).collect(),
                Term::Field(key, inner) if field == Some(key) => (inner.claims(None).into_iter())
                    .map(|claim| alone(Term::Field(key.clone(), claim)))
                    .collect(),
                _ => vec![alone(term.clone())],
            }
        });
        claims.collect()
    }
}
