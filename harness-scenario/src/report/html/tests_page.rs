//! The same page for the tests of a TypeScript test runner, which gives their verdicts.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use askama::Template;
use harness_core::Record;
use harness_core::record::Coverage;
use harness_process::SetupError;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::timeline::{self, Step};
use super::{Case, Top, shown, write_end};
use crate::report::explain::one_line;
use crate::report::file::ReportFile;
use crate::result::Status;

/// How a test that used Pi ended.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestOutcome {
    /// The runner's id for it, which a retry or a rerun keeps.
    id: String,
    file: String,
    name: String,
    duration_ms: f64,
    /// Its errors, as text.
    failures: Vec<String>,
}

/// Collects tests, and writes their page at the end.
pub struct TestPage {
    file: ReportFile,
    /// Whether each passed, and its part of the page.
    tests: IndexMap<String, (bool, String)>,
    started: Instant,
}

impl TestPage {
    /// Creates the file, with the folders above it.
    pub fn create(path: &Path) -> Result<Self, SetupError> {
        Ok(Self {
            file: ReportFile::create(path)?,
            tests: IndexMap::new(),
            started: Instant::now(),
        })
    }

    /// Adds a test with the records of its sessions, in place of an earlier run of it.
    pub fn add(&mut self, test: TestOutcome, records: &[Arc<Record>]) {
        let (passed, mut steps) = (test.failures.is_empty(), Vec::new());
        for (record, number) in records.iter().zip(1..) {
            let text = format!("session {number}, in {} mode", record.mode);
            steps.extend((records.len() > 1).then(|| Step {
                label: "pi",
                text,
                ..Step::default()
            }));
            steps.extend(timeline::steps(record));
        }
        let case = Case {
            status: if passed { Status::Passed } else { Status::Failed },
            name: one_line(&test.name),
            details: format!("{} · {:.0} ms", one_line(&test.file), test.duration_ms),
            failures: test.failures.iter().map(|failure| shown(failure)).collect(),
            rerun: None,
            steps,
        };
        self.tests.insert(test.id, (passed, case.to_string()));
    }

    /// Writes the page, with failures first. `problem` is what else fails the run.
    pub fn finish(&mut self, coverage: &Coverage, problem: Option<String>) -> std::io::Result<()> {
        self.tests.sort_by_key(|_, (passed, _)| *passed);
        let failed = self.tests.values().filter(|(passed, _)| !passed).count();
        let passed = self.tests.len() - failed;
        let top = Top {
            passed: passed > 0 && failed == 0 && problem.is_none(),
            counts: format!("Tests that use Pi: {passed} passed, {failed} failed"),
            seconds: self.started.elapsed().as_secs_f64(),
            problems: Vec::from_iter(problem),
            matrix: None,
            can_filter: passed > 0 && failed > 0,
        };
        self.file.write(|out| {
            top.write_into(out)?;
            self.tests.values().try_for_each(|(_, part)| out.write_all(part.as_bytes()))?;
            write_end(coverage, out)
        })
    }
}
