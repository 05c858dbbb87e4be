//! The `--html` page. It has no script and loads nothing.

mod screen;
mod source;
mod tests_page;
mod timeline;

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use harness_core::internal::head;
use harness_core::record::Coverage;
use harness_process::SetupError;

use super::explain::{describe_failure, one_line, rerun_command, visible};
use super::file::ReportFile;
use super::matrix::Matrix;
use super::spool::Spool;
use super::text::{counts, flaky};
use crate::result::{CaseResult, Status};
use crate::suite::{Event, Reporter, Summary, Verdict};
pub use tests_page::{TestOutcome, TestPage};
use timeline::Step;

/// Of any one text.
const MOST_CHARACTERS: usize = 20_000;

/// Writes one self-contained page, with a timeline for each scenario, when a run ends.
pub struct HtmlReporter {
    file: ReportFile,
    /// Failures come first.
    cases: Spool<(bool, usize)>,
}

#[derive(Template)]
#[template(path = "top.html")]
struct Top {
    passed: bool,
    counts: String,
    seconds: f64,
    problems: Vec<String>,
    matrix: Option<Matrix>,
    can_filter: bool,
}

#[derive(Template)]
#[template(path = "case.html")]
struct Case {
    status: Status,
    name: String,
    details: String,
    failures: Vec<String>,
    rerun: Option<String>,
    steps: Vec<Step>,
}

impl HtmlReporter {
    /// Creates the file, with the folders above it.
    pub fn create(path: &Path) -> Result<Self, SetupError> {
        Ok(Self { file: ReportFile::create(path)?, cases: Spool::default() })
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let interrupted = summary.interrupted.then(|| "The run was interrupted.".to_owned());
        let errors = summary.errors.iter().map(|error| shown(error));
        let flaky = flaky(summary).map(|line| format!("Flaky: {line}"));
        let top = Top {
            passed: summary.verdict() == Verdict::Passed,
            counts: counts(summary),
            seconds: summary.duration.as_secs_f64(),
            problems: interrupted
                .into_iter()
                .chain(errors)
                .chain(flaky)
                .chain(summary.coverage_shortfall.clone())
                .collect(),
            matrix: Matrix::of(summary),
            can_filter: summary.passed > 0 && summary.failed > 0,
        };
        let mut cases = std::mem::take(&mut self.cases);
        self.file.write(|out| {
            top.write_into(out)?;
            while cases.first().is_some() {
                cases.pop(out)?;
            }
            write_end(&summary.coverage, out)
        })
    }
}

impl Reporter for HtmlReporter {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Result { index, result } => {
                let key = (result.status == Status::Passed, *index);
                self.cases.put(key, |out| Case::of(result).write_into(out))
            }
            Event::Finished(summary) => self.finish(summary),
            Event::Started { .. } | Event::Running { .. } => Ok(()),
        }
    }
}

impl Case {
    fn of(result: &CaseResult) -> Self {
        let mut details = one_line(&result.file().to_string_lossy());
        if let Some((mode, pi)) = result.mode.zip(result.pi.as_ref()) {
            details += &format!(" · {mode} · Pi {pi} · {} ms", result.duration.as_millis());
        }
        let failures = result.failures.iter();
        Self {
            status: result.status,
            name: one_line(&result.name),
            details,
            failures: failures
                .map(|failure| shown(&describe_failure(result, failure, false)))
                .collect(),
            rerun: (result.status == Status::Failed).then(|| visible(&rerun_command(result))),
            steps: result.record.as_ref().map(timeline::steps).unwrap_or_default(),
        }
    }
}

fn write_end(coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    for (path, file) in coverage.files() {
        source::Covered::of(path, file).write_into(out)?;
    }
    out.write_all(b"\n</main>\n</body>\n</html>\n")
}

/// A user's text as the page shows it. The templates escape its markup.
fn shown(text: &str) -> String {
    visible(head(text, MOST_CHARACTERS).trim_end())
}
