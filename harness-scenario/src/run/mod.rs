//! Runs one scenario in one mode.

mod files;
pub(crate) mod mocks;
mod places;
mod script;
mod setup;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use harness_core::pattern::Shape;
use harness_core::playbook::Condition;
use harness_core::record::Mark;
use harness_core::{Entry, Failure, Mode, Place, Record};
use harness_driver::TestPi;
use harness_process::{Home, Toolchain};

use files::Folders;
pub(crate) use files::observed_paths;
pub(crate) use script::{action, fault};

use crate::document::{At, Node};
use crate::format::EntryKeys;
use crate::result::{CaseResult, Status};
use crate::scenario::Scenario;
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
            let span =
                failure.place.as_ref().and_then(|place| places::span_of(place, self, &variables));
            failure.place = Some(Place::Source(span.unwrap_or_else(|| self.node().span())));
            result.fail(failure);
        }
        let passed = result.status == Status::Passed;
        if let Some((record, key)) = result
            .record
            .as_ref()
            .zip(self.keys().snapshot.as_ref())
            .filter(|(_, key)| passed && key.value)
        {
            match snapshot::compare(self, record, options.snapshots, &options.settled) {
                Ok(written) => result.updated_snapshot = written,
                Err(failure) => result.fail(failure.at(Place::Source(key.node.span()))),
            }
        }
        result.duration = started.elapsed();
        result
    }
}

/// Matches patterns on the record, and notes which extension errors they expected.
#[derive(Clone)]
struct Judge {
    variables: Variables,
    folders: Folders,
    expected_errors: Arc<Mutex<BTreeSet<usize>>>,
}

impl Judge {
    fn check(&self, pattern: &Node, record: &Record, since: Mark) -> Result<(), Failure> {
        let placed = self.variables.pattern(pattern, &Shape::RECORD)?;
        let document = self.folders.document(record, since, &placed)?;
        let described = placed.pattern.described_items(&document, "extensionErrors");
        let mut expected = self.expected_errors.lock().unwrap_or_else(PoisonError::into_inner);
        expected.extend(described.into_iter().map(|index| since.extension_errors() + index));
        placed.check(&document, "the record")
    }
}

struct Run<'a> {
    scenario: &'a Scenario,
    pi: TestPi,
    judge: Judge,
    /// For each extension error so far, the entry during which it was thrown.
    error_entries: Vec<Option<Range<usize>>>,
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
        paths.iter().for_each(|(name, path)| {
            variables.set(name, Some(path.to_string_lossy().into_owned()))
        });
        scenario.captures().iter().for_each(|name| variables.set(name, None));
        let mut builder =
            setup::builder(scenario, mode, &home, options.package.as_deref(), variables)?
                .track_sources(options.track_sources);
        if options.installed.is_some() {
            builder = builder.discover(true);
        }
        let judge =
            Judge { variables: variables.clone(), folders, expected_errors: Arc::default() };
        Ok(Self { scenario, pi: builder.prepare().await?, judge, error_entries: Vec::new() })
    }

    /// Every failure, in the order in which they happened.
    async fn play(&mut self) -> Vec<Failure> {
        let keys = self.scenario.keys();
        let mut failures = failures_of(self.pi.launch().await);
        self.note_errors(None);
        for entry in &keys.script {
            if !failures.is_empty() {
                break;
            }
            let span = entry.node.span();
            let failed = self.entry(entry).await.into_iter();
            failures.extend(failed.map(|failure| failure.at(Place::Source(span.clone()))));
            self.note_errors(Some(span));
        }
        let (first_failures, errors_before_shutdown) = (failures.len(), self.error_entries.len());
        let stopped = failures_of(self.pi.shut_down().await);
        self.note_errors(None);
        // After a failure these would only repeat it, though a shutdown's own fault is still news.
        failures
            .extend(stopped.into_iter().filter(|failure| first_failures == 0 || is_fatal(failure)));
        if let Some(pattern) = &keys.expect {
            // Checked even so, since it may expect errors that must not be reported.
            let checked = self.judge.check(pattern, self.pi.events(), Mark::default());
            failures.extend(checked.err().filter(|_| failures.is_empty()));
        }
        let (early, late): (Vec<_>, Vec<_>) = self
            .unexpected_errors()
            .partition(|(index, _)| *index < errors_before_shutdown || first_failures == 0);
        let only = |errors: Vec<(usize, Failure)>| errors.into_iter().map(|(_, failure)| failure);
        only(early).chain(failures).chain(only(late)).collect()
    }

    async fn entry(&mut self, entry: &At<EntryKeys>) -> Vec<Failure> {
        let variables = &self.judge.variables;
        let until = |pattern: &Node| {
            let (judge, pattern) = (self.judge.clone(), pattern.clone());
            Condition::new(move |record| judge.check(&pattern, record, Mark::default()))
        };
        let action = match action(entry, variables, until) {
            Ok(action) => action,
            Err(failure) => return vec![failure],
        };
        let replies = entry.then.iter().map(|reply| script::reply(reply, variables));
        let mut failures = failures_of(self.pi.run([Entry::from(action).then(replies)]).await);
        if let Some(pattern) = &entry.expect {
            let (record, since) = self.pi.last_run();
            failures.extend(
                self.judge.check(pattern, &record, since).err().filter(|_| failures.is_empty()),
            );
        }
        failures
    }

    fn note_errors(&mut self, entry: Option<Range<usize>>) {
        self.error_entries.resize(self.pi.events().extension_errors.len(), entry);
    }

    fn unexpected_errors(&self) -> impl Iterator<Item = (usize, Failure)> {
        let expected =
            self.judge.expected_errors.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let errors = &self.pi.events().extension_errors;
        // A handler that throws on every event is reported once.
        let mut seen = BTreeSet::new();
        let unexpected = errors.iter().enumerate().filter(move |(index, error)| {
            !expected.contains(index) && seen.insert((&error.extension, &error.event, &error.error))
        });
        unexpected.map(|(index, error)| {
            let mut failure = error.failure();
            failure.message +=
                "\nif that is intended, describe it under `extensionErrors` in an `expect`";
            let entry = self.error_entries[index].clone().map(Place::Source);
            (
                index,
                failure
                    .at(entry.unwrap_or_else(|| Place::Extension(error.extension.clone().into()))),
            )
        })
    }
}

fn failures_of(result: Result<(), harness_core::Error>) -> Vec<Failure> {
    result.err().map(|error| error.failures().to_vec()).unwrap_or_default()
}

fn is_fatal(failure: &Failure) -> bool {
    matches!(failure.kind, harness_core::FailureKind::Crashed | harness_core::FailureKind::Timeout)
}
