//! Takes out of a record what differs from one run to the next.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::paths::with_slashes;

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

/// What Pi's interface draws from the clock, or from the length of a prompt that holds paths.
static VOLATILE_ON_SCREEN: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
    [
        (r"[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]", "*"),
        (r"\b(Took|Elapsed) ([0-9]+[hm] )*[0-9.]+m?s\b", "$1 {{time}}"),
        (r"(?m)\([0-9]+s\)$", "({{time}})"),
        (r"\b[0-9]{1,2}:[0-9]{2}:[0-9]{2}(\s[AP]M)?\b", "{{time}}"),
        // The gap after it grows and shrinks with the figure.
        (r"[0-9]+\.[0-9]%(/[0-9.]+[kM]?( \(auto\))?) *", "{{context}}$1  "),
        (r"\b(Compacted from) [0-9][0-9,.\s]* tokens", "$1 {{count}} tokens"),
    ]
    .map(|(source, name)| (Regex::new(source).expect("the expression is fixed"), name))
});

/// Less of a path than this, before an ellipsis, could be anything.
const SHORTEST_CUT_PATH: usize = 6;

/// Texts that differ between runs, and the names that stand for them.
#[derive(Clone, Debug, Default)]
pub struct Redactions(Vec<(String, String)>);

impl Redactions {
    /// Hides `text` behind `{{name}}`.
    pub fn add(&mut self, text: impl Into<String>, name: &str) {
        let text = text.into();
        let respelt = with_slashes(&text).into_owned();
        if respelt != text {
            // A file URL has one more slash before the drive.
            self.insert(
                format!("file:///{}", respelt.replace(' ', "%20")),
                format!("file://{{{{{name}}}}}"),
            );
            self.insert(respelt, format!("{{{{{name}}}}}"));
        }
        self.insert(text, format!("{{{{{name}}}}}"));
    }

    fn insert(&mut self, text: String, shown: String) {
        // A folder must not hide the start of a longer path that has a name of its own.
        let position = self.0.partition_point(|(other, _)| other.len() >= text.len());
        if text.len() > 1 {
            self.0.insert(position, (text, shown));
        }
    }

    /// `text` with the added texts, UUIDs and timestamps hidden.
    pub fn apply(&self, text: &str) -> String {
        let text = self
            .0
            .iter()
            .fold(with_slashes(text).into_owned(), |text, (from, to)| text.replace(from, to));
        VOLATILE
            .iter()
            .fold(text, |text, (regex, name)| regex.replace_all(&text, *name).into_owned())
    }

    /// Hides the same on a screen, where a path may be wrapped or cut short.
    pub(super) fn apply_to_screen(&self, screen: &str) -> String {
        let (mut text, mut rest) = (String::new(), screen);
        while let Some(next) = rest.chars().next() {
            let (shown, length) =
                self.drawn_at(rest).unwrap_or((&rest[..next.len_utf8()], next.len_utf8()));
            text.push_str(shown);
            rest = &rest[length..];
            if length > next.len_utf8() && cfg!(windows) {
                let (inside, after) =
                    rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
                text.push_str(&inside.replace('\\', "/"));
                rest = after;
            }
        }
        let text = VOLATILE_ON_SCREEN.iter().fold(self.apply(&text), |text, (regex, name)| {
            regex.replace_all(&text, *name).into_owned()
        });
        text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    /// The name of the text that `screen` starts with, and how many bytes of `screen` it covers.
    fn drawn_at(&self, screen: &str) -> Option<(&str, usize)> {
        let drawn = self.0.iter().filter_map(|(text, name)| {
            let (length, whole) = drawn_length(text, screen)?;
            // What is left of a cut path may fit several, and the footer's is the working directory.
            Some(((length, whole, name == "{{cwd}}"), name.as_str()))
        });
        drawn.max().map(|((length, ..), name)| (name, length))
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

/// How many bytes at the start of `screen` show `text`, and whether they show all of it.
fn drawn_length(text: &str, screen: &str) -> Option<(usize, bool)> {
    let mut rest = screen;
    for (shown, character) in text.chars().enumerate() {
        let unwrapped =
            rest.strip_prefix('\n').filter(|_| shown > 0).map(|row| row.trim_start_matches(' '));
        let Some(after) = unwrapped.unwrap_or(rest).strip_prefix(character) else {
            let after = rest.strip_prefix("...").or(rest.strip_prefix('…'))?;
            return (shown >= SHORTEST_CUT_PATH).then_some((screen.len() - after.len(), false));
        };
        rest = after;
    }
    Some((screen.len() - rest.len(), true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_screen_reads_the_same_however_its_paths_and_figures_were_drawn() {
        let mut redactions = Redactions::default();
        for (path, name) in
            [("/tmp/x1", "run"), ("/tmp/x1/app", "cwd"), ("/tmp/x1/home/me", "home")]
        {
            redactions.add(path, name);
        }
        for (drawn, normalised) in [
            ("/tmp/x1/app (main)", "{{cwd}} (main)"),
            ("/tmp/x1/a...", "{{cwd}}"),
            ("/tmp/x...", "{{cwd}}"),
            ("/tmp/x1/ho…", "{{home}}"),
            ("in /tmp/x\n 1/app/a.txt", "in {{cwd}}/a.txt"),
            ("/t... and so on...", "/t... and so on..."),
            (
                "── ⠹ Working\n Took 1m 2s\nSure? (9s)",
                "── * Working\n Took {{time}}\nSure? ({{time}})",
            ),
            ("at 9:05:59 PM", "at {{time}}"),
            ("↑10 9.9%/128k (auto)     m", "↑10 {{context}}/128k (auto)  m"),
            ("↑10 10.0%/128k (auto)    m", "↑10 {{context}}/128k (auto)  m"),
            ("Compacted from 1,204 tokens", "Compacted from {{count}} tokens"),
        ] {
            assert_eq!(redactions.apply_to_screen(drawn), normalised);
        }
    }
}
