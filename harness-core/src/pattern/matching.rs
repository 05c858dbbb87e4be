//! Decides whether a value matches, and why not.
//!
//! There are three verdicts. An operator that meets a missing value or the wrong type is
//! *inapplicable*: it does not hold, and no `$not` around it turns that into a pass.

use serde_json::Value;

use super::{Mismatch, Node, Segment, Term};
use crate::text::{count, head};

const SHOWN_CHARACTERS: usize = 300;

/// A mismatch that is not yet put into words, since most are discarded by `$none` and its like.
pub(super) struct Miss<'a> {
    inapplicable: bool,
    /// Both paths run from the fault back to the root.
    pattern_path: Vec<Segment>,
    value_path: Vec<Segment>,
    actual: &'a Value,
    problem: Problem<'a>,
}

enum Problem<'a> {
    Differs(&'a Value),
    Needs(&'static str),
    Length(usize),
    Lacks(&'a Value),
    Other(String),
    Says(&'static str),
}

type Verdict<'a> = Result<(), Miss<'a>>;

fn miss<'a>(actual: &'a Value, problem: Problem<'a>) -> Miss<'a> {
    let (pattern_path, value_path) = (Vec::new(), Vec::new());
    Miss { inapplicable: false, pattern_path, value_path, actual, problem }
}

fn inapplicable<'a>(actual: &'a Value, needed: &'static str) -> Miss<'a> {
    Miss { inapplicable: true, ..miss(actual, Problem::Needs(needed)) }
}

fn require<'a>(
    holds: bool,
    actual: &'a Value,
    problem: impl FnOnce() -> Problem<'a>,
) -> Verdict<'a> {
    if holds { Ok(()) } else { Err(miss(actual, problem())) }
}

impl Miss<'_> {
    fn in_pattern(mut self, segment: Segment) -> Self {
        self.pattern_path.push(segment);
        self
    }

    fn in_value(mut self, segment: Segment) -> Self {
        self.value_path.push(segment);
        self
    }

    pub(super) fn explain(self) -> Mismatch {
        let actual = show(self.actual);
        let problem = match self.problem {
            Problem::Differs(expected) => format!("was {actual}, not {}", show(expected)),
            Problem::Needs(kind) => format!("was {actual}, but the pattern needs {kind}"),
            Problem::Length(expected) => {
                let items = count(self.actual.as_array().map_or(0, Vec::len), "item", "items");
                format!("had {items}, not {expected}: {actual}")
            }
            Problem::Lacks(part) => format!("does not contain {}: it was {actual}", show(part)),
            Problem::Other(text) => format!("{text}: it was {actual}"),
            Problem::Says(text) => format!("{text}: it was {actual}"),
        };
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
        Mismatch { path: self.pattern_path.into_iter().rev().collect(), field, problem }
    }
}

fn show(value: &Value) -> String {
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

fn equal(left: &Value, right: &Value) -> bool {
    let field = |object: &'_ Value, key: &str, other: &Value| equal(&object[key], other);
    match (left, right) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.iter().all(|(key, value)| field(right, key, value))
                && b.iter().all(|(key, value)| a.contains_key(key) || value.is_null())
        }
        _ => left == right,
    }
}

/// Holds if all do. An inapplicable part outranks a plain mismatch, so that `$not` sees it.
fn all<'a>(verdicts: impl Iterator<Item = Verdict<'a>>) -> Verdict<'a> {
    let mut first = None;
    for miss in verdicts.filter_map(Result::err) {
        let first: &mut Miss = match &mut first {
            None => first.insert(miss),
            Some(first) => {
                first.inapplicable |= miss.inapplicable;
                first
            }
        };
        if first.inapplicable {
            break;
        }
    }
    first.map_or(Ok(()), Err)
}

fn any<'a>(verdicts: impl Iterator<Item = Verdict<'a>>, mut otherwise: Miss<'a>) -> Verdict<'a> {
    for verdict in verdicts {
        match verdict {
            Ok(()) => return Ok(()),
            Err(miss) => otherwise.inapplicable |= miss.inapplicable,
        }
    }
    Err(otherwise)
}

