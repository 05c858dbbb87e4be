//! `{{name}}` in a scenario's strings.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use harness_core::pattern::{Segment, Shape, compile_regex};
use harness_core::{Failure, FailureKind, Pattern, Place};
use regex::Regex;
use serde_json::Value;

use crate::document::{Kind, Node, Problem};

pub(crate) const BUILT_IN: [&str; 4] = ["cwd", "home", "dir", "pi"];

/// A part of a string.
pub(crate) enum Piece<'a> {
    Literal(&'a str),
    /// `\{{`.
    Braces,
    /// What stands between `{{` and `}}`.
    Name(&'a str),
}

pub(crate) fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("{{") {
        let name = after
            .find(['{', '}'])
            .filter(|&end| after[end..].starts_with("}}"))
            .map(|end| &after[..end]);
        text = match (before.strip_suffix('\\'), name) {
            (Some(before), _) => {
                pieces.extend([Piece::Literal(before), Piece::Braces]);
                after
            }
            (None, Some(name)) => {
                pieces.extend([Piece::Literal(before), Piece::Name(name)]);
                &after[name.len() + 2..]
            }
            // One brace only, since a name may start at the next.
            (None, None) => {
                let (literal, rest) = text.split_at(before.len() + 1);
                pieces.push(Piece::Literal(literal));
                rest
            }
        };
    }
    pieces.push(Piece::Literal(text));
    pieces
}

/// The values of one run. Clones share them, since captures are made on other tasks.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    /// A name that will be captured, but has not been, has no value.
    values: Arc<Mutex<HashMap<String, Option<String>>>>,
    /// In a mock, the call's arguments.
    input: Option<Value>,
}

impl Variables {
    pub(crate) fn set(&self, name: &str, value: Option<String>) {
        self.values.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned(), value);
    }

    pub(crate) fn home(&self) -> String {
        self.lookup("home").ok().flatten().unwrap_or_default()
    }

    pub(crate) fn with_input(&self, input: &Value) -> Self {
        Self { values: self.values.clone(), input: Some(input.clone()) }
    }

    /// The value of `name`, or `None` if it is no variable.
    fn lookup(&self, name: &str) -> Result<Option<String>, String> {
        if let Some((input, path)) = self.input.as_ref().zip(name.strip_prefix("input.")) {
            let field =
                input.get(path).or_else(|| input.pointer(&format!("/{}", path.replace('.', "/"))));
            let field =
                field.ok_or_else(|| format!("the call's input has no `{path}`: it was {input}"))?;
            return Ok(Some(field.as_str().map_or_else(|| field.to_string(), str::to_owned)));
        }
        match self.values.lock().unwrap_or_else(PoisonError::into_inner).get(name) {
            Some(None) => Err(format!("`{name}` has not been captured yet")),
            value => Ok(value.cloned().flatten()),
        }
    }

    fn expand(&self, node: &Node, escape: fn(&str) -> String) -> Result<String, Failure> {
        let expanded =
            pieces(node.as_text().unwrap_or_default()).into_iter().map(|piece| match piece {
                Piece::Literal(text) => Ok(text.to_owned()),
                Piece::Braces => Ok(escape("{{")),
                Piece::Name(name) => {
                    Ok(escape(&self.lookup(name)?.unwrap_or_else(|| format!("{{{{{name}}}}}"))))
                }
            });
        expanded
            .collect::<Result<_, String>>()
            .map_err(|message| at(node, FailureKind::Expectation.because(message)))
    }

    pub(crate) fn text(&self, node: &Node) -> Result<String, Failure> {
        self.expand(node, str::to_owned)
    }

    pub(crate) fn regex(&self, node: &Node) -> Result<Regex, Failure> {
        compile_regex(&self.expand(node, regex::escape)?)
            .map_err(|message| at(node, FailureKind::Invalid.because(message)))
    }

    pub(crate) fn value(&self, node: &Node) -> Result<Value, Failure> {
        self.walk(node, false)
    }

    fn walk(&self, node: &Node, in_pattern: bool) -> Result<Value, Failure> {
        match node.kind() {
            Kind::Text(_) => self.text(node).map(Value::from),
            Kind::List(items) => items.iter().map(|item| self.walk(item, in_pattern)).collect(),
            Kind::Object(fields) => {
                let mut object = serde_json::Map::new();
                for (key, value) in fields {
                    let name = self.text(key)?;
                    let value = match name.as_str() {
                        "$matches" if in_pattern && value.as_text().is_some() => {
                            self.expand(value, regex::escape)?.into()
                        }
                        _ => self.walk(value, in_pattern && name != "$equals")?,
                    };
                    if object.insert(name, value).is_some() {
                        return Err(at(
                            key,
                            FailureKind::Invalid
                                .because("with its variables replaced, this key is a duplicate"),
                        ));
                    }
                }
                Ok(object.into())
            }
            _ => Ok(node.to_value()),
        }
    }

    pub(crate) fn pattern(&self, node: &Node, shape: &Shape) -> Result<Placed, Failure> {
        let source = self.walk(node, true)?;
        match Pattern::for_shape(&source, shape) {
            Ok(pattern) => Ok(Placed { pattern, source, node: node.clone() }),
            Err(error) => {
                let (key, value) = follow(node, &source, &error.path);
                Err(at(
                    key.filter(|_| error.in_key).unwrap_or(value),
                    FailureKind::Invalid.because(error.message),
                ))
            }
        }
    }
}

