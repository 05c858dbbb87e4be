//! Reads a pattern and refuses one that could pass for the wrong reason.

use regex::Regex;
use serde_json::{Value, json};

use super::outcome::{PatternError, Segment};
use super::shape::Shape;
use super::syntax::{Node, Term};
use crate::text::{closest, head, suggest};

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

/// What becomes of a part that can never match.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    /// The pattern fails, which shows the mistake.
    Asserted,
    /// Under `$not`, a value of the wrong type would pass. An operator would not.
    Negated,
    /// Under `$none` and `$count`, anything that cannot match would pass.
    Counted,
}

fn never(what: &str, shape: &Shape) -> String {
    format!("{what} can never match {}, so this would hold whatever happened", shape.noun())
}

pub(super) fn node(source: &Value, shape: &Shape, stance: Stance) -> Result<Node, PatternError> {
    // That `1` is not `"1"` is a fair thing to assert.
    let is_fair = stance == Stance::Negated
        && !source.is_array()
        && !shape.admits(&json!([]))
        && !shape.admits(&json!({}));
    if stance != Stance::Asserted && !source.is_object() && !shape.admits(source) && !is_fair {
        return Err(bad_value(never(&head(&source.to_string(), 40), shape)));
    }
    match (source, shape) {
        (Value::Array(items), _) => nodes(items, shape.item(), stance).map(Node::List),
        (Value::Object(fields), _) => fields
            .iter()
            .map(|(key, value)| {
                let term = under(Segment::Key(key.clone()), term(key, value, shape, stance))?;
                Ok((key.clone(), term))
            })
            .collect::<Result<_, _>>()
            .map(Node::Object),
        (Value::String(word), Shape::OneOf(words) | Shape::Like(words))
            if !words.contains(&word.as_str()) =>
        {
            let words = || words.iter().copied();
            if matches!(shape, Shape::Like(_)) && closest(word, words()).is_none() {
                return Ok(Node::Scalar(source.clone()));
            }
            Err(bad_value(format!("this field is never `{word}`: {}", suggest(word, words()))))
        }
        (Value::String(method), Shape::Method) => Ok(Node::Scalar(method.to_uppercase().into())),
        (Value::String(_), Shape::Name) if stance != Stance::Asserted => {
            Ok(Node::Name(source.clone()))
        }
        _ => Ok(Node::Scalar(source.clone())),
    }
}

fn nodes(items: &[Value], shape: &Shape, stance: Stance) -> Result<Vec<Node>, PatternError> {
    let items = items.iter().enumerate();
    items.map(|(index, item)| under(Segment::Index(index), node(item, shape, stance))).collect()
}

/// Whether the operator `key` can apply to a value of `shape`.
fn applies(key: &str, operand: &Value, shape: &Shape) -> bool {
    let (text, list) = (shape.admits(&json!("")), shape.admits(&json!([])));
    match key {
        "$contains" => list || text && operand.is_string(),
        "$matches" => text,
        "$len" => text || list,
        "$min" | "$max" => shape.admits(&json!(0)),
        "$every" | "$none" | "$first" | "$last" | "$count" => list,
        "$equals" => shape.admits(operand),
        _ => true,
    }
}

fn term(key: &str, value: &Value, shape: &Shape, stance: Stance) -> Result<Term, PatternError> {
    if stance == Stance::Counted && !applies(key, value, shape) {
        return Err(bad_key(never(&format!("this `{key}`"), shape)));
    }
    let number = || value.as_f64().ok_or_else(|| bad_value(format!("`{key}` takes a number")));
    let patterns = || match value.as_array() {
        Some(items) if !items.is_empty() => nodes(items, shape, stance),
        _ => Err(bad_value(format!("`{key}` takes a list of at least one pattern"))),
    };
    // On anything but a list the operator is inapplicable, whatever its operand.
    let item = |stance| {
        let has_parts =
            shape.admits(&json!([])) || matches!(shape, Shape::Name) && value.is_string();
        node(value, shape.item(), if has_parts { stance } else { Stance::Asserted })
    };
    let negated = if stance == Stance::Counted { stance } else { Stance::Negated };
    Ok(match key {
        "$contains" => Term::Contains(item(stance)?),
        "$matches" => {
            let source = value.as_str().ok_or_else(|| bad_value("`$matches` takes text"))?;
            let flags = if matches!(shape, Shape::Method) { "(?i)" } else { "" };
            Term::Matches(compile_regex(&format!("{flags}{source}")).map_err(bad_value)?)
        }
        "$len" => Term::Len(node(value, &Shape::Number, strict(stance))?),
        "$min" => Term::Min(number()?),
        "$max" => Term::Max(number()?),
        "$every" => Term::Every(item(stance)?),
        "$none" => Term::None(item(Stance::Counted)?),
        "$first" => Term::First(item(stance)?),
        "$last" => Term::Last(item(stance)?),
        "$count" => count(value, shape.item(), stance)?,
        "$not" => Term::Not(node(value, shape, negated)?),
        "$all" => Term::All(patterns()?),
        "$any" => Term::Any(patterns()?),
        "$equals" => Term::Equals(literal(value, shape)?),
        _ if key.starts_with('$') => {
            return Err(bad_key(format!("unknown operator `{key}`: {}", suggest(key, OPERATORS))));
        }
        _ => Term::Field(
            shape.spelling(key),
            node(value, shape.field(key).map_err(bad_key)?, stance)?,
        ),
    })
}

/// A length or a count is always a number, so nothing else is a fair thing to compare it with.
fn strict(stance: Stance) -> Stance {
    if stance == Stance::Asserted { stance } else { Stance::Counted }
}

fn count(value: &Value, item: &Shape, stance: Stance) -> Result<Term, PatternError> {
    let incomplete = || bad_value("`$count` takes `{ where, is }`");
    let fields = value.as_object().ok_or_else(incomplete)?;
    if let Some(key) = fields.keys().find(|key| !matches!(key.as_str(), "where" | "is")) {
        let message = format!("unknown key `{key}`: {}", suggest(key, ["where", "is"]));
        return under(Segment::Key(key.clone()), Err(bad_key(message)));
    }
    let part = |key: &str, shape, stance| {
        under(
            Segment::Key(key.to_owned()),
            node(fields.get(key).ok_or_else(incomplete)?, shape, stance),
        )
    };
    Ok(Term::Count {
        filter: part("where", item, Stance::Counted)?,
        is: part("is", &Shape::Number, strict(stance))?,
    })
}

/// The operand of `$equals`, spelt as the record would have it.
fn literal(value: &Value, shape: &Shape) -> Result<Value, PatternError> {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| under(Segment::Index(index), literal(item, shape.item())))
            .collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| {
                let value =
                    shape.field(key).map_err(bad_key).and_then(|shape| literal(value, shape));
                Ok((shape.spelling(key), under(Segment::Key(key.clone()), value)?))
            })
            .collect(),
        _ => match node(value, shape, Stance::Asserted)? {
            Node::Scalar(spelt) => Ok(spelt),
            _ => Ok(value.clone()),
        },
    }
}
