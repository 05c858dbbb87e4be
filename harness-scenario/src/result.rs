//! The verdict on one scenario, in one mode, on one Pi.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_core::{Failure, FailureKind, Mode, Place, Record};
use harness_document::{Invalid, Source};
use harness_process::Toolchain;
use serde::{Serialize, Serializer};

use crate::scenario::{Scenario, file_stem};

/// How a scenario came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It ran, and nothing failed.
    Passed,
    /// It failed.
    Failed,
    /// It is wrong as written.
    Invalid,
}

/// A failure, with its place in the file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseFailure {
    /// What kind of thing went wrong.
    pub kind: FailureKind,
    /// What happened. The first line stands alone.
    pub message: String,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The bytes of the source.
    #[serde(skip)]
    pub span: Option<Range<usize>>,
}

/// One result. It serialises as an item of `results` in `--json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The file.
    #[serde(rename = "file", serialize_with = "path_of")]
    pub source: Arc<Source>,
    /// The scenario's name; for an invalid file, the file's.
    pub name: String,
    /// The mode; `None` for an invalid file.
    pub mode: Option<Mode>,
    /// Pi's version; `None` for an invalid file.
    pub pi: Option<String>,
    /// The verdict.
    pub status: Status,
    /// How long it took.
    #[serde(rename = "durationMs", serialize_with = "milliseconds")]
    pub duration: Duration,
    /// Why it did not pass, in the order in which things went wrong.
    pub failures: Vec<CaseFailure>,
    /// What happened, if it got as far as starting Pi.
    pub record: Option<Record>,
    /// The source files that Pi read, if they were tracked.
    #[serde(skip)]
    pub sources: BTreeSet<PathBuf>,
    /// The snapshot that was written.
    #[serde(skip)]
    pub updated_snapshot: Option<PathBuf>,
    /// The arguments of `pi-harness` that run it again, if `test` would not.
    #[serde(skip)]
    pub rerun: Option<Vec<String>>,
}

fn path_of<S: Serializer>(source: &Arc<Source>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&source.path().display())
}

fn milliseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u128(duration.as_millis())
}

impl CaseResult {
    fn blank(source: &Arc<Source>, name: String) -> Self {
        Self {
            source: source.clone(),
            name,
            mode: None,
            pi: None,
            status: Status::Passed,
            duration: Duration::ZERO,
            failures: Vec::new(),
            record: None,
            sources: BTreeSet::new(),
            updated_snapshot: None,
            rerun: None,
        }
    }

    pub(crate) fn of(scenario: &Scenario, mode: Mode, toolchain: &Toolchain) -> Self {
        let pi = Some(toolchain.pi().version.clone());
        Self { mode: Some(mode), pi, ..Self::blank(scenario.source(), scenario.name().to_owned()) }
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        if self.status != Status::Invalid {
            self.status =
                if failure.kind == FailureKind::Invalid { Status::Invalid } else { Status::Failed };
        }
        let span = if let Some(Place::Source(span)) = failure.place { Some(span) } else { None };
        let line = span.as_ref().map(|span| self.source.line_of(span.start));
        self.failures.push(CaseFailure {
            kind: failure.kind,
            message: failure.message,
            line,
            span,
        });
    }

    /// The file's path, as it was given.
    pub fn file(&self) -> &Path {
        self.source.path()
    }
}

impl From<Invalid> for CaseResult {
    fn from(Invalid { source, problem, .. }: Invalid) -> Self {
        let mut result = Self::blank(&source, file_stem(source.path()));
        result.fail(problem.into());
        result
    }
}
