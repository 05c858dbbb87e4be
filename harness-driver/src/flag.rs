//! The flags that extensions register.

use harness_core::internal::suggest;
use harness_core::{Failure, FailureKind};

use crate::protocol::Flag;

/// The value of a flag that an extension registers. Booleans and text convert into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlagValue {
    /// On or off.
    Switch(bool),
    /// Text.
    Text(String),
}

impl From<bool> for FlagValue {
    fn from(on: bool) -> Self {
        Self::Switch(on)
    }
}

impl From<&str> for FlagValue {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for FlagValue {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

/// Why Pi would not take `value` for the flag `name`.
pub(crate) fn problem(name: &str, value: &FlagValue, registered: &[Flag]) -> Option<Failure> {
    let kind = registered.iter().find(|flag| flag.name == name).map(|flag| flag.kind.as_deref());
    let message = match (kind, value) {
        (None, _) => {
            let hint = suggest(name, registered.iter().map(|flag| flag.name.as_str()));
            format!("no extension registers the flag `{name}`: {hint}")
        }
        (Some(Some("boolean")), FlagValue::Text(text)) => {
            format!("the flag `{name}` takes true or false, not {text:?}")
        }
        (Some(Some("string")), FlagValue::Switch(on)) => {
            format!("the flag `{name}` takes text, not {on}")
        }
        _ => return None,
    };
    Some(FailureKind::LoadError.because(message))
}
