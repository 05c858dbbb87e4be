//! A value with its place in the file.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use serde_json::{Number, Value};

use crate::problem::{MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, Problem};

/// A value in a document. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Node(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    span: Range<usize>,
    kind: Kind,
    size: Size,
}

/// What a value would take with its aliases written out.
#[derive(Clone, Copy, Debug)]
struct Size {
    depth: usize,
    values: usize,
    bytes: usize,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Nothing.
    Null,
    /// A boolean, and how it was typed.
    Bool(bool, String),
    /// A number, and how it was typed.
    Number(Number, String),
    /// Text.
    Text(String),
    /// A list.
    List(Vec<Node>),
    /// Keys, which are text, with their values.
    Object(Vec<(Node, Node)>),
}

impl Node {
    /// A node, unless it has a duplicate key or passes a limit.
    pub fn new(span: Range<usize>, kind: Kind) -> Result<Self, Problem> {
        let mut size = Size { depth: 0, values: 1, bytes: 0 };
        let mut include = |child: &Node| {
            let Size { depth, values, bytes } = child.0.size;
            size = Size {
                depth: size.depth.max(depth + 1),
                values: size.values + values,
                bytes: size.bytes + bytes,
            };
        };
        match &kind {
            Kind::List(items) => items.iter().for_each(include),
            Kind::Object(fields) => {
                let mut seen = HashSet::new();
                for (key, value) in fields {
                    let name = key.as_text().ok_or_else(|| {
                        key.problem(
                            "a key must be text: put quotes around a value that starts with `{{`",
                        )
                    })?;
                    if !seen.insert(name) {
                        return Err(key.problem(format!("duplicate key `{name}`")));
                    }
                    include(key);
                    include(value);
                }
            }
            Kind::Text(text) | Kind::Number(_, text) => size.bytes = text.len(),
            Kind::Null | Kind::Bool(..) => {}
        }
        if size.depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        if size.values > MAX_VALUES || size.bytes > MAX_FILE_BYTES {
            let mebibytes = MAX_FILE_BYTES >> 20;
            let message =
                format!("this is over the limit of {MAX_VALUES} values or {mebibytes} MiB of text");
            return Err(Problem::new(span, message));
        }
        Ok(Self(Arc::new(Parts { span, kind, size })))
    }

    /// A node that was never in a file.
    pub fn from_value(value: &Value) -> Result<Self, Problem> {
        let field = |(key, value): (&String, &Value)| {
            Ok((Self::new(0..0, Kind::Text(key.clone()))?, Self::from_value(value)?))
        };
        let kind = match value {
            Value::Null => Kind::Null,
            Value::Bool(on) => Kind::Bool(*on, on.to_string()),
            Value::Number(number) => Kind::Number(number.clone(), number.to_string()),
            Value::String(text) => Kind::Text(text.clone()),
            Value::Array(items) => {
                Kind::List(items.iter().map(Self::from_value).collect::<Result<_, _>>()?)
            }
            Value::Object(fields) => {
                Kind::Object(fields.iter().map(field).collect::<Result<_, Problem>>()?)
            }
        };
        Self::new(0..0, kind)
    }

    /// Its bytes in the source.
    pub fn span(&self) -> Range<usize> {
        self.0.span.clone()
    }

    /// What it holds.
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    /// A problem with this value.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(self.span(), message)
    }

    /// Its text; for a number or a boolean, as it was typed.
    pub fn as_text(&self) -> Option<&str> {
        match self.kind() {
            Kind::Text(text) | Kind::Number(_, text) | Kind::Bool(_, text) => Some(text),
            _ => None,
        }
    }

    /// The keys and values of an object; none for anything else.
    pub fn fields(&self) -> &[(Node, Node)] {
        if let Kind::Object(fields) = self.kind() { fields } else { &[] }
    }

    /// The key `name` of an object, and its value.
    pub fn field(&self, name: &str) -> Option<&(Node, Node)> {
        self.fields().iter().find(|(key, _)| key.as_text() == Some(name))
    }

    /// The value of an object's `version`, if it has one that is not 1.
    pub fn unknown_version(&self) -> Option<&Node> {
        let (_, version) = self.field("version")?;
        (!matches!(version.as_text(), Some("1" | "1.0"))).then_some(version)
    }

    /// The items of a list; anything else counts as a list of itself.
    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = self.kind() { items } else { std::slice::from_ref(self) }
    }

    /// The plain value.
    pub fn to_value(&self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::Bool(value, _) => (*value).into(),
            Kind::Number(number, _) => number.clone().into(),
            Kind::Text(text) => text.as_str().into(),
            Kind::List(items) => items.iter().map(Self::to_value).collect(),
            Kind::Object(fields) => fields
                .iter()
                .map(|(key, value)| (key.as_text().unwrap_or_default(), value.to_value()))
                .collect(),
        }
    }
}

pub(crate) fn too_deep(span: Range<usize>) -> Problem {
    Problem::new(span, format!("this is nested deeper than the limit of {MAX_DEPTH} levels"))
}

/// A decimal number, or `None` if `typed` is not one.
pub(crate) fn number(typed: &str) -> Option<Kind> {
    let digits = typed.trim_start_matches(['-', '+', '.']);
    let number = (typed.parse::<i64>().ok().map(Number::from))
        .or_else(|| typed.parse::<u64>().ok().map(Number::from))
        .or_else(|| Number::from_f64(typed.parse().ok()?));
    number
        .filter(|_| digits.starts_with(|c: char| c.is_ascii_digit()))
        .map(|number| Kind::Number(number, typed.to_owned()))
}
