//! The keys that the record can have.

/// What a document can look like. A misspelt key would match nothing, and so pass under `$not`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Anything.
    Any,
    /// Text, a number or a boolean.
    Scalar,
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A list of one shape.
    List(&'static Shape),
    /// An object with these keys.
    Object(&'static [(&'static str, Shape)]),
    /// An object with any keys.
    Map(&'static Shape),
}

use Shape::{Any, List, Map, Object, OneOf, Scalar};

const NAMES: Shape = List(&Scalar);
const ROLE: Shape = OneOf(&["user", "assistant", "toolResult", "custom"]);
const REQUEST_ROLE: Shape = OneOf(&["user", "assistant", "toolResult"]);

impl Shape {
    /// A [`ToolCall`](crate::ToolCall).
    pub const TOOL_CALL: Self = Object(&[
        ("step", Scalar),
        ("toolCallId", Scalar),
        ("toolName", Scalar),
        ("input", Any),
        ("outcome", OneOf(&["ok", "error", "threw", "blocked", "hookThrew", "rejected"])),
        ("blocked", Scalar),
        ("blockReason", Scalar),
        ("text", Scalar),
        ("content", Any),
        ("details", Any),
        ("isError", Scalar),
        ("mocked", Scalar),
    ]);

    /// A [`ModelRequest`](crate::ModelRequest).
    pub const REQUEST: Self = Object(&[
        ("system", Scalar),
        ("tools", NAMES),
        ("messages", List(&Object(&[("role", REQUEST_ROLE), ("text", Scalar)]))),
        ("text", Scalar),
        ("payload", Any),
    ]);

    /// A [`Spawn`](crate::Spawn).
    pub const SPAWN: Self = Object(&[
        ("command", Scalar),
        ("args", NAMES),
        ("cwd", Scalar),
        ("stdin", Scalar),
        ("task", Scalar),
        ("promptFiles", List(&Object(&[("path", Scalar), ("text", Scalar)]))),
    ]);

    /// An [`ExtensionError`](crate::record::ExtensionError).
    pub const EXTENSION_ERROR: Self =
        Object(&[("extension", Scalar), ("event", Scalar), ("error", Scalar)]);

    /// A [`Record`](crate::Record), with the `files` and `json` that expectations may read.
    pub const RECORD: Self = Object(&[
        ("toolSequence", NAMES),
        ("toolCalls", List(&Self::TOOL_CALL)),
        ("ui", List(&Object(&[("method", Scalar), ("args", Any), ("returnValue", Any)]))),
        (
            "messages",
            List(&Object(&[
                ("role", ROLE),
                ("text", Scalar),
                ("stopReason", Scalar),
                ("errorMessage", Scalar),
            ])),
        ),
        ("requests", List(&Self::REQUEST)),
        ("entries", List(&Object(&[("customType", Scalar), ("data", Any)]))),
        ("extensionErrors", List(&Self::EXTENSION_ERROR)),
        ("tools", NAMES),
        ("commands", NAMES),
        ("skills", NAMES),
        ("retries", Scalar),
        ("compactions", Scalar),
        ("spawns", List(&Self::SPAWN)),
        ("stdout", Scalar),
        ("stderr", Scalar),
        ("exitCode", Scalar),
        ("screen", Scalar),
        ("events", Any),
        ("files", Map(&NAMES)),
        ("json", Map(&Any)),
    ]);

    /// The keys of an object's shape.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let fields = if let Object(fields) = self { *fields } else { &[] };
        fields.iter().map(|(name, _)| *name)
    }

    pub(super) fn item(&self) -> &Shape {
        match self {
            List(item) => item,
            // Nothing has items here, so no key can be right either.
            Scalar | OneOf(_) => &Scalar,
            Any | Object(_) | Map(_) => &Any,
        }
    }

    pub(super) fn field(&self, key: &str) -> Result<&Shape, String> {
        match self {
            Any => Ok(&Any),
            Map(value) => Ok(value),
            Object(fields) => {
                let field = fields.iter().find(|(name, _)| *name == key);
                field.map(|(_, shape)| shape).ok_or_else(|| {
                    format!("unknown field `{key}`: {}", crate::text::suggest(key, self.keys()))
                })
            }
            List(_) => Err(format!(
                "a list has no field `{key}`: match its items with `$contains`, `$every`, `$first` or `$last`"
            )),
            Scalar | OneOf(_) => {
                Err(format!("this value has no field `{key}`: operators start with `$`"))
            }
        }
    }
}
