//! Text and JSON with `{{name}}` in them.

use std::ops::Range;

use harness_core::pattern::Segment;
use harness_core::{Failure, FailureKind, Place};
use serde_json::Value;

use crate::variables::Variables;

/// Bytes of a scenario's source.
pub(crate) type Span = Range<usize>;

pub(crate) fn at(span: &Span, failure: Failure) -> Failure {
    failure.at(Place::Source(span.clone()))
}

/// Text that may hold variables.
#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub(crate) span: Span,
    written: String,
    pieces: Vec<Piece>,
}

/// A part of a template. A range is of the text as it was written.
#[derive(Clone, Debug)]
enum Piece {
    Literal(Range<usize>),
    /// `\{{`.
    Braces,
    /// What stands between `{{` and `}}`.
    Name(Range<usize>),
}

impl Template {
    pub(crate) fn parse(written: &str, span: Span) -> Self {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while let Some(open) = written[start..].find("{{").map(|offset| start + offset) {
            let inner = open + 2;
            let close = written[inner..].find(['{', '}']).map(|offset| inner + offset);
            start = match close.filter(|&close| written[close..].starts_with("}}")) {
                _ if written[start..open].ends_with('\\') => {
                    pieces.extend([Piece::Literal(start..open - 1), Piece::Braces]);
                    inner
                }
                Some(close) => {
                    pieces.extend([Piece::Literal(start..open), Piece::Name(inner..close)]);
                    close + 2
                }
                // One brace only, since a name may start at the next.
                None => {
                    pieces.push(Piece::Literal(start..open + 1));
                    open + 1
                }
            };
        }
        pieces.push(Piece::Literal(start..written.len()));
        Self { span, written: written.to_owned(), pieces }
    }

    /// Text in which braces mean nothing.
    pub(crate) fn literal(written: &str, span: Span) -> Self {
        Self { span, written: written.to_owned(), pieces: vec![Piece::Literal(0..written.len())] }
    }

    pub(crate) fn written(&self) -> &str {
        &self.written
    }

    /// What it has between double braces. Those that are no variable stay as they are.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Name(name) => Some(&self.written[name.clone()]),
            Piece::Literal(_) | Piece::Braces => None,
        })
    }

    pub(crate) fn expand(&self, variables: &Variables) -> Result<String, Failure> {
        self.expand_with(variables, str::to_owned)
    }

    /// The source of a regular expression, in which a variable's value matches only itself.
    pub(crate) fn expand_as_regex(&self, variables: &Variables) -> Result<String, Failure> {
        self.expand_with(variables, regex::escape)
    }

    fn expand_with(
        &self,
        variables: &Variables,
        escape: fn(&str) -> String,
    ) -> Result<String, Failure> {
        let expanded = self.pieces.iter().map(|piece| match piece {
            Piece::Literal(text) => Ok(self.written[text.clone()].to_owned()),
            Piece::Braces => Ok(escape("{{")),
            Piece::Name(name) => {
                let value = variables.lookup(&self.written[name.clone()])?;
                Ok(escape(value.as_deref().unwrap_or(&self.written[name.start - 2..name.end + 2])))
            }
        });
        expanded
            .collect::<Result<_, String>>()
            .map_err(|message| at(&self.span, FailureKind::Expectation.because(message)))
    }
}

/// JSON whose keys and texts may hold variables.
#[derive(Clone, Debug)]
pub(crate) struct ValueTemplate {
    pub(crate) span: Span,
    pub(crate) kind: ValueKind,
}

#[derive(Clone, Debug)]
pub(crate) enum ValueKind {
    /// Null, a boolean or a number.
    Scalar(Value),
    Text(Template),
    /// The operand of a pattern's `$matches`.
    Regex(Template),
    List(Vec<ValueTemplate>),
    Object(Vec<(Template, ValueTemplate)>),
}