impl Node {
    pub(super) fn holds(&self, value: &Value) -> bool {
        self.check(value).is_ok()
    }

    pub(super) fn check<'a>(&'a self, value: &'a Value) -> Verdict<'a> {
        match self {
            Self::Scalar(expected) => {
                require(equal(expected, value), value, || Problem::Differs(expected))
            }
            Self::List(patterns) => {
                let items =
                    value.as_array().ok_or_else(|| miss(value, Problem::Needs("a list")))?;
                require(items.len() == patterns.len(), value, || Problem::Length(patterns.len()))?;
                all(patterns.iter().enumerate().map(|(index, pattern)| {
                    pattern
                        .check_item(items, index)
                        .map_err(|miss| miss.in_pattern(Segment::Index(index)))
                }))
            }
            Self::Object(terms) => {
                let verdict = all(terms.iter().map(|(key, term)| {
                    term.check(key, value)
                        .map_err(|miss| miss.in_pattern(Segment::Key(key.clone())))
                }));
                let names_keys = terms.iter().any(|(_, term)| matches!(term, Term::Field(_)));
                if (names_keys || terms.is_empty()) && !value.is_object() {
                    let inapplicable = verdict.is_err_and(|miss| miss.inapplicable);
                    return Err(Miss { inapplicable, ..miss(value, Problem::Needs("an object")) });
                }
                verdict
            }
        }
    }

    fn check_item<'a>(&'a self, items: &'a [Value], index: usize) -> Verdict<'a> {
        self.check(&items[index]).map_err(|miss| miss.in_value(Segment::Index(index)))
    }

