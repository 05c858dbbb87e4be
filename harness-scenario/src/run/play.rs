//! Plays a script on one Pi, part by part. Each part gives its failures.

use std::sync::Arc;

use harness_core::internal::slashed;
use harness_core::record::Mark;
use harness_core::{Error, Failure, FailureKind};
use harness_driver::internal::{BuilderInternals, Phase, TestPiInternals};
use harness_driver::{Builder, TestPi};
use harness_process::{Home, Toolchain};

use super::expectations::Expectations;
use super::folders::Folders;
use super::options::RunOptions;
use super::{script, setup};
use crate::script::{Entry, PatternTemplate, Settings, Span, at};
use crate::variables::Variables;

pub(crate) struct Play {
    pub(crate) pi: TestPi,
    pub(crate) expectations: Expectations,
    /// The places of the entries that have been begun.
    pub(crate) played: Vec<Span>,
}

impl Play {
    pub(crate) async fn prepare(
        builder: Builder,
        settings: &Settings,
        toolchain: &Toolchain,
        options: &RunOptions,
        variables: &Variables,
    ) -> Result<Self, Error> {
        let home =
            options.installed.clone().map_or_else(|| Home::new(toolchain).map(Arc::new), Ok)?;
        let folders = Folders { cwd: home.cwd(), home: home.path() };
        let paths = [
            ("cwd", &folders.cwd),
            ("home", &folders.home),
            ("dir", &settings.folder),
            ("pi", &toolchain.pi().dir),
        ];
        paths.iter().for_each(|(name, path)| variables.set(name, slashed(path)));
        let expectations = Expectations {
            variables: variables.clone(),
            folder: settings.folder.clone(),
            folders,
            observer: Arc::default(),
        };
        let mut builder =
            setup::configure(builder, settings, &home, options.package.as_deref(), &expectations)?
                .track_sources(options.track_sources)
                .inspect(options.inspect)
                .coverage(options.coverage);
        if options.installed.is_some() {
            if let Some(path) = &settings.agent_dir {
                let why = "the package under test is installed in ~/.pi/agent, so that folder cannot move";
                return Err(at(&path.span, FailureKind::Invalid.because(why)).into());
            }
            builder = builder.discover(true);
        }
        if options.coverage && settings.discover {
            builder = builder.cover(settings.folder.clone());
        }
        let pi = builder.prepare().await?;
        pi.variables().for_each(|(name, value)| variables.set(name, value));
        expectations.observer.get_or_init(|| pi.observer());
        Ok(Self { pi, expectations, played: Vec::new() })
    }

    pub(crate) async fn launch(&mut self) -> Vec<Failure> {
        failures_of(self.pi.launch().await)
    }

    /// Stops at the first entry that fails.
    pub(crate) async fn entries(&mut self, entries: &[Entry]) -> Vec<Failure> {
        for (index, entry) in entries.iter().enumerate() {
            self.pi.then_waits(entries.get(index + 1).is_some_and(Entry::waits_for_a_run));
            let failures = self.entry(entry).await;
            if !failures.is_empty() {
                return failures.into_iter().map(|failure| at(&entry.span, failure)).collect();
            }
        }
        Vec::new()
    }

    async fn entry(&mut self, entry: &Entry) -> Vec<Failure> {
        let action = match script::entry(entry, &self.expectations) {
            Ok(action) => action,
            Err(failure) => return vec![failure],
        };
        self.played.push(entry.span.clone());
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

    /// Shuts Pi down, and gives every failure in order, with those `so_far`.
    pub(crate) async fn finish(
        &mut self,
        so_far: Vec<Failure>,
        expect: Option<&PatternTemplate>,
    ) -> Vec<Failure> {
        let (had_failed, mut failures) = (!so_far.is_empty(), so_far);
        let stopped = failures_of(self.pi.shut_down().await);
        // After a failure these would only repeat it, though a shutdown's own fault is still news.
        failures.extend(stopped.into_iter().filter(|failure| !had_failed || is_fatal(failure)));
        if let Some(pattern) = expect {
            // Checked even so, since it may expect errors that must not be reported.
            let checked = self.expectations.check(pattern, self.pi.events(), Mark::default());
            failures.extend(checked.err().filter(|_| failures.is_empty()));
        }
        self.with_undescribed(failures, had_failed)
    }

    /// Adds the errors that no pattern has described. They go first, unless they came from a shutdown after a failure.
    pub(crate) fn with_undescribed(
        &mut self,
        failures: Vec<Failure>,
        had_failed: bool,
    ) -> Vec<Failure> {
        let (early, late): (Vec<_>, Vec<_>) = self
            .pi
            .take_undescribed()
            .into_iter()
            .partition(|(phase, _)| *phase != Phase::Shutdown || !had_failed);
        let placed = |(phase, failure): (Phase, Failure)| match phase {
            Phase::Script(entry) => {
                self.played.get(entry).into_iter().fold(failure, |failure, span| at(span, failure))
            }
            Phase::StartUp | Phase::BetweenCalls | Phase::Shutdown => failure,
        };
        early.into_iter().map(placed).chain(failures).chain(late.into_iter().map(placed)).collect()
    }
}

pub(crate) fn failures_of(result: Result<(), Error>) -> Vec<Failure> {
    result.err().map(|error| error.failures().to_vec()).unwrap_or_default()
}

fn is_fatal(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Crashed | FailureKind::Timeout)
}
