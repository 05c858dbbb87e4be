//! Reads a pattern and refuses one that could pass for the wrong reason.

use regex::Regex;
use serde_json::Value;

use super::{Node, PatternError, Segment, Shape, Term};
use crate::text::suggest;

const OPERATORS: [&str; 14] = [
    "$contains",
    "$matches",
    "$len",
    "$min",
    "$max",
    "$every",
    "$none",
    "$first",
    "$last",
    "$count",
    "$not",
    "$all",
    "$any",
    "$equals",
];

/// Compiles a regular expression, with a one-line reason if it is bad.
pub fn compile_regex(source: &str) -> Result<Regex, String> {
    Regex::new(source).map_err(|error| {
        let text = error.to_string();
        let reason = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let hint = if reason.starts_with("look-around") {
            " (rewrite it without the lookaround)"
        } else {
            ""
        };
        format!("bad regular expression: {reason}{hint}")
    })
}

fn bad_value(message: impl Into<String>) -> PatternError {
    PatternError { path: Vec::new(), in_key: false, message: message.into() }
}

fn bad_key(message: String) -> PatternError {
    PatternError { in_key: true, ..bad_value(message) }
}

fn under<T>(segment: Segment, parsed: Result<T, PatternError>) -> Result<T, PatternError> {
    parsed.map_err(|mut error| {
        error.path.insert(0, segment);
        error
    })
}

pub(super) fn node(source: &Value, shape: &Shape) -> Result<Node, PatternError> {
    match (source, shape) {
        (Value::Array(items), _) => nodes(items, shape.item()).map(Node::List),
        (Value::Object(fields), _) => fields
            .iter()
            .map(|(key, value)| {
                let term = under(Segment::Key(key.clone()), term(key, value, shape))?;
                Ok((key.clone(), term))
            })
            .collect::<Result<_, _>>()
            .map(Node::Object),
        (Value::String(word), Shape::OneOf(words)) if !words.contains(&word.as_str()) => {
            let hint = suggest(word, words.iter().copied());
            Err(bad_value(format!("this field is never `{word}`: {hint}")))
        }
        _ => Ok(Node::Scalar(source.clone())),
    }
}

fn nodes(items: &[Value], shape: &Shape) -> Result<Vec<Node>, PatternError> {
    let items = items.iter().enumerate();
    items.map(|(index, item)| under(Segment::Index(index), node(item, shape))).collect()
}

fn term(key: &str, value: &Value, shape: &Shape) -> Result<Term, PatternError> {
    let number = || value.as_f64().ok_or_else(|| bad_value(format!("`{key}` takes a number")));
    let patterns = || match value.as_array() {
        Some(items) if !items.is_empty() => nodes(items, shape),
        _ => Err(bad_value(format!("`{key}` takes a list of at least one pattern"))),
    };
    Ok(match key {
        "$contains" => Term::Contains(node(value, shape.item())?),
        "$matches" => {
            let source = value.as_str().ok_or_else(|| bad_value("`$matches` takes text"))?;
            Term::Matches(compile_regex(source).map_err(bad_value)?)
        }
        "$len" => Term::Len(node(value, &Shape::Scalar)?),
        "$min" => Term::Min(number()?),
        "$max" => Term::Max(number()?),
        "$every" => Term::Every(node(value, shape.item())?),
        "$none" => Term::None(node(value, shape.item())?),
        "$first" => Term::First(node(value, shape.item())?),
        "$last" => Term::Last(node(value, shape.item())?),
        "$count" => count(value, shape.item())?,
        "$not" => Term::Not(node(value, shape)?),
        "$all" => Term::All(patterns()?),
        "$any" => Term::Any(patterns()?),
        "$equals" => {
            literal(value, shape)?;
            Term::Equals(value.clone())
        }
        _ if key.starts_with('$') => {
            return Err(bad_key(format!("unknown operator `{key}`: {}", suggest(key, OPERATORS))));
        }
        _ => Term::Field(node(value, shape.field(key).map_err(bad_key)?)?),
    })
}

fn count(value: &Value, item: &Shape) -> Result<Term, PatternError> {
    let incomplete = || bad_value("`$count` takes `{ where, is }`");
    let fields = value.as_object().ok_or_else(incomplete)?;
    if let Some(key) = fields.keys().find(|key| !matches!(key.as_str(), "where" | "is")) {
        let message = format!("unknown key `{key}`: {}", suggest(key, ["where", "is"]));
        return under(Segment::Key(key.clone()), Err(bad_key(message)));
    }
    let part = |key: &str, shape| {
        under(Segment::Key(key.to_owned()), node(fields.get(key).ok_or_else(incomplete)?, shape))
    };
    Ok(Term::Count { filter: part("where", item)?, is: part("is", &Shape::Scalar)? })
}

fn literal(value: &Value, shape: &Shape) -> Result<(), PatternError> {
    match value {
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            under(Segment::Index(index), literal(item, shape.item()))
        }),
        Value::Object(fields) => fields.iter().try_for_each(|(key, value)| {
            let checked = shape.field(key).map_err(bad_key).and_then(|shape| literal(value, shape));
            under(Segment::Key(key.clone()), checked)
        }),
        _ => node(value, shape).map(drop),
    }
}
