//! The totals of a run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use harness_core::Mode;
use harness_core::record::Coverage;

use super::select::Suite;
use crate::result::{CaseResult, Status};

/// How a whole run came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Everything passed.
    Passed,
    /// A scenario failed.
    Failed,
    /// Input was invalid, nothing was found, or there was no way to run.
    CouldNotRun,
    /// The user stopped it.
    Interrupted,
}

/// How often one case passed and failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tally {
    /// The scenario's file.
    pub file: PathBuf,
    /// Its name.
    pub name: String,
    /// The mode.
    pub mode: Mode,
    /// Pi's version.
    pub pi: String,
    /// Runs that passed.
    pub passed: usize,
    /// Runs that did not.
    pub failed: usize,
}

impl Tally {
    /// Whether repeats of the case disagreed.
    pub fn is_flaky(&self) -> bool {
        self.passed > 0 && self.failed > 0
    }
}

/// The totals of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Results that passed.
    pub passed: usize,
    /// Results that did not, invalid ones included.
    pub failed: usize,
    /// Results that were invalid.
    pub invalid: usize,
    /// Cases that the choice of modes left out.
    pub excluded: usize,
    /// Cases with no result, after a failure under fail-fast, an interruption or an error.
    pub not_run: usize,
    /// Whether the user stopped the run.
    pub interrupted: bool,
    /// What kept the run, or a report, from being made.
    pub errors: Vec<String>,
    /// How long it took.
    pub duration: Duration,
    /// The lines of the extensions that ran, if the run [measured](crate::RunOptions::coverage) that.
    pub coverage: Coverage,
    /// Why the coverage fails the run, if it is under the schedule's minimum.
    pub coverage_shortfall: Option<String>,
    tallies: BTreeMap<usize, Tally>,
    pub(super) could_not_run: bool,
}

impl Summary {
    pub(super) fn of(suite: &Suite, total: usize) -> Self {
        let errors = Vec::from_iter(suite.error());
        Self { excluded: suite.excluded, not_run: total, errors, ..Self::default() }
    }

    pub(super) fn count(&mut self, case: Option<usize>, result: &CaseResult) {
        let passed = usize::from(result.status == Status::Passed);
        result.record.iter().for_each(|record| self.coverage.merge(&record.coverage));
        self.not_run -= 1;
        self.passed += passed;
        self.failed += 1 - passed;
        self.invalid += usize::from(result.status == Status::Invalid);
        if let (Some(case), Some(mode), Some(pi)) = (case, result.mode, &result.pi) {
            let tally = self.tallies.entry(case).or_insert_with(|| Tally {
                file: result.file().to_owned(),
                name: result.name.clone(),
                mode,
                pi: pi.clone(),
                passed: 0,
                failed: 0,
            });
            tally.passed += passed;
            tally.failed += 1 - passed;
        }
    }

    pub(super) fn require_coverage(&mut self, minimum: f64) {
        let (covered, lines) = self.coverage.totals();
        self.coverage_shortfall =
            (self.coverage.percent().unwrap_or_default() < minimum).then(|| {
                format!("{covered} of {lines} lines ran, which is under the minimum of {minimum}%")
            });
    }

    /// Each case that ran, in the suite's order.
    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.tallies.values()
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self { interrupted: true, .. } => Verdict::Interrupted,
            _ if self.could_not_run || !self.errors.is_empty() => Verdict::CouldNotRun,
            Self { failed: 1.., .. } | Self { coverage_shortfall: Some(_), .. } => Verdict::Failed,
            _ => Verdict::Passed,
        }
    }
}
