//! Says what the package names that Pi lacks.

use harness_core::internal::closest;
use serde::Deserialize;

use crate::changelog::entry_about;

/// What kind of thing is named.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Kind {
    Export,
    Member,
    Option,
    Event,
    KeyBinding,
    /// A property that has only a getter is assigned.
    Write,
}

/// One use of a name, as the compiler saw it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Miss {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The module, type or function that lacks it. It is empty if that has no name.
    pub(crate) owner: String,
    /// The names that there are.
    pub(crate) known: Vec<String>,
    /// Whether the code allows for a Pi without it.
    pub(crate) is_guarded: bool,
    /// As `file:line`, from the package's root.
    pub(crate) site: Option<String>,
}

/// Something that goes wrong when its line runs on this Pi.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The name that Pi lacks.
    pub name: String,
    /// What goes wrong.
    pub what: String,
    /// Each place that has it, as `file:line`. There is none for what was seen only at run time.
    pub sites: Vec<String>,
    /// What Pi's changelog says of the name.
    pub change: Option<String>,
    /// What to do.
    pub fix: String,
}

impl Miss {
    pub(crate) fn explained(&self, changelog: &str) -> Mismatch {
        let Self { name, owner, .. } = self;
        let holder = if owner.is_empty() { "object".to_owned() } else { format!("`{owner}`") };
        let what = match self.kind {
            Kind::Export => format!("{owner} does not export `{name}`"),
            Kind::Member => format!("Pi's {holder} has no `{name}`"),
            Kind::Option => format!("Pi's {holder} has no option `{name}`, and ignores it"),
            Kind::Event => format!("Pi never emits `{name}`, so its handler never runs"),
            Kind::KeyBinding => format!("Pi has no key binding `{name}`"),
            Kind::Write => format!("`{name}` of Pi's {holder} is read-only, so the write throws"),
        };
        let change = entry_about(changelog, name, owner);
        let fix = match (self.nearest(), &change) {
            (Some(nearest), None) => format!("the nearest name that Pi has is `{nearest}`"),
            (Some(nearest), Some(_)) => {
                format!("follow the changelog; the nearest name that Pi has is `{nearest}`")
            }
            (None, Some(_)) => "follow the changelog".to_owned(),
            (None, None) => {
                "use what this Pi's types declare, or test for the name first".to_owned()
            }
        };
        Mismatch {
            name: name.clone(),
            what,
            sites: self.site.iter().cloned().collect(),
            change,
            fix,
        }
    }

    /// A slip of the pen, or else the name that has most of this one's words.
    fn nearest(&self) -> Option<&str> {
        let known = self.known.iter().map(String::as_str);
        let own = words(&self.name);
        let shared = |name: &str| words(name).iter().filter(|word| own.contains(word)).count();
        let by_words = known.clone().filter(|name| 2 * shared(name) >= own.len().max(1));
        closest(&self.name, known)
            .or(by_words.min_by_key(|name| (own.len().saturating_sub(shared(name)), name.len())))
    }
}

/// The words of a name in any of Pi's styles, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, character) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((character.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    spaced.split([' ', '_', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
