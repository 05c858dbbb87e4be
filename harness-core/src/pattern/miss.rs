//! Why a value does not match, and how that is put into words.

use serde_json::Value;

use super::outcome::{Mismatch, Segment};
use crate::text::{closest, count, framed, head};

const SHOWN_CHARACTERS: usize = 300;

/// A mismatch that is not yet put into words, since most are discarded by `$none` and its like.
pub(super) struct Miss<'a> {
    /// An operator met a missing value or the wrong type, so no `$not` may turn this into a pass.
    pub(super) inapplicable: bool,
    /// Nothing is wrong but the type of a value that is there. No negative form may hold for that.
    pub(super) wrong_type: bool,
    /// How many parts of the pattern do not hold, and how many held before the first of them.
    pub(super) faults: usize,
    pub(super) held_before: usize,
    pub(super) problem: Problem<'a>,
    /// Both paths run from the fault back to the root.
    pattern_path: Vec<Segment>,
    value_path: Vec<Segment>,
    actual: &'a Value,
    is_negated: bool,
}

pub(super) enum Problem<'a> {
    Differs(&'a Value),
    /// It differs from this only in letter case.
    OtherCase(&'a Value),
    Needs(&'static str),
    Length(usize),
    Lacks(&'a Value),
    /// No item of a list matches, and this one comes closest.
    NoItem(Option<Box<Miss<'a>>>),
    Other(String),
    Says(&'static str),
}

impl<'a> Miss<'a> {
    pub(super) fn new(actual: &'a Value, problem: Problem<'a>) -> Self {
        let (pattern_path, value_path) = (Vec::new(), Vec::new());
        let (inapplicable, wrong_type, is_negated) = (false, false, false);
        Self {
            inapplicable,
            wrong_type,
            faults: 1,
            held_before: 0,
            problem,
            pattern_path,
            value_path,
            actual,
            is_negated,
        }
    }

    /// The pattern needs another kind of value.
    pub(super) fn needs(actual: &'a Value, needed: &'static str) -> Self {
        Self::new(actual, Problem::Needs(needed)).of_type(!actual.is_null())
    }

    pub(super) fn of_type(self, wrong_type: bool) -> Self {
        Self { wrong_type, ..self }
    }

    pub(super) fn inapplicable(self, inapplicable: bool) -> Self {
        Self { inapplicable, ..self }
    }

    /// Whether it is only a word that looks misspelt.
    pub(super) fn is_near(&self) -> bool {
        const LONGEST_WORD: usize = 80;
        match (&self.problem, self.actual) {
            (Problem::Differs(Value::String(wanted)), Value::String(word)) => {
                word.len().max(wanted.len()) <= LONGEST_WORD
                    && closest(wanted, [word.as_str()]).is_some()
            }
            _ => false,
        }
    }

    pub(super) fn in_pattern(mut self, segment: Segment) -> Self {
        self.pattern_path.push(segment);
        self
    }

    pub(super) fn in_value(mut self, segment: Segment) -> Self {
        self.value_path.push(segment);
        self
    }

    /// The failure of a negative form that met this wrong type.
    pub(super) fn negated(self) -> Self {
        match self.problem {
            Problem::NoItem(Some(item)) => {
                let mut item = item.negated();
                item.pattern_path.extend(self.pattern_path);
                item.value_path.extend(self.value_path);
                item
            }
            _ => Self { is_negated: true, inapplicable: true, ..self },
        }
    }

    pub(super) fn explain(self) -> Mismatch {
        let field = self.field();
        let screen = self.actual.as_str().filter(|_| field == "screen");
        let actual = screen.map_or_else(|| show(self.actual), |_| "as below".to_owned());
        let is_of_wrong_type = self.is_negated && !matches!(self.problem, Problem::OtherCase(_));
        let mut problem = match self.problem {
            Problem::OtherCase(name) => format!(
                "was {actual}, which differs from {} only in letter case: write the name as the record has it",
                show(name)
            ),
            Problem::Differs(expected) => format!("was {actual}, not {}", show(expected)),
            Problem::Needs(kind) => format!("was {actual}, but the pattern needs {kind}"),
            Problem::Length(expected) => {
                let items = count(self.actual.as_array().map_or(0, Vec::len), "item", "items");
                format!("had {items}, not {expected}: {actual}")
            }
            Problem::Lacks(part) => {
                let texts = self.actual.as_array().into_iter().flatten().filter_map(Value::as_str);
                let near = part.as_str().and_then(|part| closest(part, texts));
                let near = near.map(|near| format!("\nthe closest item is {}", show(&near.into())));
                format!(
                    "does not contain {}: it was {actual}{}",
                    show(part),
                    near.unwrap_or_default()
                )
            }
            Problem::NoItem(item) => {
                let item = item.map(|item| item.into_closest()).unwrap_or_default();
                format!("has no item that matches: it was {actual}{item}")
            }
            Problem::Other(text) => format!("{text}: it was {actual}"),
            Problem::Says(text) => format!("{text}: it was {actual}"),
        };
        if is_of_wrong_type {
            problem += &format!(
                "\na negative pattern does not hold for a value of the wrong type: {}",
                advice(self.actual)
            );
        }
        problem.extend(screen.map(|screen| format!("\n{}", framed(screen, 0))));
        Mismatch { path: self.pattern_path.into_iter().rev().collect(), field, problem }
    }

    fn into_closest(mut self) -> String {
        let Some(Segment::Index(index)) = self.value_path.pop() else { return String::new() };
        let Mismatch { field, problem, .. } = self.explain();
        let subject = if field.is_empty() { "which".to_owned() } else { format!("whose {field}") };
        format!("\nthe closest is item {index}, {subject} {problem}")
    }

    fn field(&self) -> String {
        let mut field = String::new();
        for segment in self.value_path.iter().rev() {
            match segment {
                Segment::Index(index) => field += &format!("[{index}]"),
                Segment::Key(key) if field.is_empty() => field += key,
                Segment::Key(key) if key.chars().all(char::is_alphanumeric) => {
                    field += &format!(".{key}")
                }
                Segment::Key(key) => field += &format!("[{key:?}]"),
            }
        }
        field
    }
}

/// How to write a pattern for `actual`.
fn advice(actual: &Value) -> String {
    let how = match actual {
        Value::Object(fields) => {
            let key = fields.keys().next().map_or("KEY", String::as_str);
            format!("this is an object, so name the key to look at, as in `{{ {key}: PATTERN }}`")
        }
        Value::Array(_) => {
            "this is a list, so match its items, as in `{ $contains: PATTERN }`".to_owned()
        }
        Value::String(_) => {
            "this is text, so compare it, or use `$contains` or `$matches`".to_owned()
        }
        Value::Number(_) => "this is a number, so compare it, or use `$min` or `$max`".to_owned(),
        _ => "compare this with `true` or `false`".to_owned(),
    };
    format!("{how}; to leave such items out, add a key that tells them apart")
}

pub(super) fn show(value: &Value) -> String {
    match value {
        Value::Null => "missing (null)".to_owned(),
        // A bare word reads best, unless it could be taken for a number or a boolean.
        Value::String(word)
            if word.len() < 40
                && word.starts_with(char::is_alphabetic)
                && word.chars().all(char::is_alphanumeric)
                && !matches!(word.as_str(), "true" | "false" | "null") =>
        {
            format!("`{word}`")
        }
        _ => head(&value.to_string(), SHOWN_CHARACTERS),
    }
}
