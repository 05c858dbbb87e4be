//! Plays a scenario that arrives part by part, as a TypeScript test's does.

mod paths;
mod reader;
mod view;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness_core::{Error, Failure, Mode, Place};
use harness_driver::internal::TestPiInternals;
use harness_driver::{Builder, Inventory, TestPi};
use harness_process::{SetupError, Toolchain, default_timeout};
use parking_lot::Mutex;
use serde_json::Value;

use self::paths::Paths;
use self::reader::Reader;
pub use self::view::View;
use crate::lower::Lowering;
use crate::run::{Play, RunOptions, builder_for, failures_of, span_of};
use crate::script::{Caller, Entry, PatternTemplate, Settings, Template};
use crate::variables::Variables;

/// Where Pi runs.
pub enum Venue {
    /// In a process of ours.
    Own(Mode),
    /// In the test's process, which this builder's driver reaches. Text has no variables there.
    Guest(Box<Builder>),
}

/// All that a test gives before Pi starts.
pub struct Opening {
    /// Where Pi runs.
    pub venue: Venue,
    /// A scenario's settings.
    pub options: Value,
    /// Where paths start from.
    pub folder: PathBuf,
    /// The way to the test's functions.
    pub caller: Arc<dyn Caller>,
    /// How it is run.
    pub run: RunOptions,
}

/// A run that takes its script a few entries at a time.
pub struct Stepwise {
    play: Play,
    view: View,
    settings: Settings,
    /// On the whole record, after the shutdown.
    expect: Option<PatternTemplate>,
    begun: Vec<Entry>,
}

impl Stepwise {
    /// Does everything but start Pi. Settings that are wrong are refused before `toolchain` is awaited.
    pub async fn prepare(
        Opening { venue, options, folder, caller, run }: Opening,
        toolchain: impl Future<Output = Result<Toolchain, SetupError>>,
    ) -> Result<Self, Error> {
        let (mode, is_guest, builder) = match venue {
            Venue::Own(mode) => (mode, false, builder_for(mode)?),
            Venue::Guest(builder) => (Mode::Session, true, *builder),
        };
        let lowering = Lowering::with_functions(folder, caller, is_guest);
        let mut reader = Reader { lowering, paths: Paths::default(), mode };
        let (settings, expect) = reader.settings(&options, is_guest)?;
        let variables = Variables::default();
        reader.lowering.captures().for_each(|name| variables.declare(name));
        // The time between calls is the test's own.
        let builder = builder.timeout(settings.timeout.unwrap_or_else(default_timeout));
        let mut play =
            Play::prepare(builder, &settings, &toolchain.await?, &run, &variables).await?;
        play.pi.keep_warnings();
        let view = View {
            reader: Arc::new(Mutex::new(reader)),
            expectations: play.expectations.clone(),
            observer: play.pi.observer(),
        };
        Ok(Self { play, view, settings, expect, begun: Vec::new() })
    }

    /// The Pi under test.
    pub fn pi(&self) -> &TestPi {
        &self.play.pi
    }

    /// The files and folders whose change may give another verdict.
    pub fn sources(&self) -> BTreeSet<PathBuf> {
        let (pi, Settings { extensions, skills, fixture, folder, .. }) =
            (self.pi(), &self.settings);
        let variables = &self.play.expectations.variables;
        let locate =
            |path: &Template| Some(variables.locate(&path.expand(variables).ok()?, folder));
        // Of an extension's folder, only what was loaded counts.
        let files = extensions.iter().filter_map(locate).filter(|path| !path.is_dir());
        let Inventory { skills: loaded, prompts, .. } = pi.inventory();
        (pi.sources().into_iter().chain(files))
            .chain(skills.iter().chain(fixture).filter_map(locate))
            .chain(loaded.into_iter().chain(prompts).map(|resource| resource.path))
            .collect()
    }

    /// A view for other tasks.
    pub fn view(&self) -> View {
        self.view.clone()
    }

    /// Starts Pi.
    pub async fn launch(&mut self) -> Result<(), Error> {
        let failures = self.play.launch().await;
        self.play.pi.leave_script();
        self.verdict_so_far(failures)
    }

    /// Plays a list of entries, and stops at the first that fails.
    pub async fn run(&mut self, entries: &Value) -> Result<(), Error> {
        let entries = self.view.reader().entries(entries)?;
        self.view
            .reader()
            .lowering
            .captures()
            .for_each(|name| self.play.expectations.variables.declare(name));
        let failures = self.play.entries(&entries).await;
        self.play.pi.leave_script();
        self.begun.extend(entries);
        self.begun.truncate(self.play.played.len());
        self.verdict_so_far(failures)
    }

    /// Shuts Pi down, and gives the last verdicts.
    pub async fn close(&mut self) -> Result<(), Error> {
        let failures = self.play.finish(Vec::new(), self.expect.as_ref()).await;
        self.verdict(failures)
    }

    /// Gives the last verdicts, with no shutdown.
    pub fn abandon(&mut self) -> Result<(), Error> {
        let failures = failures_of(self.play.pi.abandon());
        let failures = self.play.with_undescribed(failures, false);
        self.verdict(failures)
    }

    /// Gives those verdicts, and lets Pi go on.
    pub fn review(&mut self) -> Result<(), Error> {
        let failures = failures_of(self.play.pi.review());
        self.verdict_so_far(failures)
    }

    /// An error that no pattern has described is a failure now, unless the last pattern may yet do so.
    fn verdict_so_far(&mut self, mut failures: Vec<Failure>) -> Result<(), Error> {
        if self.expect.is_none() {
            failures = self.play.with_undescribed(failures, false);
        }
        self.verdict(failures)
    }

    fn verdict(&self, failures: Vec<Failure>) -> Result<(), Error> {
        let (reader, variables) = (self.view.reader(), &self.play.expectations.variables);
        let named = failures.into_iter().map(|mut failure| {
            let span = failure
                .place
                .as_ref()
                .and_then(|place| span_of(place, &self.settings, &self.begun, variables));
            failure.place = span.map(Place::Source);
            reader.paths.name(failure)
        });
        self.play.pi.events().error_of(named.collect()).map_or(Ok(()), Err)
    }
}