/// A pattern that knows where it was written.
pub(crate) struct Placed {
    pub(crate) pattern: Pattern,
    pub(crate) source: Value,
    pub(crate) node: Node,
}

impl Placed {
    pub(crate) fn check(&self, value: &Value, subject: &str) -> Result<(), Failure> {
        let checked = self.pattern.check(value);
        checked.map_err(|mismatch| {
            at(follow(&self.node, &self.source, &mismatch.path).1, mismatch.failure(subject))
        })
    }
}

/// The key and the value at the end of `path`. Keys may hold variables, so they are found by position.
fn follow<'a>(
    mut node: &'a Node,
    mut expanded: &Value,
    path: &[Segment],
) -> (Option<&'a Node>, &'a Node) {
    let mut last_key = None;
    for segment in path {
        let next = match segment {
            Segment::Index(index) => {
                node.items().get(*index).map(|item| (None, item, &expanded[index]))
            }
            Segment::Key(name) => {
                let position = expanded
                    .as_object()
                    .and_then(|object| object.keys().position(|key| key == name));
                position
                    .and_then(|at| node.fields().get(at))
                    .map(|(key, value)| (Some(key), value, &expanded[name]))
            }
        };
        let Some(next) = next else { break };
        (last_key, node, expanded) = next;
    }
    (last_key, node)
}

pub(crate) fn at(node: &Node, failure: Failure) -> Failure {
    failure.at(Place::Source(node.span()))
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let span = if let Some(Place::Source(span)) = failure.place { Some(span) } else { None };
        Self { span, message: failure.message }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let mut failure = FailureKind::Invalid.because(problem.message);
        failure.place = problem.span.map(Place::Source);
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(text: &str) -> Node {
        Node::new(0..0, Kind::Text(text.to_owned())).unwrap()
    }

    #[test]
    fn known_names_are_replaced_once_and_the_rest_stays_as_typed() {
        let variables = Variables::default().with_input(&serde_json::json!({ "a": { "b": [7] } }));
        variables.set("id", Some("{{id}}.1".to_owned()));
        let text =
            variables.text(&node(r"{{id}} {{other}} \{{id}} {{{id}}} {{input.a.b.0}} {{")).unwrap();
        assert_eq!(text, "{{id}}.1 {{other}} {{id}} {{{id}}.1} 7 {{");
        let regex = variables.regex(&node("^{{id}}$")).unwrap();
        assert!(regex.is_match("{{id}}.1") && !regex.is_match("{{id}}x1"));
    }

    #[test]
    fn a_name_without_a_value_is_a_failure() {
        let variables = Variables::default().with_input(&serde_json::json!({}));
        variables.set("id", None);
        assert_eq!(
            variables.text(&node("{{id}}")).unwrap_err().message,
            "`id` has not been captured yet"
        );
        assert_eq!(
            variables.text(&node("{{input.x}}")).unwrap_err().message,
            "the call's input has no `x`: it was {}"
        );
    }
}