    fn check_number<'a>(&self, number: usize, of: &'a Value, what: &str) -> Verdict<'a> {
        self.check(&number.into()).map_err(|inner| {
            let inapplicable = inner.inapplicable;
            let wanted = match inner.problem {
                Problem::Differs(expected) => format!("not {}", show(expected)),
                Problem::Other(text) => format!("which {text}"),
                _ => "which does not match".to_owned(),
            };
            let problem = Problem::Other(format!("had {what} of {number}, {wanted}"));
            Miss { inapplicable, ..miss(of, problem) }
        })
    }

    /// Whether `field` is named. A part that takes the value as a whole counts as `whole`.
    pub(super) fn mentions(&self, field: &str, whole: bool) -> bool {
        let Self::Object(terms) = self else { return whole };
        terms.iter().any(|(key, term)| match term {
            Term::Field(_) => key == field,
            Term::Not(inner) => inner.mentions(field, whole),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().any(|part| part.mentions(field, whole))
            }
            Term::Equals(value) => whole || value.get(field).is_some(),
            _ => whole,
        })
    }

    pub(super) fn described_in(&self, value: &Value, field: &str) -> Vec<usize> {
        let Self::Object(terms) = self else { return Vec::new() };
        let described = terms.iter().flat_map(|(key, term)| match term {
            Term::Field(list) if key == field => list.described(&value[field]),
            Term::All(parts) => {
                parts.iter().flat_map(|part| part.described_in(value, field)).collect()
            }
            Term::Any(parts) => {
                let holding = parts.iter().filter(|part| part.holds(value));
                holding.flat_map(|part| part.described_in(value, field)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }

    fn described(&self, list: &Value) -> Vec<usize> {
        let Some(items) = list.as_array().filter(|_| self.holds(list)) else { return Vec::new() };
        let Self::Object(terms) = self else { return (0..items.len()).collect() };
        let described = terms.iter().flat_map(|(_, term)| match term {
            Term::Contains(item) | Term::Every(item) | Term::Count { filter: item, .. } => {
                (0..items.len()).filter(|&index| item.holds(&items[index])).collect()
            }
            Term::First(_) => vec![0],
            Term::Last(_) => vec![items.len() - 1],
            Term::Equals(_) => (0..items.len()).collect(),
            Term::All(parts) | Term::Any(parts) => {
                parts.iter().flat_map(|part| part.described(list)).collect()
            }
            _ => Vec::new(),
        });
        described.collect()
    }
}

impl Term {
    fn check<'a>(&'a self, key: &str, value: &'a Value) -> Verdict<'a> {
        let items = || value.as_array().ok_or_else(|| inapplicable(value, "a list"));
        let number = || value.as_f64().ok_or_else(|| inapplicable(value, "a number"));
        let last = || {
            items()?.len().checked_sub(1).ok_or_else(|| inapplicable(value, "at least one item"))
        };
        match self {
            Self::Field(pattern) => pattern
                .check(&value[key])
                .map_err(|miss| miss.in_value(Segment::Key(key.to_owned()))),
            Self::Contains(pattern) => contains(pattern, value),
            Self::Matches(regex) => {
                let text = value.as_str().ok_or_else(|| inapplicable(value, "text"))?;
                require(regex.is_match(text), value, || {
                    Problem::Other(format!("does not match /{regex}/"))
                })
            }
            Self::Len(pattern) => {
                let length = match value {
                    Value::String(text) => text.chars().count(),
                    Value::Array(items) => items.len(),
                    _ => return Err(inapplicable(value, "text or a list")),
                };
                pattern.check_number(length, value, "a length")
            }
            Self::Min(bound) => {
                require(number()? >= *bound, value, || Problem::Other(format!("is below {bound}")))
            }
            Self::Max(bound) => {
                require(number()? <= *bound, value, || Problem::Other(format!("is above {bound}")))
            }
            Self::Every(pattern) => {
                let items = items()?;
                require(!items.is_empty(), value, || Problem::Needs("at least one item"))?;
                all((0..items.len()).map(|index| pattern.check_item(items, index)))
            }
            Self::None(pattern) => {
                let found = items()?.iter().enumerate().find(|(_, item)| pattern.holds(item));
                found.map_or(Ok(()), |(index, item)| {
                    Err(miss(item, Problem::Says("matches, and none should"))
                        .in_value(Segment::Index(index)))
                })
            }
            Self::First(pattern) => pattern.check_item(items()?, last().map(|_| 0)?),
            Self::Last(pattern) => pattern.check_item(items()?, last()?),
            Self::Count { filter, is } => {
                let matching = items()?.iter().filter(|item| filter.holds(item)).count();
                is.check_number(matching, value, "a count of matching items")
                    .map_err(|miss| miss.in_pattern(Segment::Key("is".to_owned())))
            }
            Self::Not(pattern) => match pattern.check(value) {
                Ok(()) => Err(miss(value, Problem::Says("matches, and should not"))),
                Err(miss) if miss.inapplicable => Err(miss),
                // Only a scalar can be compared with nothing.
                Err(_) if value.is_null() && !matches!(pattern, Node::Scalar(_)) => {
                    Err(inapplicable(value, "a value"))
                }
                Err(_) => Ok(()),
            },
            Self::All(patterns) => all(patterns.iter().enumerate().map(|(index, pattern)| {
                pattern.check(value).map_err(|miss| miss.in_pattern(Segment::Index(index)))
            })),
            Self::Any(patterns) => any(
                patterns.iter().map(|pattern| pattern.check(value)),
                miss(value, Problem::Says("matches none of the alternatives")),
            ),
            Self::Equals(expected) => {
                require(equal(expected, value), value, || Problem::Differs(expected))
            }
        }
    }
}

fn contains<'a>(pattern: &'a Node, value: &'a Value) -> Verdict<'a> {
    let problem = || match pattern {
        Node::Scalar(part) => Problem::Lacks(part),
        _ => Problem::Says("has no item that matches"),
    };
    match (value, pattern) {
        (Value::String(text), Node::Scalar(Value::String(part))) => {
            require(text.contains(part), value, problem)
        }
        (Value::Array(items), _) => {
            any(items.iter().map(|item| pattern.check(item)), miss(value, problem()))
        }
        (_, Node::Scalar(Value::String(_))) => Err(inapplicable(value, "text or a list")),
        _ => Err(inapplicable(value, "a list")),
    }
}