impl ValueTemplate {
    pub(crate) fn expand(&self, variables: &Variables) -> Result<Value, Failure> {
        match &self.kind {
            ValueKind::Scalar(value) => Ok(value.clone()),
            ValueKind::Text(text) => text.expand(variables).map(Value::from),
            ValueKind::Regex(source) => source.expand_as_regex(variables).map(Value::from),
            ValueKind::List(items) => items.iter().map(|item| item.expand(variables)).collect(),
            ValueKind::Object(fields) => {
                let mut object = serde_json::Map::new();
                for (key, value) in fields {
                    if object.insert(key.expand(variables)?, value.expand(variables)?).is_some() {
                        let message = "with its variables replaced, this key is a duplicate";
                        return Err(at(&key.span, FailureKind::Invalid.because(message)));
                    }
                }
                Ok(object.into())
            }
        }
    }

    /// Whether it expands to the same value in every run.
    pub(crate) fn is_constant(&self) -> bool {
        let has_no_name = |text: &Template| text.names().next().is_none();
        match &self.kind {
            ValueKind::Scalar(_) => true,
            ValueKind::Text(text) | ValueKind::Regex(text) => has_no_name(text),
            ValueKind::List(items) => items.iter().all(Self::is_constant),
            ValueKind::Object(fields) => {
                fields.iter().all(|(key, value)| has_no_name(key) && value.is_constant())
            }
        }
    }

    /// The keys and values of an object; none for anything else.
    pub(crate) fn fields(&self) -> &[(Template, Self)] {
        if let ValueKind::Object(fields) = &self.kind { fields } else { &[] }
    }

    /// The key that is written as `name`, and its value.
    pub(crate) fn field(&self, name: &str) -> Option<&(Template, Self)> {
        self.fields().iter().find(|(key, _)| key.written() == name)
    }

    /// The items of a list; anything else counts as a list of itself.
    pub(crate) fn items(&self) -> &[Self] {
        if let ValueKind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    /// The places of the key and of the value at the end of `path`, which leads through `expanded`.
    /// Keys may hold variables, so they are found by position.
    pub(crate) fn follow(&self, mut expanded: &Value, path: &[Segment]) -> (Option<&Span>, &Span) {
        let (mut last_key, mut template) = (None, self);
        for segment in path {
            let next = match segment {
                Segment::Index(index) => {
                    template.items().get(*index).map(|item| (None, item, &expanded[index]))
                }
                Segment::Key(name) => expanded
                    .as_object()
                    .and_then(|object| object.keys().position(|key| key == name))
                    .and_then(|position| template.fields().get(position))
                    .map(|(key, value)| (Some(&key.span), value, &expanded[name])),
            };
            let Some(next) = next else { break };
            (last_key, template, expanded) = next;
        }
        (last_key, &template.span)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn template(text: &str) -> Template {
        Template::parse(text, 0..0)
    }

    #[test]
    fn known_names_are_replaced_once_and_the_rest_stays_as_typed() {
        let variables = Variables::default().with_input(&json!({ "a": { "b": [7] } }));
        variables.set("id", "{{id}}.1");
        let text = template(r"{{id}} {{other}} \{{id}} {{{id}}} {{input.a.b.0}} {{");
        assert_eq!(text.expand(&variables).unwrap(), "{{id}}.1 {{other}} {{id}} {{{id}}.1} 7 {{");
        let source = template("^{{id}}$").expand_as_regex(&variables).unwrap();
        let regex = regex::Regex::new(&source).unwrap();
        assert!(regex.is_match("{{id}}.1") && !regex.is_match("{{id}}x1"));
    }

    #[test]
    fn a_name_without_a_value_is_a_failure() {
        let variables = Variables::default().with_input(&json!({}));
        variables.declare("id");
        let failure = |text| template(text).expand(&variables).unwrap_err().message;
        assert_eq!(failure("{{id}}"), "`id` has not been captured yet");
        assert_eq!(failure("{{input.x}}"), "the call's input has no `x`: it was {}");
    }
}
