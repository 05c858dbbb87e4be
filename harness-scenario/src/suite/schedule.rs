//! Runs a suite's cases, several at a time.

use std::future::Future;
use std::num::NonZeroUsize;
use std::pin::pin;
use std::time::Instant;

use harness_core::FailureKind;
use harness_process::{Selection, SetupError, Toolchain};
use tokio::task::JoinSet;

use super::event::{Event, Reporter};
use super::exclusion::Exclusion;
use super::select::{Case, Suite};
use super::summary::Summary;
use crate::result::{CaseResult, Status};
use crate::run::RunOptions;

/// How a suite is run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schedule {
    /// How many cases run at once. The default is the number of cores.
    pub jobs: NonZeroUsize,
    /// How often each case runs.
    pub repeat: NonZeroUsize,
    /// Starts nothing more after a failure.
    pub fail_fast: bool,
    /// How each case is run.
    pub options: RunOptions,
    /// The run fails if it covers less than this percentage of the lines.
    pub least_coverage: Option<f64>,
    /// The files that are left out of the coverage.
    pub coverage_exclusions: Vec<Exclusion>,
}

impl Default for Schedule {
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self {
            jobs,
            repeat: NonZeroUsize::MIN,
            fail_fast: false,
            options: RunOptions::new(),
            least_coverage: None,
            coverage_exclusions: Vec::new(),
        }
    }
}

impl Case {
    /// Finds or installs the case's Node and Pi.
    pub async fn toolchain(&self) -> Result<Toolchain, SetupError> {
        let selection = Selection::new().project(self.scenario.folder());
        Toolchain::resolve(&self.pi.iter().fold(selection, Selection::pi)).await
    }
}

impl Suite {
    /// Runs the suite until it is done or `interrupt` completes, which kills what is running.
    pub async fn run(
        &self,
        schedule: &Schedule,
        reporter: &mut dyn Reporter,
        interrupt: impl Future<Output = ()>,
    ) -> Summary {
        let started = Instant::now();
        let total = self.invalid.len() + self.cases.len().saturating_mul(schedule.repeat.get());
        let mut progress = Progress { summary: Summary::of(self, total), reporter };
        let mut running = JoinSet::new();
        tokio::select! {
            biased;
            () = pin!(interrupt) => progress.summary.interrupted = true,
            ran = self.run_cases(schedule, total, &mut progress, &mut running) => {
                progress.summary.errors.extend(ran.err().map(|error| error.to_string()));
            }
        }
        running.shutdown().await;
        progress.summary.duration = started.elapsed();
        schedule
            .coverage_exclusions
            .iter()
            .for_each(|glob| glob.apply(&mut progress.summary.coverage));
        schedule.least_coverage.inspect(|minimum| progress.summary.require_coverage(*minimum));
        let summary = progress.summary.clone();
        progress.emit(&Event::Finished(&summary));
        announce_retirements().await;
        progress.summary
    }

    async fn run_cases(
        &self,
        schedule: &Schedule,
        total: usize,
        progress: &mut Progress<'_>,
        running: &mut JoinSet<(usize, CaseResult)>,
    ) -> Result<(), SetupError> {
        // Before any progress is drawn, since an install writes to the terminal.
        let toolchains = self.toolchains().await;
        progress.emit(&Event::Started { total });
        for (index, invalid) in self.invalid.iter().enumerate() {
            progress.finish(index, None, &invalid.clone().into());
        }
        let toolchains = toolchains?;
        let (first, options) = (self.invalid.len(), schedule.options.afresh());
        let mut waiting = first..total;
        loop {
            let stopped = schedule.fail_fast && progress.summary.failed > 0;
            for index in
                waiting.by_ref().take(if stopped { 0 } else { schedule.jobs.get() - running.len() })
            {
                let at = (index - first) % self.cases.len();
                progress.emit(&Event::Running { index, case: &self.cases[at] });
                running.spawn(run_case(
                    index,
                    self.cases[at].clone(),
                    toolchains[at].clone(),
                    options.clone(),
                ));
            }
            let Some(finished) = running.join_next().await else { return Ok(()) };
            let (index, result) = finished
                .map_err(|error| SetupError::new(format!("pi-harness itself failed: {error}")))?;
            progress.finish(index, Some((index - first) % self.cases.len()), &result);
        }
    }

    async fn toolchains(&self) -> Result<Vec<Toolchain>, SetupError> {
        let mut toolchains: Vec<Toolchain> = Vec::new();
        for (index, case) in self.cases.iter().enumerate() {
            let same_choice = |last: &Case| {
                last.pi == case.pi && last.scenario.source().path() == case.scenario.source().path()
            };
            let last = toolchains.last().filter(|_| same_choice(&self.cases[index - 1])).cloned();
            toolchains.push(match last {
                Some(toolchain) => toolchain,
                None => case.toolchain().await?,
            });
        }
        Ok(toolchains)
    }
}

/// Says why, if most sessions since the last call needed a new Pi.
pub async fn announce_retirements() {
    if let Some(notice) = harness_session::internal::take_retirement_notice().await {
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("pi-harness: {notice}\n").as_bytes(),
        );
    }
}

async fn run_case(
    index: usize,
    case: Case,
    toolchain: Toolchain,
    options: RunOptions,
) -> (usize, CaseResult) {
    (index, case.scenario.run(case.mode, &toolchain, &options).await)
}

struct Progress<'a> {
    summary: Summary,
    reporter: &'a mut dyn Reporter,
}

impl Progress<'_> {
    fn emit(&mut self, event: &Event) {
        if let Err(error) = self.reporter.report(event) {
            let message = format!("cannot write a report: {error}");
            if !self.summary.errors.contains(&message) {
                self.summary.errors.push(message);
            }
        }
    }

    fn finish(&mut self, index: usize, case: Option<usize>, result: &CaseResult) {
        self.summary.count(case, result);
        self.summary.could_not_run |= result.status == Status::Invalid
            || result.failures.iter().any(|failure| failure.kind == FailureKind::Setup);
        self.emit(&Event::Result { index, result });
    }
}
