//! The record as snapshots hold it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::fields::{Mark, Record};
use super::first_format;
use super::request::ModelRequest;
use super::screen::Screen;
use crate::mode::Mode;

const PI_PROMPT: &str = "{{Pi's system prompt}}";

/// Keys of items whose values differ between runs, machines or APIs.
const UNSTABLE_KEYS: [&str; 5] = ["toolCallId", "parentToolCallId", "stack", "headers", "updates"];

impl Record {
    /// A copy whose snapshots and transcript have what was published on the event bus.
    #[must_use]
    pub fn with_bus(&self) -> Self {
        Self { shows_bus: true, ..self.clone() }
    }

    /// The screen's text as a snapshot holds it: no spinner, clock, duration, size of the context
    /// or temporary path. It is empty outside `tui` mode.
    pub fn normalised_screen(&self) -> String {
        let text = self.screen.as_ref().map(Screen::text).unwrap_or_default();
        self.redactions.apply_to_screen(&text)
    }

    /// The record as a snapshot of format 1 holds it. Its keys never change.
    ///
    /// It misses a system prompt that was cut and a tool that describes itself differently, so prefer
    /// [`snapshot`](Self::snapshot) in a new test.
    pub fn normalised(&self) -> Value {
        let mut document = self.stable_part(&first_format::has_field, added_to_prompt);
        for (field, items) in document.as_object_mut().into_iter().flatten() {
            for item in items.as_array_mut().into_iter().flatten() {
                first_format::hide_additions(field, item, |_| false);
            }
        }
        document
    }

    /// The record as a snapshot holds it: no raw events, payloads, ids, times or temporary paths.
    ///
    /// Of each system prompt only what extensions added or removed is kept, so that a snapshot outlives
    /// Pi's own wording. A later release may add keys, which [`snapshot_like`](Self::snapshot_like) leaves out.
    pub fn snapshot(&self) -> Value {
        let mut document = json!({ "format": 2 });
        if let Value::Object(fields) = self.stable_part(&|_| true, changes_to_prompt) {
            fields.into_iter().for_each(|(field, value)| document[field] = value);
        }
        let mut definitions = self.definitions.clone();
        definitions.iter_mut().for_each(|definition| definition.parameters.sort_all_objects());
        document["definitions"] = json!(definitions);
        self.redactions.apply_to(&mut document["definitions"]);
        document
    }

    /// The snapshot to compare with a stored one: in its format, and without keys that the record
    /// gained after it was stored.
    pub fn snapshot_like(&self, stored: &Value) -> Value {
        if stored.get("format").is_none() {
            return self.normalised();
        }
        let mut document = self.snapshot();
        if let Some(fields) = document.as_object_mut() {
            fields.retain(|field, _| {
                first_format::has_field(field) || field == "bus" || stored.get(field).is_some()
            });
            for (field, items) in fields {
                for (index, item) in items.as_array_mut().into_iter().flatten().enumerate() {
                    let stored = stored[field].get(index);
                    first_format::hide_additions(field, item, |key| {
                        key == REMOVED_FROM_PROMPT
                            || stored.is_none_or(|item| item.get(key).is_some())
                    });
                }
            }
        }
        document
    }

