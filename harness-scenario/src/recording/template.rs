//! Writes recorded values so that a scenario's variables and patterns give them back.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

/// What a tool makes anew each time that it runs.
const FRESH: [&str; 2] = [
    "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.][0-9]+)?",
];

static ANY_FRESH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("({})|{}", FRESH[0], FRESH[1])).expect("the expression is fixed")
});

/// Keys whose numbers come from a clock.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i:^(timestamp|duration|elapsed)|^wall_?time)|[a-z](At|_at)$")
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
            Value::String(text) if ANY_FRESH.is_match(text) => {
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
        let cwd = self.cwd.trim_end_matches('/');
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
        source += FRESH[usize::from(found.get(1).is_none())];
        done = whole.end();
    }
    source + &regex::escape(&text[done..])
}
