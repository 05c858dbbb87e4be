//! The text of a first scenario.

use std::collections::HashSet;

use harness_core::{ModelRequest, Record};
use indexmap::IndexSet;
use serde_json::Value;

use super::SCHEMA;

/// Neither runs a tool, whose effects are unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    Greeting,
    MockedCall,
}

pub(super) struct Draft {
    name: String,
    extension: String,
    ui_methods: IndexSet<String>,
}

impl Draft {
    pub(super) fn new(name: String, extension: &str) -> Self {
        Self { name, extension: scalar(extension), ui_methods: IndexSet::new() }
    }

    /// Has a scenario with a turn assert the UI calls of a run without one. That run is the shorter,
    /// so even a call that a timer made should come again.
    pub(super) fn expect_ui_of(&mut self, loaded: &Record) {
        self.ui_methods = loaded.ui.iter().map(|call| scalar(&call.method)).collect();
    }

    /// A scenario with this turn, which asserts what an earlier run of it has `seen`.
    pub(super) fn text(&self, turn: Option<Turn>, seen: Option<&Record>) -> String {
        let does = match turn {
            None => "loads",
            Some(Turn::Greeting) => "loads and takes part in a turn",
            Some(Turn::MockedCall) => "loads and sees a tool call",
        };
        let mut lines = vec![
            format!("# yaml-language-server: $schema=./{SCHEMA}"),
            format!("name: {} {does}", self.name),
            format!("extensions: [{}]", self.extension),
        ];
        lines.extend(turn.into_iter().flat_map(|turn| script(turn, seen)));
        lines.extend(seen.into_iter().flat_map(expectations));
        let calls = self.ui_methods.iter().map(|method| format!("{{ method: {method} }}"));
        lines.extend(turn.and(seen).and(containing(calls)).map(|ui| format!("  ui: {ui}")));
        lines.join("\n") + "\n"
    }
}

fn script(turn: Turn, seen: Option<&Record>) -> Vec<String> {
    let (start, end) = match turn {
        Turn::Greeting => ("script:\n  - when: Hello\n    then:\n      - says: Hello.", None),
        Turn::MockedCall => (
            "mockTools: { bash: README.md }\nscript:\n  - when: List the files\n    then:\n      - calls: bash\n        with: { command: ls }",
            Some("      - says: Done."),
        ),
    };
    let mut lines = vec![start.to_owned()];
    if let Some(record) = seen {
        let outcome = record.tool_calls.first().and_then(|call| call.outcome);
        lines.extend(
            outcome.map(|outcome| format!("        expect: {{ outcome: {} }}", outcome.name())),
        );
        lines.extend(record.requests.first().into_iter().flat_map(|request| sees(request, record)));
    }
    lines.extend(end.map(str::to_owned));
    if let Some(tool) = seen.and_then(|record| record.tools.first()) {
        lines.push(format!(
            "  # To have the model call a tool, which then really runs:\n  # - when: Use it\n  #   then:\n  #     - calls: {}\n  #       with: {{}}\n  #       expect: {{ outcome: ok }}\n  #     - says: Done.",
            scalar(tool)
        ));
    }
    lines
}

/// What the extension added to the model's request.
fn sees(request: &ModelRequest, record: &Record) -> Vec<String> {
    let mut lines = Vec::new();
    let offered = record.tools.iter().filter(|tool| request.tools.contains(tool));
    let offered = containing(offered.map(|tool| scalar(tool)));
    lines.extend(offered.map(|pattern| format!("          tools: {pattern}")));
    if let Some(base) = &request.base_system {
        let own: HashSet<_> = base.lines().collect();
        // A line with a digit or a path may well differ tomorrow, or on another machine.
        let lasts = |line: &str| !line.contains(|c: char| c.is_ascii_digit() || c == '/');
        let mut added = request.system.lines().filter(|line| !own.contains(line)).map(str::trim);
        let line = added.find(|line| (8..200).contains(&line.len()) && lasts(line));
        lines.extend(
            line.map(|line| format!("          system: {{ $contains: {} }}", scalar(line))),
        );
    }
    if !lines.is_empty() {
        lines.insert(0, "        sees:".to_owned());
    }
    lines
}

fn expectations(record: &Record) -> Vec<String> {
    let list =
        |names: &[String]| names.iter().map(|name| scalar(name)).collect::<Vec<_>>().join(", ");
    let mut lines = vec![
        "expect:".to_owned(),
        format!("  tools: [{}]", list(&record.tools)),
        format!("  commands: [{}]", list(&record.commands)),
    ];
    if !record.skills.is_empty() {
        lines.push(format!("  skills: [{}]", list(&record.skills)));
    }
    lines
}

/// A pattern for a list that has all of `items`, unless there is none.
fn containing(items: impl Iterator<Item = String>) -> Option<String> {
    let mut each: Vec<_> = items.map(|item| format!("{{ $contains: {item} }}")).collect();
    if each.len() < 2 { each.pop() } else { Some(format!("{{ $all: [{}] }}", each.join(", "))) }
}

/// `text` in YAML, where it must stay text and hold no variable.
fn scalar(text: &str) -> String {
    let is_plain = (text.starts_with(|c: char| c.is_ascii_alphabetic()) || text.starts_with(".."))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !matches!(
            &*text.to_lowercase(),
            "true" | "false" | "null" | "yes" | "no" | "on" | "off"
        );
    if is_plain { text.to_owned() } else { Value::from(text.replace("{{", r"\{{")).to_string() }
}
