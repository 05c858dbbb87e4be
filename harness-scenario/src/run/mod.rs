//! Runs one scenario in one mode.

mod folders;
mod mocks;
mod places;
mod script;
mod setup;

use std::sync::Arc;
use std::time::Instant;

use harness_core::playbook::Condition;
use harness_core::record::Mark;
use harness_core::{Failure, Mode, Place, Record};
use harness_driver::TestPi;
use harness_driver::internal::{Observer, Phase, TestPiInternals};
use harness_process::{Home, Toolchain};

use folders::Folders;

use crate::result::{CaseResult, Status};
use crate::scenario::Scenario;
use crate::script::{Entry, PatternTemplate};
use crate::snapshot::{self, Snapshots};
use crate::variables::Variables;

/// How scenarios are run.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RunOptions {
    installed: Option<Arc<Home>>,
    /// The name of the package that is installed there.
    package: Option<String>,
    snapshots: Snapshots,
    settled: snapshot::Settled,
    track_sources: bool,
    inspect: bool,
}

impl RunOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs in a home where the package called `name` has been installed, and lets Pi discover it.
    ///
    /// That copy takes the place of the `extensions` and `skills` that lie in the package's checkout.
    pub fn installed(self, home: Arc<Home>, name: impl Into<String>) -> Self {
        Self { installed: Some(home), package: Some(name.into()), ..self }
    }

    /// Says what is done with a snapshot that differs.
    pub fn snapshots(self, snapshots: Snapshots) -> Self {
        Self { snapshots, ..self }
    }

    /// The same options, with nothing remembered of an earlier run.
    pub(crate) fn afresh(&self) -> Self {
        Self { settled: snapshot::Settled::default(), ..self.clone() }
    }

    /// Waits for a debugger before the extensions load, and lifts the time limit.
    pub fn inspect(self, inspect: bool) -> Self {
        Self { inspect, ..self }
    }

    /// Fills [`CaseResult::sources`].
    pub fn track_sources(self, track_sources: bool) -> Self {
        Self { track_sources, ..self }
    }
}

impl Scenario {
    /// Runs the scenario in `mode`. Whatever goes wrong is in the result.
    pub async fn run(&self, mode: Mode, toolchain: &Toolchain, options: &RunOptions) -> CaseResult {
        let mut result = CaseResult::of(self, mode, toolchain);
        if let Err(invalid) = self.check_mode(mode) {
            result.fail(invalid.problem.into());
            return result;
        }
        snapshot::note_reference(self, mode);
        let started = Instant::now();
        let variables = Variables::default();
        let failures = match Run::prepare(self, mode, toolchain, options, &variables).await {
            Ok(mut run) => {
                let failures = run.play().await;
                result.sources = run.pi.sources();
                result.record = Some(run.pi.into_record());
                failures
            }
            Err(error) => error.failures().to_vec(),
        };
        for mut failure in failures {
            let span = failure.place.as_ref().and_then(|place| {
                places::span_of(place, &self.script().settings, &self.script().entries, &variables)
            });
            failure.place = Some(Place::Source(span.unwrap_or_else(|| self.node().span())));
            result.fail(failure);
        }
        let passed = result.status == Status::Passed;
        if let Some((record, key)) =
            result.record.as_ref().zip(self.snapshot_key()).filter(|_| passed)
        {
            match snapshot::compare(self, record, options.snapshots, &options.settled) {
                Ok(written) => result.updated_snapshot = written,
                Err(failure) => result.fail(failure.at(Place::Source(key.clone()))),
            }
        }
        result.duration = started.elapsed();
        result
    }
}

/// Matches patterns on the record, and notes which extension errors they expected.
#[derive(Clone)]
struct Expectations {
    variables: Variables,
    folders: Folders,
    observer: Observer,
}

impl Expectations {
    fn check(
        &self,
        pattern: &PatternTemplate,
        record: &Record,
        since: Mark,
    ) -> Result<(), Failure> {
        let placed = pattern.expand(&self.variables)?;
        let document = self.folders.document(record, since, &placed)?;
        self.observer.describe(&placed.pattern, &document, since);
        placed.check(&document, "the record")
    }
}