    fn stable_part(
        &self,
        has_field: &dyn Fn(&str) -> bool,
        describe_prompt: fn(&str, &str, &mut Value),
    ) -> Value {
        let wanted = |field: &str| match field {
            "events" | "leaks" | "otherPrograms" => false,
            "bus" => self.shows_bus && has_field(field),
            "stdout" => self.mode == Mode::Print,
            _ => has_field(field),
        };
        let bare = Self { requests: Vec::new(), events: Vec::new(), ..self.clone() };
        let mut document = bare.to_value(Mark::default(), &wanted);
        // Stored snapshots have only what the mocks saw.
        for field in &self.unmocked {
            document.get_mut(field).into_iter().for_each(|list| *list = json!([]));
        }
        let request = |request: &ModelRequest| {
            let mut document: Value =
                request.fields(&|field| !matches!(field, "text" | "payload")).collect();
            if let Some(base) = &request.base_system {
                describe_prompt(base, &request.system, &mut document);
            }
            document
        };
        document["requests"] = self.requests.iter().map(request).collect();
        let lists = document
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter_map(|(_, list)| list.as_array_mut());
        for item in lists.flatten().filter_map(Value::as_object_mut) {
            item.retain(|key, _| !UNSTABLE_KEYS.contains(&key.as_str()));
        }
        self.redactions.apply_to(&mut document);
        if self.screen.is_some() {
            // A row a line, so that a diff shows which changed.
            document["screen"] = self.normalised_screen().lines().collect();
        }
        document
    }
}

fn lines(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.lines().filter(|line| !line.is_empty())
}

/// `prompt`, with one marker for each stretch of lines that `is_pis` accepts.
fn folded(prompt: &str, mut is_pis: impl FnMut(&str) -> bool) -> Value {
    let mut lines: Vec<_> =
        lines(prompt).map(|line| if is_pis(line) { PI_PROMPT } else { line }).collect();
    lines.dedup_by(|a, b| *a == PI_PROMPT && *b == PI_PROMPT);
    lines.join("\n").into()
}

fn added_to_prompt(base: &str, sent: &str, request: &mut Value) {
    let own: HashSet<_> = base.lines().collect();
    request["system"] = folded(sent, |line| own.contains(line));
}

const REMOVED_FROM_PROMPT: &str = "removedFromSystem";

/// Shows a cut by the lines that it removed or, if they are fewer, by those that it left.
fn changes_to_prompt(base: &str, sent: &str, request: &mut Value) {
    let mut unused = HashMap::<&str, usize>::new();
    lines(base).for_each(|line| *unused.entry(line).or_default() += 1);
    let mut take = |line: &str| {
        let left = unused.get_mut(line).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    };
    request["system"] = folded(sent, &mut take);
    let removed: Vec<_> = lines(base).filter(|line| take(line)).collect();
    if removed.len() * 2 > lines(base).count() {
        request["system"] = folded(sent, |_| false);
    } else if !removed.is_empty() {
        request[REMOVED_FROM_PROMPT] = removed.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::items::ExtensionError;

    fn sent(prompt: &str) -> Record {
        let mut request = ModelRequest::new(prompt.into(), Vec::new(), Vec::new(), Vec::new());
        request.base_system = Some("a\nb\n\nc\nd".into());
        Record { requests: vec![request], ..Record::new(Mode::Session) }
    }

    #[test]
    fn every_change_to_a_prompt_gives_another_snapshot() {
        let prompts =
            ["a\nb\nc\nd", "a\nb\nc", "a\nb\nd", "a", "b", "a\nb\nc\nd\nd", "a\nb\nc\nd\nx", "x"];
        let snapshots: HashSet<_> =
            prompts.iter().map(|prompt| sent(prompt).snapshot().to_string()).collect();
        assert_eq!(snapshots.len(), prompts.len());
        assert_eq!(
            sent("a\nb\nc\nd\nx").snapshot()["requests"][0]["system"],
            "{{Pi's system prompt}}\nx"
        );
    }

    #[test]
    fn a_stored_snapshot_ignores_later_fields_and_still_sees_a_cut() {
        let mut record = sent("a\nb\nc\nd");
        record.extension_errors.push(ExtensionError::default());
        let mut stored = record.snapshot();
        stored.as_object_mut().unwrap().shift_remove("nestedCalls").unwrap();
        assert_eq!(record.snapshot_like(&stored), stored);
        assert_eq!(record.snapshot_like(&record.normalised()), record.normalised());
        record.requests = sent("a\nb\nc").requests;
        assert_eq!(record.snapshot_like(&stored)["requests"][0][REMOVED_FROM_PROMPT], json!(["d"]));
    }
}
