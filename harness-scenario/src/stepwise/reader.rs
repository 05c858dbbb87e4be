//! Lowers the parts of a test as it hands them over.

use std::sync::LazyLock;

use harness_core::internal::suggest;
use harness_core::{Failure, Mode};
use harness_document::{At, Node, Problem};
use serde_json::Value;

use super::paths::Paths;
use crate::format::{EntryKeys, ScenarioKeys};
use crate::lower::Lowering;
use crate::schema::guest_keys;
use crate::script::{Entry, PatternTemplate, Settings};

/// The keys that only a file has, each with what a test does instead.
const OF_FILES: [(&str, &str); 4] = [
    ("script", "give the entries to `run`"),
    ("modes", "give one `mode`"),
    ("tests", "start a Pi in each test"),
    ("snapshot", "give `snapshot()` or `transcript()` to the test runner's own snapshots"),
];

static OF_GUESTS: LazyLock<Vec<String>> = LazyLock::new(guest_keys);

pub(super) struct Reader {
    pub(super) lowering: Lowering,
    pub(super) paths: Paths,
    pub(super) mode: Mode,
}

impl Reader {
    /// The settings, and the pattern that the record must match in the end.
    pub(super) fn settings(
        &mut self,
        options: &Value,
        is_guest: bool,
    ) -> Result<(Settings, Option<PatternTemplate>), Failure> {
        self.read("options", options, |lowering, node| {
            refuse_keys(node, is_guest)?;
            let keys: At<ScenarioKeys> = node.read()?;
            lowering.declare(keys.children.iter().flat_map(|child| &child.then))?;
            let settings = lowering.settings(&keys)?;
            Ok((
                settings,
                keys.expect.as_ref().map(|node| lowering.record_pattern(node)).transpose()?,
            ))
        })
    }

    pub(super) fn entries(&mut self, entries: &Value) -> Result<Vec<Entry>, Failure> {
        self.read("entries", entries, |lowering, node| {
            let entries: Vec<At<EntryKeys>> = node.read()?;
            lowering.declare(entries.iter().flat_map(|entry| &entry.then))?;
            lowering.entries(&entries)
        })
    }

    pub(super) fn pattern(&mut self, pattern: &Value) -> Result<PatternTemplate, Failure> {
        self.read("pattern", pattern, |lowering, node| lowering.record_pattern(node))
    }

    /// What is refused leaves no trace, so the test can go on.
    fn read<T>(
        &mut self,
        name: &str,
        value: &Value,
        lower: impl FnOnce(&mut Lowering, &Node) -> Result<T, Problem>,
    ) -> Result<T, Failure> {
        let mut lowering = self.lowering.clone();
        let lowered = self
            .paths
            .node(name, value)
            .and_then(|node| lowering.taking_every_function(&node, lower));
        let lowered =
            lowered.and_then(|lowered| lowering.needs().check(self.mode).map(|()| lowered));
        lowered
            .inspect(|_| self.lowering = lowering)
            .map_err(|problem| self.paths.name(problem.into()))
    }
}

fn refuse_keys(options: &Node, is_guest: bool) -> Result<(), Problem> {
    for (key, _) in options.fields() {
        let name = key.as_text().unwrap_or_default();
        if is_guest && !OF_GUESTS.iter().any(|key| key == name) {
            let hint = suggest(
                name,
                ["cwd", "extensionFactories", "strict"]
                    .into_iter()
                    .chain(OF_GUESTS.iter().map(String::as_str)),
            );
            return Err(key.problem(format!("`createTestSession` has no option `{name}`: {hint}")));
        }
        if let Some((_, instead)) = OF_FILES.iter().find(|(of_files, _)| *of_files == name) {
            return Err(key.problem(format!("`{name}` is a key of scenario files: {instead}")));
        }
    }
    Ok(())
}
