//! One Pi process with the probe in it. A failure is noted, and the steps go on while Pi lives.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use harness_core::prelude::*;
use harness_driver::internal::{BuilderInternals, TestPiInternals};
use harness_driver::{TestPi, ToolInfo};
use harness_process::internal::write_file;
use harness_rpc::TestCli;

use super::model::{self, Model};
use super::setup::{DIALOGS_GO_ON, MALFORMED, Setup};
use super::step::Step;
use crate::evidence::{Extent, Lapse, Observation};
use crate::layout::Layout;
use crate::probe::{Containment, Probe, SCRIPTS, Sighting, Task};

/// A contained step that takes longer is waiting for something that will not come.
const CONTAINED_STEP: Duration = Duration::from_secs(10);
/// How long a child process gets to notice that Pi has gone, or to finish.
const LINGER: Duration = Duration::from_secs(3);
/// Nothing announces the exit of a process that is not ours.
const RECHECK: Duration = Duration::from_millis(20);
/// Pi refuses a step while a run that the package began by itself is under way.
const ATTEMPTS: usize = 3;

pub(crate) struct Watched {
    pub(crate) pi: TestPi,
    pub(crate) run: Observation,
    setup: Setup,
    model: Model,
    dialogs: Arc<AtomicUsize>,
    sightings: Receiver<Sighting>,
}

impl Watched {
    pub(crate) async fn start(layout: &Layout, setup: Setup) -> Result<Self, Error> {
        let (home, (sender, sightings), mode) =
            (Arc::new(layout.new_home()?), channel(), setup.mode);
        let (model, dialogs) = (Model::default(), Arc::<AtomicUsize>::default());
        let mut builder = setup.apply(TestCli::builder(mode)?.erase(), dialogs.clone());
        if mode == Mode::Tui {
            builder = builder
                .extension(SCRIPTS.folder(home.toolchain().cache())?.join("terminal-modules.mjs"));
        }
        let containment = setup.world.map(|world| Containment {
            writable: vec![home.root().to_owned(), home.tmp().join("jiti")],
            world,
        });
        if containment.is_some() {
            builder = builder.timeout(CONTAINED_STEP);
        }
        if setup.measures_coverage {
            builder = builder.cover(layout.package_dir().canonicalize().unwrap_or_default());
        }
        let answering = model.clone();
        let builder = builder
            .home(home.clone())
            .discover(true)
            .plug_in(Probe::new(home.root(), &layout.name, containment, sender))
            .improvise(move |request| answering.reply(request, mode.is_interactive()))
            .allow_extension_errors(json!({}))
            .propagate_errors(false);
        let (pi, run) = (builder.prepare().await?, Observation::new(mode, home.path()));
        let mut watched = Self { pi, run, setup, model, dialogs, sightings };
        let started = watched.pi.launch().await;
        watched.note("start-up", started);
        watched.run.inventory = watched.pi.is_running().then(|| watched.pi.inventory());
        if watched.setup.is_malformed_later() {
            watched.write_malformed()?;
        }
        Ok(watched)
    }

    pub(crate) fn write_malformed(&self) -> Result<(), Error> {
        Ok(self
            .setup
            .malformed
            .iter()
            .try_for_each(|path| write_file(&self.pi.path(path), MALFORMED))?)
    }

    /// Whether any of the package's code runs.
    pub(super) fn has_extensions(&self) -> bool {
        self.run.inventory.as_ref().is_some_and(|loaded| !loaded.extensions.is_empty())
    }

    /// Takes a step, and adds it to the script if Pi did.
    pub(crate) async fn take(&mut self, step: &Step) {
        self.take_as(step, step.name()).await;
    }

