//! Decides whether a value matches.
//!
//! A match may hold, fail, or be undecided because a value has the wrong type. An undecided part
//! does not hold, and neither does any negation of it.

use std::cmp::Reverse;

use serde_json::Value;

use super::miss::{Miss, Problem, show};
use super::outcome::Segment;
use super::syntax::{Node, Term};
use crate::paths::in_either_spelling;

type Match<'a> = Result<(), Miss<'a>>;

fn inapplicable<'a>(actual: &'a Value, needed: &'static str) -> Miss<'a> {
    Miss::needs(actual, needed).inapplicable(true)
}

fn require<'a>(holds: bool, actual: &'a Value, problem: impl FnOnce() -> Problem<'a>) -> Match<'a> {
    if holds { Ok(()) } else { Err(Miss::new(actual, problem())) }
}

fn compare<'a>(expected: &'a Value, actual: &'a Value) -> Match<'a> {
    let form = |value: &Value| (value.is_array(), value.is_object());
    let wrong_type = !expected.is_null() && !actual.is_null() && form(expected) != form(actual);
    require(equal(expected, actual), actual, || Problem::Differs(expected))
        .map_err(|miss| miss.of_type(wrong_type))
}

/// Leaves a match undecided if it would hold but for the letter case.
fn other_case<'a>(
    name: &'a Value,
    actual: &'a Value,
    holds: fn(&str, &str) -> bool,
) -> Option<Miss<'a>> {
    let folded = |value: &Value| value.as_str().map(str::to_lowercase);
    holds(&folded(name)?, &folded(actual)?)
        .then(|| Miss::new(actual, Problem::OtherCase(name)).of_type(true))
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
        (Value::String(expected), Value::String(actual)) => {
            in_either_spelling(actual, |text| text == expected)
        }
        _ => left == right,
    }
}

/// Holds if all do. One part that plainly fails decides the whole, whatever types the others met.
fn all<'a>(parts: impl Iterator<Item = Match<'a>>) -> Match<'a> {
    let mut misses = parts.enumerate().filter_map(|(index, part)| Some((index, part.err()?)));
    let Some((index, mut first)) = misses.next() else { return Ok(()) };
    first.held_before += index;
    for (_, miss) in misses {
        first.inapplicable |= miss.inapplicable;
        first.wrong_type &= miss.wrong_type;
        first.faults += miss.faults;
    }
    Err(first)
}

/// How a pattern fares on each item of a list.
struct Survey<'a> {
    matching: Vec<usize>,
    undecided: usize,
    inapplicable: bool,
    /// An undecided item if there is one, since all else in it matched.
    closest: Option<Miss<'a>>,
}

impl Node {
    pub(super) fn holds(&self, value: &Value) -> bool {
        self.check(value).is_ok()
    }

    pub(super) fn check<'a>(&'a self, value: &'a Value) -> Match<'a> {
        match self {
            Self::Scalar(expected) => compare(expected, value),
            Self::Name(expected) => compare(expected, value).map_err(|miss| {
                other_case(expected, value, |name, text| name == text).unwrap_or(miss)
            }),
            Self::List(patterns) => {
                let items = value.as_array().ok_or_else(|| Miss::needs(value, "a list"))?;
                require(items.len() == patterns.len(), value, || Problem::Length(patterns.len()))?;
                all(patterns.iter().enumerate().map(|(index, pattern)| {
                    pattern
                        .check_item(items, index)
                        .map_err(|miss| miss.in_pattern(Segment::Index(index)))
                }))
            }
            Self::Object(terms) => {
                let matched = all(terms.iter().map(|(key, term)| {
                    term.check(value).map_err(|miss| miss.in_pattern(Segment::Key(key.clone())))
                }));
                if (self.names_keys() || terms.is_empty()) && !value.is_object() {
                    let inapplicable = matched.is_err_and(|miss| miss.inapplicable);
                    return Err(Miss::needs(value, "an object").inapplicable(inapplicable));
                }
                matched
            }
        }
    }

    fn names_keys(&self) -> bool {
        matches!(self, Self::Object(terms) if terms.iter().any(|(_, term)| matches!(term, Term::Field(..))))
    }

    fn check_item<'a>(&'a self, items: &'a [Value], index: usize) -> Match<'a> {
        self.check(&items[index]).map_err(|miss| miss.in_value(Segment::Index(index)))
    }

    fn survey<'a>(&'a self, items: &'a [Value]) -> Survey<'a> {
        // A list such as a call's `args` holds several types, and a plain value speaks of its own.
        let is_its_type = |item: &Value| match self {
            Self::Scalar(_) | Self::Name(_) => {
                !item.is_array() && !item.is_object() && !item.is_null()
            }
            Self::List(_) => item.is_array(),
            Self::Object(_) => self.names_keys() && item.is_object(),
        };
        let picks_its_type = items.iter().any(is_its_type);
        let mut survey =
            Survey { matching: Vec::new(), undecided: 0, inapplicable: false, closest: None };
        let distance = |miss: &Miss| {
            (!miss.wrong_type, miss.faults, Reverse(miss.held_before), !miss.is_near())
        };
        for (index, item) in items.iter().enumerate() {
            match self.check_item(items, index) {
                Ok(()) => survey.matching.push(index),
                Err(miss) => {
                    survey.inapplicable |= miss.inapplicable;
                    if picks_its_type && !is_its_type(item) {
                        continue;
                    }
                    survey.undecided += usize::from(miss.wrong_type);
                    if survey.closest.as_ref().is_none_or(|best| distance(&miss) < distance(best)) {
                        survey.closest = Some(miss);
                    }
                }
            }
        }
        survey
    }

