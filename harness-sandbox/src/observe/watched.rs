//! One Pi process with the probe in it. A failure is noted, and the steps go on while Pi lives.

use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use harness_core::prelude::*;
use harness_driver::internal::{BuilderInternals, TestPiInternals};
use harness_driver::{Builder, TestPi, ToolInfo};

use super::model::{self, Model, Prompt};
use crate::evidence::Observation;
use crate::layout::Layout;
use crate::probe::{Probe, SCRIPTS, Sighting, Task};

/// How long a child process gets to notice that Pi has gone, or to finish.
const LINGER: Duration = Duration::from_secs(3);
/// Nothing announces the exit of a process that is not ours.
const RECHECK: Duration = Duration::from_millis(20);
/// Pi refuses a step while a run that the package began by itself is under way.
const ATTEMPTS: usize = 3;

pub(super) struct Watched {
    pi: TestPi,
    model: Model,
    run: Observation,
    sightings: Receiver<Sighting>,
}

impl Watched {
    pub(super) async fn start(
        layout: &Layout,
        builder: Builder,
        mode: Mode,
    ) -> Result<Self, Error> {
        let (home, (sender, sightings)) = (std::sync::Arc::new(layout.new_home()?), channel());
        let terminal_modules =
            SCRIPTS.folder(home.toolchain().cache())?.join("terminal-modules.mjs");
        let builder = if mode == Mode::Tui { builder.extension(terminal_modules) } else { builder };
        let model = Model::default();
        let answering = model.clone();
        let builder = builder
            .home(home.clone())
            .discover(true)
            .plug_in(Probe::new(home.root(), sender))
            .file(model::FILE, "Nothing to note.\n")
            .improvise(move |request| answering.reply(request, mode.is_interactive()))
            .mock_ui(declining_user())
            .allow_extension_errors(json!({}))
            .propagate_errors(false);
        let (pi, run) = (builder.prepare().await?, Observation::new(mode, home.path()));
        let mut watched = Self { pi, model, run, sightings };
        let started = watched.pi.launch().await;
        watched.note("start-up", started);
        watched.run.inventory = watched.pi.is_running().then(|| watched.pi.inventory());
        Ok(watched)
    }

    /// Whether any of the package's code runs.
    pub(super) fn has_extensions(&self) -> bool {
        self.run.inventory.as_ref().is_some_and(|loaded| !loaded.extensions.is_empty())
    }

    pub(super) async fn step(&mut self, step: &'static str, entry: impl Fn() -> Entry) {
        for attempt in 1..=ATTEMPTS {
            if !self.pi.is_running() {
                return;
            }
            match self.pi.run([entry()]).await {
                Err(_) if self.pi.was_refused() && attempt < ATTEMPTS => {
                    let settled = self.pi.run([pause(Duration::ZERO)]).await;
                    self.note(step, settled);
                }
                result => return self.note(step, result),
            }
        }
    }

    /// Gives the probe a task.
    pub(super) async fn probe(&mut self, step: &'static str, task: Task) {
        if self.pi.is_running() {
            let done = self.pi.command::<Probe>(task).await;
            self.note(step, done);
        }
    }

    pub(super) async fn turn(&mut self, step: &'static str, prompt: Prompt) {
        self.model.expect(prompt);
        match self.run.record.mode {
            // Not by the keyboard: the package may have an editor of its own, with other keys.
            Mode::Tui => self.probe(step, Task::Prompt(prompt.text().to_owned())).await,
            _ => self.step(step, || when(prompt.text(), [])).await,
        }
    }

    /// A plain turn whose request is kept, unless the package swallowed the prompt.
    pub(super) async fn repeated_turn(&mut self, step: &'static str) {
        let before = self.pi.events().requests.len();
        self.turn(step, Prompt::Plain).await;
        let mut requests = self.pi.events().requests.iter().skip(before);
        self.run
            .repeated_requests
            .extend(requests.find(|request| model::is_from_parent(request)).cloned());
    }

    /// Notes and gives the package's tools, if Pi can still say.
    pub(super) async fn note_tools(&mut self) -> Option<&[ToolInfo]> {
        if !self.pi.is_running() {
            return None;
        }
        match self.pi.tools().await {
            Ok(tools) => {
                self.run.tools =
                    tools.into_iter().filter(|tool| tool.extension.is_some()).collect();
                Some(&self.run.tools)
            }
            Err(error) => {
                self.note("a query for the tools", Err(error));
                None
            }
        }
    }

    fn note(&mut self, step: &'static str, result: Result<(), Error>) {
        let failures = result.as_ref().err().map(Error::failures).unwrap_or_default();
        self.run.failures.extend(failures.iter().map(|failure| (step, failure.clone())));
    }

    pub(super) async fn shut_down(&mut self) {
        if self.pi.is_running() {
            let stopped = self.pi.shut_down().await;
            self.note("shutdown", stopped);
        }
    }

    /// Shuts Pi down, sees what outlives it, and gives all that was seen.
    pub(super) async fn finish(mut self) -> Result<Observation, Error> {
        self.shut_down().await;
        let deadline = Instant::now() + LINGER;
        while !self.pi.processes().is_empty() && Instant::now() < deadline {
            tokio::time::sleep(RECHECK).await;
        }
        let orphans = self.pi.processes().into_iter();
        self.run.orphans = orphans.map(|process| (process.pid, process.command)).collect();
        self.into_run()
    }

    /// Kills whatever still runs, and gives all that was seen.
    pub(super) fn into_run(mut self) -> Result<Observation, Error> {
        let mut failures = self.run.failures.iter().map(|(_, failure)| failure);
        if let Some(failure) = failures.find(|failure| failure.kind == FailureKind::Setup) {
            return Err(failure.clone().into());
        }
        self.run.sightings = self.sightings.try_iter().collect();
        self.run.inventory = self.run.inventory.is_some().then(|| self.pi.inventory());
        self.run.record = self.pi.into_record();
        Ok(self.run)
    }
}

/// Agreeing to an unknown package's question could make it do anything.
fn declining_user() -> MockUi {
    let ui = MockUi::new().confirm(false).select(Choice::Cancel);
    ui.input_with(|_, _| None).editor_with(|_, _| None)
}
