//! The keys that the record can have.

/// What a document can look like. A misspelt key would match nothing, and so pass under `$not`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Anything.
    Any,
    /// Text.
    Text,
    /// A number.
    Number,
    /// A boolean.
    Bool,
    /// Text, or a list of texts.
    Texts,
    /// One of these words, or one that a later Pi adds. Only a near miss is refused.
    Like(&'static [&'static str]),
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A list of one shape.
    List(&'static Shape),
    /// An object with these keys.
    Object(&'static [(&'static str, Shape)]),
    /// An object with any keys.
    Map(&'static Shape),
    /// Text that names something. A negative pattern does not hold for it in another letter case.
    Name,
    /// An HTTP method, which the record has in capitals and a pattern may write in any case.
    Method,
    /// HTTP headers, whose names the record has in lower case and a pattern may write in any case.
    Headers,
    /// An object with these keys, among any others.
    Open(&'static [(&'static str, Shape)]),
}

use Shape::{
    Any, Bool, Headers, Like, List, Map, Method, Name, Number, Object, OneOf, Open, Text, Texts,
};

impl Shape {
    /// The keys of an object's shape.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let fields = if let Object(fields) = self { *fields } else { &[] };
        fields.iter().map(|(name, _)| *name)
    }

    /// What a value of this shape is, for messages.
    pub(super) fn noun(&self) -> &'static str {
        match self {
            Any => "anything",
            Text | Name | Method | OneOf(_) | Like(_) => "text",
            Texts => "text or a list",
            Number => "a number",
            Bool => "true or false",
            List(_) => "a list",
            Object(_) | Open(_) | Map(_) | Headers => "an object",
        }
    }

    /// Whether a value of this shape can be of the same type as `value`.
    pub(super) fn admits(&self, value: &serde_json::Value) -> bool {
        match self {
            _ if value.is_null() => true,
            Any => true,
            Text | Name | Method | OneOf(_) | Like(_) => value.is_string(),
            Texts => value.is_string() || value.is_array(),
            Number => value.is_number(),
            Bool => value.is_boolean(),
            List(_) => value.is_array(),
            Object(_) | Open(_) | Map(_) | Headers => value.is_object(),
        }
    }

    pub(super) fn item(&self) -> &Shape {
        match self {
            List(item) => item,
            // Nothing has items here, so no key can be right either.
            Text | Texts | Number | Bool | OneOf(_) | Like(_) => &Text,
            // `$contains` takes a part of the text.
            Name | Method => self,
            Any | Object(_) | Open(_) | Map(_) | Headers => &Any,
        }
    }

    /// A pattern's key as a document of this shape has it.
    pub(super) fn spelling(&self, key: &str) -> String {
        if matches!(self, Headers) { key.to_lowercase() } else { key.to_owned() }
    }

    pub(super) fn field(&self, key: &str) -> Result<&Shape, String> {
        match self {
            Any => Ok(&Any),
            Map(value) => Ok(value),
            Headers => Ok(&Text),
            Open(fields) => {
                Ok(fields.iter().find(|(name, _)| *name == key).map_or(&Any, |(_, shape)| shape))
            }
            Object(fields) => {
                let field = fields.iter().find(|(name, _)| *name == key);
                field.map(|(_, shape)| shape).ok_or_else(|| {
                    format!("unknown field `{key}`: {}", crate::text::suggest(key, self.keys()))
                })
            }
            List(_) => Err(format!(
                "a list has no field `{key}`: match its items with `$contains`, `$every`, `$first` or `$last`"
            )),
            Text | Texts | Name | Method | Number | Bool | OneOf(_) | Like(_) => {
                Err(format!("this value has no field `{key}`: operators start with `$`"))
            }
        }
    }
}