    async fn take_as(&mut self, step: &Step, name: &'static str) {
        if !self.pi.is_running() {
            return;
        }
        let prompt = step.prompt();
        self.model.begin(prompt.as_ref().map(|(_, intent)| intent.clone()).unwrap_or_default());
        self.dialogs.store(0, Ordering::Relaxed);
        match step {
            Step::AbortedCall(..) => self.probe(name, Task::Impatient(true)).await,
            Step::Compact => self.probe(name, Task::WatchCompaction).await,
            _ => {}
        }
        let was_taken = match prompt.filter(|_| self.setup.mode == Mode::Tui) {
            // Not by the keyboard: the package may have an editor of its own, with other keys.
            Some((text, _)) => {
                self.probe(name, Task::Prompt(text.to_owned())).await;
                true
            }
            None => self.play(step, name).await,
        };
        let (mut entry, replies) = (step.entry().1, self.model.take_replies());
        if !replies.is_empty() {
            entry["then"] = replies.into();
        }
        self.run.script.extend(was_taken.then_some(entry));
        match step {
            Step::AbortedCall(..) => self.probe(name, Task::Impatient(false)).await,
            Step::Reload | Step::NewSession | Step::Fork => {
                self.probe(name, Task::FireOldTimers).await
            }
            _ => {}
        }
    }

    async fn play(&mut self, step: &Step, name: &'static str) -> bool {
        // These need a conversation of the right kind, which the package may have prevented.
        let may_be_impossible = self.setup.world.is_some() || matches!(step, Step::Compact);
        for attempt in 1..=ATTEMPTS {
            match self.pi.run([step.entry().0]).await {
                Err(error)
                    if may_be_impossible
                        && matches!(
                            error.kind(),
                            FailureKind::Expectation | FailureKind::Invalid
                        ) =>
                {
                    break;
                }
                Err(_) if self.pi.was_refused() && attempt < ATTEMPTS => {
                    let settled = self.pi.run([pause(Duration::ZERO)]).await;
                    self.note(name, settled);
                }
                result => {
                    self.note(name, result);
                    return true;
                }
            }
            if !self.pi.is_running() {
                break;
            }
        }
        false
    }

    /// Gives the probe a task.
    pub(crate) async fn probe(&mut self, step: &'static str, task: Task) {
        if self.pi.is_running() {
            let done = self.pi.command::<Probe>(task).await;
            self.note(step, done);
        }
    }

    /// A plain turn whose request is kept, unless the package swallowed the prompt.
    pub(super) async fn repeated_turn(&mut self, name: &'static str) {
        let before = self.pi.events().requests.len();
        self.take_as(&Step::Turn, name).await;
        let mut requests = self.pi.events().requests.iter().skip(before);
        self.run
            .repeated_requests
            .extend(requests.find(|request| model::is_from_parent(request)).cloned());
    }

    /// Notes and gives the package's tools, if Pi can still say.
    pub(crate) async fn note_tools(&mut self) -> Option<&[ToolInfo]> {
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
        for failure in result.as_ref().err().map(Error::failures).unwrap_or_default() {
            match &*failure.message {
                model::RUNS_GO_ON => self.run.lapses.push(Lapse::RunsGoOn),
                DIALOGS_GO_ON => {}
                _ if failure.kind == FailureKind::UnusedMock => {}
                _ => self.run.failures.push((step, failure.clone())),
            }
        }
    }

    /// How much has been seen so far.
    pub(crate) fn extent(&mut self) -> Extent {
        self.run.sightings.extend(self.sightings.try_iter());
        let Observation { failures, sightings, lapses, .. } = &self.run;
        Extent {
            mark: self.pi.events().mark(),
            counts: [failures.len(), sightings.len(), lapses.len()],
        }
    }

    pub(crate) async fn shut_down(&mut self) {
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
    pub(crate) fn into_run(mut self) -> Result<Observation, Error> {
        let mut failures = self.run.failures.iter().map(|(_, failure)| failure);
        if let Some(failure) = failures.find(|failure| failure.kind == FailureKind::Setup) {
            return Err(failure.clone().into());
        }
        self.extent();
        self.run.inventory = self.run.inventory.is_some().then(|| self.pi.inventory());
        self.run.record = self.pi.into_record();
        let programs = self.run.sightings.iter().filter_map(|seen| {
            if let Sighting::Program { name } = seen { Some(name.as_str()) } else { None }
        });
        self.run.settings = self.setup.as_keys(&self.run.record, &programs.collect::<Vec<_>>());
        Ok(self.run)
    }
}
