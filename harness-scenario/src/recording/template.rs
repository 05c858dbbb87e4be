//! Writes recorded values so that a scenario's variables and patterns give them back.

use std::ops::Range;
use std::sync::LazyLock;

use harness_core::internal::with_slashes;
use regex::Regex;
use serde_json::{Map, Value, json};

/// What a tool makes anew each time that it runs, and what may take its place in a replay.
const FRESH: [(&str, &str); 5] = [
    (UUID, UUID),
    (ISO_TIME, ISO_TIME),
    (r"\b[12][0-9]{9}(?:[0-9]{3})?\b", "[0-9]+"),
    (r#"(?i:\b(?:p?pid|process(?: id)?)[ :=#"]+)[0-9]+"#, r#"[A-Za-z :=#"]+[0-9]+"#),
    (r#"\B(?:/private)?/(?:tmp|var/tmp|var/folders)/[^\s"'`),]+"#, r#"/[^\s"'`),]+"#),
];
const UUID: &str = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const ISO_TIME: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.][0-9]+)?";
static ANY_FRESH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&FRESH.map(|(found, _)| format!("({found})")).join("|"))
        .expect("the expression is fixed")
});
/// Seconds and milliseconds since 1970, in this century.
const EPOCH_TIMES: [Range<f64>; 2] = [1e9..3e9, 1e12..3e12];
/// Keys whose numbers come from a clock, or name a process.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i:^(timestamp|duration|elapsed)|^wall_?time)|[a-z](At|_at|Pid|_pid)$|^(p?pid|process_?[iI]d)$")
        .expect("the expression is fixed")
});

pub(super) fn escape(text: &str) -> String {
    text.replace("{{", "\\{{")
}

pub(super) struct Template<'a> {
    /// The working directory of the conversation.
    pub(super) cwd: &'a str,
}

impl Template<'_> {
    pub(super) fn text(&self, text: &str) -> String {
        self.around_cwd(text, escape)
    }

    pub(super) fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (self.text(key), self.value(value))).collect()
            }
            _ => value.clone(),
        }
    }

    /// A pattern for `value`. It sets `loosened` if that takes any id or time for a recorded one.
    pub(super) fn pattern(&self, value: &Value, loosened: &mut bool) -> Value {
        match value {
            Value::Number(number)
                if number
                    .as_f64()
                    .is_some_and(|n| EPOCH_TIMES.iter().any(|times| times.contains(&n))) =>
            {
                *loosened = true;
                json!({ "$min": EPOCH_TIMES[0].start as u64 })
            }
            Value::String(text) if ANY_FRESH.is_match(&self.text(text)) => {
                *loosened = true;
                json!({ "$matches": format!("^{}$", self.around_cwd(text, expression)) })
            }
            Value::Array(items) => items.iter().map(|item| self.pattern(item, loosened)).collect(),
            // As a pattern, `{}` would match any object, and a `$` key would be an operator.
            Value::Object(fields)
                if fields.is_empty() || fields.keys().any(|key| key.starts_with('$')) =>
            {
                json!({ "$equals": self.value(value) })
            }
            Value::Object(fields) => {
                let mut patterns = Map::new();
                for (key, value) in fields {
                    let is_clock = value.as_f64().is_some_and(|n| n >= 0.0) && CLOCK.is_match(key);
                    *loosened |= is_clock;
                    let pattern =
                        if is_clock { json!({ "$min": 0 }) } else { self.pattern(value, loosened) };
                    patterns.insert(self.text(key), pattern);
                }
                patterns.into()
            }
            _ => self.value(value),
        }
    }

    /// `text` with `{{cwd}}` for the working directory, and the rest put through `write`.
    fn around_cwd(&self, text: &str, write: fn(&str) -> String) -> String {
        let (cwd, text) = (with_slashes(self.cwd), &*with_slashes(text));
        let cwd = cwd.trim_end_matches('/');
        let in_name = |character: char| character.is_alphanumeric() || "_-".contains(character);
        let (mut written, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(cwd).filter(|_| !cwd.is_empty()) {
            let (before, after) = (&text[..at], &text[at + cwd.len()..]);
            let is_longer_path = before.ends_with(|last| in_name(last) || ".~".contains(last))
                || after.trim_start_matches('.').starts_with(in_name);
            // After these, the variable's braces would be read as something else.
            if !is_longer_path && !before.ends_with(['\\', '{']) {
                written += &(write(&text[done..at]) + "{{cwd}}");
                done = at + cwd.len();
            }
        }
        written + &write(&text[done..])
    }
}

fn expression(text: &str) -> String {
    let (mut source, mut done) = (String::new(), 0);
    for found in ANY_FRESH.captures_iter(text) {
        let whole = found.get_match();
        source += &regex::escape(&text[done..whole.start()]);
        source.extend(
            (0..FRESH.len()).find(|kind| found.get(kind + 1).is_some()).map(|kind| FRESH[kind].1),
        );
        done = whole.end();
    }
    source + &regex::escape(&text[done..])
}
