//! The `--junit` file.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use harness_core::FailureKind;
use harness_core::internal::head;
use harness_process::SetupError;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explain::{explain, one_line, visible};
use super::file::ReportFile;
use crate::result::{CaseResult, Status};
use crate::suite::{Event, Reporter, Summary};

/// Of one failure's text. Every one is held until the end.
const MOST_CHARACTERS: usize = 16_000;

/// Writes JUnit XML, with a suite for each file, when a run ends.
pub struct JunitReporter {
    file: ReportFile,
    cases: BTreeMap<usize, (String, TestCase)>,
}

impl JunitReporter {
    /// Creates the file, with the folders above it.
    pub fn create(path: &Path) -> Result<Self, SetupError> {
        Ok(Self { file: ReportFile::create(path)?, cases: BTreeMap::new() })
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let mut suites = IndexMap::new();
        let cases = std::mem::take(&mut self.cases).into_values();
        // A CI system keeps one case of each name, so a repeat's failure could hide behind a pass.
        let mut names = HashSet::new();
        for (file, mut case) in cases.chain(unfinished(summary)) {
            let name = case.name.as_str().to_owned();
            for number in 2.. {
                if names.insert((file.clone(), case.name.as_str().to_owned())) {
                    break;
                }
                case.name = format!("{name} #{number}").into();
            }
            suites.entry(file).or_insert_with_key(|file| TestSuite::new(file)).add_test_case(case);
        }
        let mut report = Report::new("pi-harness");
        report.set_time(summary.duration).add_test_suites(suites.into_values());
        self.file.write(|out| report.serialize(out).map_err(io::Error::other))
    }
}

impl Reporter for JunitReporter {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Result { index, result } => drop(self.cases.insert(*index, case_of(result))),
            Event::Finished(summary) => self.finish(summary)?,
            Event::Started { .. } | Event::Running { .. } => {}
        }
        Ok(())
    }
}

fn case_of(result: &CaseResult) -> (String, TestCase) {
    let mut status = TestCaseStatus::success();
    if let Some(first) = result.failures.first() {
        let did_not_run = result.status == Status::Invalid || first.kind == FailureKind::Setup;
        let kind = if did_not_run { NonSuccessKind::Error } else { NonSuccessKind::Failure };
        status = TestCaseStatus::non_success(kind);
        status
            .set_type(first.kind.name())
            .set_message(one_line(&head(first.message.lines().next().unwrap_or_default(), 1000)))
            .set_description(text(&head(&explain(result, false), MOST_CHARACTERS)));
    }
    let name = match result.mode.zip(result.pi.as_ref()) {
        Some((mode, pi)) => format!("{} ({mode}, Pi {pi})", result.name),
        None => result.name.clone(),
    };
    let file = one_line(&result.file().to_string_lossy());
    let mut case = TestCase::new(one_line(&name), status);
    case.set_classname(&file).set_time(result.duration);
    case.extra.insert("file".into(), file.as_str().into());
    (file, case)
}

/// A CI system reads only the file, so a run that was cut short must not look whole there.
fn unfinished(summary: &Summary) -> Option<(String, TestCase)> {
    let mut reasons = summary.errors.clone();
    reasons.extend(summary.interrupted.then(|| "the run was interrupted".to_owned()));
    let mut status = if reasons.is_empty() {
        TestCaseStatus::skipped()
    } else {
        TestCaseStatus::non_success(NonSuccessKind::Error)
    };
    reasons.extend((summary.not_run > 0).then(|| format!("{} not run", summary.not_run)));
    status.set_message(one_line(reasons.first()?)).set_description(text(&reasons.join("\n")));
    let mut case = TestCase::new("the whole run", status);
    case.set_classname("pi-harness");
    Some(("pi-harness".to_owned(), case))
}

/// quick-junit would drop tabs.
fn text(text: &str) -> String {
    visible(text).replace('\t', r"\t")
}