    fn check_number<'a>(&self, number: usize, of: &'a Value, what: &str) -> Match<'a> {
        self.check(&number.into()).map_err(|inner| {
            let wanted = match inner.problem {
                Problem::Differs(expected) => format!("not {}", show(expected)),
                Problem::Other(text) => format!("which {text}"),
                _ => "which does not match".to_owned(),
            };
            let problem = Problem::Other(format!("had {what} of {number}, {wanted}"));
            Miss::new(of, problem).inapplicable(inner.inapplicable).of_type(inner.wrong_type)
        })
    }
}

impl Term {
    fn check<'a>(&'a self, value: &'a Value) -> Match<'a> {
        let items = || value.as_array().ok_or_else(|| inapplicable(value, "a list"));
        let number = || value.as_f64().ok_or_else(|| inapplicable(value, "a number"));
        let empty = || Miss::new(value, Problem::Needs("at least one item"));
        let last = || items()?.len().checked_sub(1).ok_or_else(|| empty().inapplicable(true));
        match self {
            Self::Field(key, pattern) => pattern
                .check(&value[key])
                .map_err(|miss| miss.in_value(Segment::Key(key.to_owned()))),
            Self::Contains(pattern) => contains(pattern, value),
            Self::Matches(regex) => {
                let text = value.as_str().ok_or_else(|| inapplicable(value, "text"))?;
                require(in_either_spelling(text, |text| regex.is_match(text)), value, || {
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
            Self::Every(pattern) => match items()? {
                items if items.is_empty() => Err(empty()),
                items => all((0..items.len()).map(|index| pattern.check_item(items, index))),
            },
            Self::None(pattern) => none(pattern, items()?),
            Self::First(pattern) => pattern.check_item(items()?, last().map(|_| 0)?),
            Self::Last(pattern) => pattern.check_item(items()?, last()?),
            Self::Count { filter, is } => count(filter.survey(items()?), is, value),
            Self::Not(pattern) => match pattern.check(value) {
                Ok(()) => Err(Miss::new(value, Problem::Says("matches, and should not"))),
                Err(miss) if miss.wrong_type => Err(miss.negated()),
                Err(miss) if miss.inapplicable => Err(miss),
                // Only a scalar can be compared with nothing.
                Err(_)
                    if value.is_null() && !matches!(pattern, Node::Scalar(_) | Node::Name(_)) =>
                {
                    Err(inapplicable(value, "a value"))
                }
                Err(_) => Ok(()),
            },
            Self::All(patterns) => all(patterns.iter().enumerate().map(|(index, pattern)| {
                pattern.check(value).map_err(|miss| miss.in_pattern(Segment::Index(index)))
            })),
            Self::Any(patterns) => any(patterns, value),
            Self::Equals(expected) => compare(expected, value),
        }
    }
}

fn any<'a>(patterns: &'a [Node], value: &'a Value) -> Match<'a> {
    let mut none = Miss::new(value, Problem::Says("matches none of the alternatives"));
    for pattern in patterns {
        let Err(miss) = pattern.check(value) else { return Ok(()) };
        none.inapplicable |= miss.inapplicable;
        none.wrong_type |= miss.wrong_type;
    }
    Err(none)
}

fn none<'a>(pattern: &'a Node, items: &'a [Value]) -> Match<'a> {
    let survey = pattern.survey(items);
    if let Some(&index) = survey.matching.first() {
        let miss = Miss::new(&items[index], Problem::Says("matches, and none should"));
        return Err(miss.in_value(Segment::Index(index)));
    }
    survey.closest.filter(|miss| miss.wrong_type).map_or(Ok(()), |miss| Err(miss.negated()))
}

/// The count is decided if it makes no difference how many of the undecided items match.
fn count<'a>(survey: Survey<'a>, is: &Node, list: &'a Value) -> Match<'a> {
    let least = survey.matching.len();
    let check = |number| is.check_number(number, list, "a count of matching items");
    let matched = check(least).map_err(|miss| miss.in_pattern(Segment::Key("is".to_owned())));
    let is_decided = (least + 1..=least + survey.undecided)
        .all(|number| check(number).is_ok() == matched.is_ok());
    match survey.closest.filter(|_| !is_decided) {
        Some(undecided) => Err(undecided.negated().in_pattern(Segment::Key("where".to_owned()))),
        None => matched,
    }
}

fn contains<'a>(pattern: &'a Node, value: &'a Value) -> Match<'a> {
    match (value, pattern) {
        (Value::String(text), Node::Scalar(part @ Value::String(wanted))) => {
            require(in_either_spelling(text, |text| text.contains(wanted)), value, || {
                Problem::Lacks(part)
            })
        }
        (Value::String(text), Node::Name(part @ Value::String(wanted))) => {
            require(in_either_spelling(text, |text| text.contains(wanted)), value, || {
                Problem::Lacks(part)
            })
            .map_err(|miss| {
                other_case(part, value, |part, text| text.contains(part)).unwrap_or(miss)
            })
        }
        (Value::Array(items), _) => {
            let survey = pattern.survey(items);
            let wrong_type = survey.undecided > 0;
            let problem = || match pattern {
                Node::Scalar(part) if !wrong_type => Problem::Lacks(part),
                _ => Problem::NoItem(survey.closest.map(Box::new)),
            };
            require(!survey.matching.is_empty(), value, problem)
                .map_err(|miss| miss.inapplicable(survey.inapplicable).of_type(wrong_type))
        }
        (_, Node::Scalar(Value::String(_)) | Node::Name(_)) => {
            Err(inapplicable(value, "text or a list"))
        }
        _ => Err(inapplicable(value, "a list")),
    }
}
