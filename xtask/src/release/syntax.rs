//! Writes rustdoc's types as Rust. Each method gives `None` for what a user could not name.

use rustdoc_types::{
    AssocItemConstraintKind, Crate, GenericArg, GenericArgs, GenericBound, GenericParamDefKind,
    Generics, Path, Term, TraitBoundModifier, Type, WherePredicate,
};

use super::index::Index;

#[derive(Clone, Copy)]
pub(super) struct Syntax<'a> {
    pub(super) index: &'a Index,
    pub(super) within: &'a Crate,
    /// What `Self` stands for.
    pub(super) this: &'a str,
    /// What a lifetime that was left out stands for.
    pub(super) elided: &'a str,
}

pub(super) fn list(
    parts: impl IntoIterator<Item = Option<String>>,
    between: &str,
) -> Option<String> {
    Some(parts.into_iter().collect::<Option<Vec<_>>>()?.join(between))
}

impl Syntax<'_> {
    pub(super) fn of(self, given: &Type) -> Option<String> {
        Some(match given {
            Type::ResolvedPath(path) => self.path(path)?,
            Type::Generic(name) if name == "Self" => self.this.to_owned(),
            Type::Primitive(name) if name == "never" => "!".to_owned(),
            Type::Generic(name) | Type::Primitive(name) => name.clone(),
            Type::Tuple(items) => {
                format!("({})", list(items.iter().map(|item| Some(self.of(item)? + ",")), "")?)
            }
            Type::Slice(item) => format!("[{}]", self.of(item)?),
            Type::Array { type_, len } => format!("[{}; {len}]", self.of(type_)?),
            Type::ImplTrait(bounds) => format!("(impl {})", self.bounds(bounds)?),
            Type::DynTrait(object) => {
                let traits = object.traits.iter().map(|each| self.path(&each.trait_));
                format!("(dyn {})", list(traits.chain(object.lifetime.clone().map(Some)), " + ")?)
            }
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let mutable = if *is_mutable { "mut " } else { "" };
                format!("&{} {mutable}{}", self.lifetime(lifetime.as_deref()), self.of(type_)?)
            }
            _ => return None,
        })
    }

    fn lifetime(self, given: Option<&str>) -> String {
        given.filter(|name| *name != "'_").unwrap_or(self.elided).to_owned()
    }

    pub(super) fn path(self, path: &Path) -> Option<String> {
        let arguments = match path.args.as_deref() {
            None | Some(GenericArgs::ReturnTypeNotation) => String::new(),
            Some(GenericArgs::Parenthesized { inputs, output }) => {
                let inner = Self { elided: "'_", ..self };
                let output =
                    output.as_ref().map_or(Some("()".to_owned()), |given| inner.of(given))?;
                format!("({}) -> {output}", list(inputs.iter().map(|input| inner.of(input)), ", ")?)
            }
            Some(GenericArgs::AngleBracketed { args, constraints }) => {
                let args = args.iter().map(|arg| match arg {
                    GenericArg::Lifetime(name) => Some(self.lifetime(Some(name))),
                    GenericArg::Type(given) => self.of(given),
                    _ => None,
                });
                let constraints = constraints.iter().map(|each| match &each.binding {
                    AssocItemConstraintKind::Equality(Term::Type(given)) => {
                        Some(format!("{} = {}", each.name, self.of(given)?))
                    }
                    _ => None,
                });
                format!("<{}>", list(args.chain(constraints), ", ")?)
            }
        };
        Some(self.index.name(self.within, path.id)? + &arguments)
    }

    fn bounds(self, bounds: &[GenericBound]) -> Option<String> {
        let bounds = bounds.iter().filter_map(|bound| match bound {
            GenericBound::TraitBound { modifier: TraitBoundModifier::Maybe, .. } => {
                Some(Some("?Sized".to_owned()))
            }
            GenericBound::TraitBound { trait_, .. } => Some(self.path(trait_)),
            GenericBound::Outlives(lifetime) => Some(Some(lifetime.clone())),
            GenericBound::Use(_) => None,
        });
        list(bounds, " + ")
    }

    /// The parameters, with lifetimes first, and what follows `where`.
    pub(super) fn generics(self, all: &[&Generics]) -> Option<(String, String)> {
        let mut parameters = Vec::new();
        for parameter in all.iter().flat_map(|generics| &generics.params) {
            match &parameter.kind {
                GenericParamDefKind::Lifetime { .. } => parameters.push(parameter.name.clone()),
                GenericParamDefKind::Type { is_synthetic: true, .. } => {}
                GenericParamDefKind::Type { bounds, .. } => {
                    parameters.push(format!("{}: {}", parameter.name, self.bounds(bounds)?));
                }
                GenericParamDefKind::Const { .. } => return None,
            }
        }
        parameters.sort_by_key(|parameter| !parameter.starts_with('\''));
        let predicates = all.iter().flat_map(|generics| &generics.where_predicates);
        let predicates = predicates.map(|predicate| match predicate {
            WherePredicate::BoundPredicate { type_, bounds, .. } => {
                Some(format!("{}: {}", self.of(type_)?, self.bounds(bounds)?))
            }
            WherePredicate::LifetimePredicate { lifetime, outlives } => {
                Some(format!("{lifetime}: {}", outlives.join(" + ")))
            }
            WherePredicate::EqPredicate { .. } => None,
        });
        Some((parameters.join(", "), list(predicates, ", ")?))
    }
}