struct Run<'a> {
    scenario: &'a Scenario,
    pi: TestPi,
    expectations: Expectations,
}

impl<'a> Run<'a> {
    async fn prepare(
        scenario: &'a Scenario,
        mode: Mode,
        toolchain: &Toolchain,
        options: &RunOptions,
        variables: &Variables,
    ) -> Result<Self, harness_core::Error> {
        let home =
            options.installed.clone().map_or_else(|| Home::new(toolchain).map(Arc::new), Ok)?;
        let folders = Folders { cwd: home.cwd(), home: home.path() };
        let paths = [
            ("cwd", &folders.cwd),
            ("home", &folders.home),
            ("dir", &scenario.folder()),
            ("pi", &toolchain.pi().dir),
        ];
        paths.iter().for_each(|(name, path)| variables.set(name, path.to_string_lossy()));
        scenario.script().captures.iter().for_each(|name| variables.declare(name));
        let mut builder = setup::builder(
            &scenario.script().settings,
            mode,
            &home,
            options.package.as_deref(),
            variables,
        )?
        .track_sources(options.track_sources)
        .inspect(options.inspect)
        .total_timeout(
            scenario.script().settings.timeout.unwrap_or_else(harness_process::default_timeout),
        );
        if options.installed.is_some() {
            builder = builder.discover(true);
        }
        let pi = builder.prepare().await?;
        let expectations =
            Expectations { variables: variables.clone(), folders, observer: pi.observer() };
        Ok(Self { scenario, pi, expectations })
    }

    /// Every failure, in the order in which they happened.
    async fn play(&mut self) -> Vec<Failure> {
        let keys = self.scenario.script();
        let mut failures = failures_of(self.pi.launch().await);
        for entry in &keys.entries {
            if !failures.is_empty() {
                break;
            }
            let span = entry.span.clone();
            let failed = self.entry(entry).await.into_iter();
            failures.extend(failed.map(|failure| failure.at(Place::Source(span.clone()))));
        }
        let first_failures = failures.len();
        let stopped = failures_of(self.pi.shut_down().await);
        // After a failure these would only repeat it, though a shutdown's own fault is still news.
        failures
            .extend(stopped.into_iter().filter(|failure| first_failures == 0 || is_fatal(failure)));
        if let Some(pattern) = &keys.expect {
            // Checked even so, since it may expect errors that must not be reported.
            let checked = self.expectations.check(pattern, self.pi.events(), Mark::default());
            failures.extend(checked.err().filter(|_| failures.is_empty()));
        }
        let (early, late): (Vec<_>, Vec<_>) = (self.pi.take_undescribed().into_iter())
            .partition(|(phase, _)| *phase != Phase::Shutdown || first_failures == 0);
        let placed = |(phase, failure): (Phase, Failure)| match phase {
            Phase::Script(entry) => failure.at(Place::Source(keys.entries[entry].span.clone())),
            Phase::StartUp | Phase::Shutdown => failure,
        };
        early.into_iter().map(placed).chain(failures).chain(late.into_iter().map(placed)).collect()
    }

    async fn entry(&mut self, entry: &Entry) -> Vec<Failure> {
        let variables = &self.expectations.variables;
        let until = |pattern: &PatternTemplate| {
            let (expectations, pattern) = (self.expectations.clone(), pattern.clone());
            Condition::new(move |record| expectations.check(&pattern, record, Mark::default()))
        };
        let action = match script::entry(entry, variables, until) {
            Ok(action) => action,
            Err(failure) => return vec![failure],
        };
        let mut failures = failures_of(self.pi.run([action]).await);
        if let Some(pattern) = &entry.expect {
            let (record, since) = self.pi.last_run();
            failures.extend(
                self.expectations
                    .check(pattern, &record, since)
                    .err()
                    .filter(|_| failures.is_empty()),
            );
        }
        failures
    }
}

fn failures_of(result: Result<(), harness_core::Error>) -> Vec<Failure> {
    result.err().map(|error| error.failures().to_vec()).unwrap_or_default()
}

fn is_fatal(failure: &Failure) -> bool {
    matches!(failure.kind, harness_core::FailureKind::Crashed | harness_core::FailureKind::Timeout)
}
