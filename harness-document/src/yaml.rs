//! YAML 1.2 with its core schema, in which `No` is text.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Tag};

use crate::node::{Kind, Node, number, too_deep};
use crate::problem::{MAX_DEPTH, MAX_VALUES, Problem};

/// A list or an object whose end has not come yet.
struct Open {
    start: usize,
    anchor: usize,
    children: Vec<Node>,
}

/// Turns the parser's positions, which count characters, into bytes.
struct Offsets<'a> {
    text: &'a str,
    characters: usize,
    bytes: usize,
}

impl Offsets<'_> {
    /// Positions come nearly in order, so walking from the last one keeps this linear.
    fn of(&mut self, marker: Marker) -> usize {
        let (before, after) = self.text.split_at(self.bytes);
        if marker.index() >= self.characters {
            for character in after.chars().take(marker.index() - self.characters) {
                (self.characters, self.bytes) =
                    (self.characters + 1, self.bytes + character.len_utf8());
            }
        } else {
            for character in before.chars().rev().take(self.characters - marker.index()) {
                (self.characters, self.bytes) =
                    (self.characters - 1, self.bytes - character.len_utf8());
            }
        }
        self.bytes
    }
}

pub(crate) fn parse(text: &str) -> Result<Option<Node>, Problem> {
    let mut offsets = Offsets { text, characters: 0, bytes: 0 };
    let (mut open, mut anchors, mut root) =
        (Vec::<Open>::new(), HashMap::<usize, Node>::new(), None::<Node>);
    let (mut merged, mut unread) = (0, 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let at = offsets.of(*error.marker());
            // The parser stumbles only later, so such a space is the likelier cause.
            refuse_no_break_space(text, unread.min(at)..at).err().unwrap_or_else(|| {
                Problem::new(at..at + 1, format!("not valid YAML: {}", error.info()))
            })
        })?;
        let span = offsets.of(span.start)..offsets.of(span.end);
        if matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..)) {
            refuse_no_break_space(text, span.clone())?;
        }
        unread = span.end;
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let kind = scalar(&text, style, tag.as_deref(), &span)?;
                (Node::new(span, kind)?, anchor)
            }
            Event::Alias(anchor) => {
                let target = anchors.get(&anchor).cloned();
                (
                    target.ok_or_else(|| {
                        Problem::new(span, "an alias cannot be inside what it refers to")
                    })?,
                    0,
                )
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                refuse_custom(tag.as_deref(), &span)?;
                if open.len() > MAX_DEPTH {
                    return Err(too_deep(span));
                }
                open.push(Open { start: span.start, anchor, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { start, anchor, children }) = open.pop() else { continue };
                let kind = if event == Event::SequenceEnd {
                    Kind::List(children)
                } else {
                    object(&children, &mut merged)?
                };
                let node = Node::new(start..span.end, kind).map_err(|mut problem| {
                    if !anchors.is_empty() && problem.message.contains("over the limit") {
                        problem.message.insert_str(0, "with its aliases expanded, ");
                    }
                    problem
                });
                (node?, anchor)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match (open.last_mut(), &root) {
            (Some(parent), _) => parent.children.push(node),
            (None, _) if matches!(node.kind(), Kind::Null) => {}
            (None, None) => root = Some(node),
            (None, Some(_)) => {
                return Err(
                    node.problem("a file holds one document: list several scenarios under `tests`")
                );
            }
        }
    }
    Ok(root)
}

/// Text copied from a web page has no-break spaces, which YAML takes for letters. Where one stands
/// for indentation or follows `:` or `-`, the file would silently have another structure.
fn refuse_no_break_space(text: &str, within: Range<usize>) -> Result<(), Problem> {
    let part = text.get(within.clone()).unwrap_or_default();
    let misplaced = part.match_indices('\u{a0}').find(|(at, _)| {
        let before = part[..*at].trim_end_matches(' ');
        matches!(before, "" | "-") || before.ends_with([':', '\n']) || before.ends_with(" -")
    });
    misplaced.map_or(Ok(()), |(at, space)| {
        let at = within.start + at;
        Err(Problem::new(
            at..at + space.len(),
            "this is a no-break space: type a plain one, or put quotes around the text",
        ))
    })
}

fn refuse_custom(tag: Option<&Tag>, span: &Range<usize>) -> Result<(), Problem> {
    match tag.filter(|tag| !tag.is_yaml_core_schema()) {
        Some(_) => Err(Problem::new(
            span.clone(),
            "YAML reads a leading `!` as a tag: put quotes around the text",
        )),
        None => Ok(()),
    }
}

fn scalar(
    text: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    span: &Range<usize>,
) -> Result<Kind, Problem> {
    refuse_custom(tag, span)?;
    let radix = |prefix, radix| {
        let value = u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()?;
        Some(Kind::Number(value.into(), text.to_owned()))
    };
    Ok(match text {
        _ if style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str") => {
            Kind::Text(text.to_owned())
        }
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true, text.to_owned()),
        "false" | "False" | "FALSE" => Kind::Bool(false, text.to_owned()),
        _ => number(text)
            .or_else(|| radix("0x", 16))
            .or_else(|| radix("0o", 8))
            .unwrap_or_else(|| Kind::Text(text.to_owned())),
    })
}

/// In quotes, which make its span longer, `<<` is a key like any other.
fn is_merge(key: &Node) -> bool {
    key.as_text() == Some("<<") && key.span().len() == 2
}

/// Pairs keys with values, and fills in what `<<` merges. `merged` counts those for the whole file.
fn object(children: &[Node], merged: &mut usize) -> Result<Kind, Problem> {
    let pairs = children.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone()));
    let (merges, mut fields): (Vec<_>, Vec<_>) = pairs.partition(|(key, _)| is_merge(key));
    let name = |key: &Node| key.as_text().map(str::to_owned);
    let mut names: HashSet<_> =
        fields.iter().filter(|_| !merges.is_empty()).map(|(key, _)| name(key)).collect();
    for source in merges.iter().flat_map(|(_, sources)| sources.items()) {
        *merged += source.fields().len();
        if !matches!(source.kind(), Kind::Object(_)) {
            return Err(source.problem("`<<` merges objects only"));
        } else if *merged > MAX_VALUES {
            return Err(
                source.problem(format!("`<<` merges more than the limit of {MAX_VALUES} values"))
            );
        }
        fields.extend(source.fields().iter().filter(|(key, _)| names.insert(name(key))).cloned());
    }
    Ok(Kind::Object(fields))
}
