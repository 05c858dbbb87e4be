//! Takes out of a record what differs from one run to the next.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Mark, ModelRequest, Record, View};
use crate::mode::Mode;

const PI_PROMPT: &str = "{{Pi's system prompt}}";

/// Keys whose numbers are clock readings.
const CLOCKS: [&str; 3] = ["timestamp", "durationMs", "wall_time_seconds"];

static VOLATILE: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "{{id}}"),
        (r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}[:-][0-9]{2}[:-][0-9]{2}([.-][0-9]+)?Z?", "{{time}}"),
        // What `mkdtemp` adds to a folder's name.
        (r#"(\{\{tmp\}\}/[^/\s"]*)[0-9A-Za-z]{6}/"#, "${1}XXXXXX/"),
    ]
    .map(|(source, name)| (Regex::new(source).expect("the expression is fixed"), name))
});

/// Texts that differ between runs, and the names that stand for them.
#[derive(Clone, Debug, Default)]
pub struct Redactions(Vec<(String, String)>);

impl Redactions {
    /// Hides `text` behind `{{name}}`.
    pub fn add(&mut self, text: impl Into<String>, name: &str) {
        let text = text.into();
        // A folder must not hide the start of a longer path that has a name of its own.
        let position = self.0.partition_point(|(other, _)| other.len() >= text.len());
        if text.len() > 1 {
            self.0.insert(position, (text, format!("{{{{{name}}}}}")));
        }
    }

    /// `text` with the added texts, UUIDs and timestamps hidden.
    pub fn apply(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        VOLATILE
            .iter()
            .fold(text, |text, (regex, name)| regex.replace_all(&text, *name).into_owned())
    }

    /// Hides the same in every text of `value`, and clock readings too.
    pub fn apply_to(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.apply(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply_to(item)),
            Value::Object(fields) => {
                let redact = |(key, mut value): (String, Value)| {
                    if value.is_number() && CLOCKS.contains(&key.as_str()) {
                        value = "{{time}}".into();
                    }
                    self.apply_to(&mut value);
                    (self.apply(&key), value)
                };
                *fields = std::mem::take(fields).into_iter().map(redact).collect();
            }
            _ => {}
        }
    }
}

impl Record {
    /// The record as a snapshot holds it: no raw events, payloads, ids, times or temporary paths.
    ///
    /// Of each system prompt only what extensions changed is kept, so that a snapshot outlives Pi's
    /// own wording.
    pub fn normalised(&self) -> Value {
        let wanted = |field: &str| match field {
            "events" => false,
            "stdout" => self.mode == Mode::Print,
            _ => true,
        };
        let bare = Self { requests: Vec::new(), events: Vec::new(), ..self.clone() };
        let mut document =
            View { record: &bare, since: Mark::default(), wanted: &wanted }.to_value();
        document["requests"] = self.requests.iter().map(normalised_request).collect();
        for call in document["toolCalls"].as_array_mut().into_iter().flatten() {
            call.as_object_mut().and_then(|call| call.shift_remove("toolCallId"));
        }
        self.redactions.apply_to(&mut document);
        document
    }
}

fn normalised_request(request: &ModelRequest) -> Value {
    let mut document: Value =
        request.fields(&|field| !matches!(field, "text" | "payload")).collect();
    if let Some(base) = &request.base_system {
        let own: HashSet<_> = base.lines().collect();
        let lines = request.system.lines().filter(|line| !line.is_empty());
        let mut lines: Vec<_> =
            lines.map(|line| if own.contains(line) { PI_PROMPT } else { line }).collect();
        lines.dedup_by(|a, b| *a == PI_PROMPT && *b == PI_PROMPT);
        document["system"] = lines.join("\n").into();
    }
    document
}
