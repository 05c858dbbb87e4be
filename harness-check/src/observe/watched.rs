//! One session of Pi with the probe in it. A failure is noted, and the steps go on while Pi lives.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use harness_core::Key;
use harness_core::prelude::*;
use harness_driver::internal::{BuilderInternals, TestPiInternals};
use harness_driver::{TestPi, ToolInfo};

use super::circumstances::{self, Host, Stage};
use super::model::{self, Model};
use super::recall::with_ids;
use super::user::{DIALOGS_GO_ON, User};
use crate::observation::{Observation, Stop};
use crate::probe::{BYSTANDER, Invention, Press, Probe, Sighting, Task};
use crate::trial::{Action, Manner, Setup, Step};

/// How long a child process gets to notice that Pi has gone, or to finish.
const LINGER: Duration = Duration::from_secs(3);
/// Nothing announces the exit of a process that is not ours.
const RECHECK: Duration = Duration::from_millis(20);
/// Pi refuses a step while a run that the package began by itself is under way.
const ATTEMPTS: usize = 3;

pub(super) struct Watched {
    pub(super) pi: TestPi,
    pub(super) run: Observation,
    model: Model,
    user: User,
    sightings: Receiver<Sighting>,
}

impl Watched {
    /// The user answers the dialogs of start-up in this `manner`.
    pub(super) async fn start(
        stage: &Stage,
        setup: Setup,
        host: Host,
        manner: &Manner,
    ) -> Result<Self, Error> {
        let (home, (sender, sightings)) = (Arc::new(stage.layout.new_home()?), channel());
        let (model, user) = (Model::default(), User::default());
        let (answering, can_abort) = (model.clone(), setup.mode.is_interactive());
        user.begin(manner);
        let builder = circumstances::builder(&setup, host, &home)?
            .home(home.clone())
            .discover(true)
            .mock_ui(user.mock())
            .plug_in(Probe::new(circumstances::probe_settings(stage, &setup, host, &home)?, sender))
            .improvise(move |request| answering.reply(request, can_abort))
            .allow_extension_errors(json!({}))
            .propagate_errors(false);
        let (pi, run) = (builder.prepare().await?, Observation::new(setup, home.path()));
        let mut watched = Self { pi, run, model, user, sightings };
        let started = watched.pi.launch().await;
        watched.note("start-up", started);
        watched.run.inventory = watched.pi.is_running().then(|| watched.pi.inventory());
        Ok(watched)
    }

    /// Whether any of the package's code runs.
    pub(super) fn has_extensions(&self) -> bool {
        self.run.inventory.as_ref().is_some_and(|loaded| !loaded.extensions.is_empty())
    }

    pub(super) async fn take(&mut self, action: Action) {
        let step = action.into();
        self.begin(&step).await;
        self.act(&step).await;
    }

    /// What is seen from now on belongs to this step.
    pub(super) async fn begin(&mut self, step: &Step) {
        self.mark(step).await;
        self.run.steps.push(step.clone());
    }

    async fn mark(&mut self, Step { action, manner }: &Step) {
        if self.pi.events().mode.is_interactive() {
            let is_impatient = matches!(action, Action::AbortedCall(..));
            let press = |name: &String| {
                Some(Press {
                    data: name.parse::<Key>().ok()?.sequence().to_owned(),
                    name: name.clone(),
                })
            };
            let keys = manner.keys.iter().filter_map(press).collect();
            self.probe(action.name(), Task::Begin { keys, is_impatient }).await;
        }
        self.gather();
        self.run.marks.push(self.pi.events().mark());
    }

    /// Does what a step says, and adds it to the script if Pi did.
    pub(super) async fn act(&mut self, step: &Step) {
        self.act_as(step, step.action.name()).await;
    }

    async fn act_as(&mut self, step: &Step, name: &'static str) {
        if !self.pi.is_running() {
            return;
        }
        let step = &with_ids(step, self.pi.events(), &mut self.run.recalled);
        let action = &step.action;
        if let Action::Command(line) = action
            && self.run.setup.mode == Mode::Tui
        {
            self.probe(name, Task::Complete(line.clone())).await;
        }
        self.model.begin(step);
        self.user.begin(&step.manner);
        let task = match (action, self.pi.events().mode) {
            (Action::Wait, _) => Some(Task::FireTimers),
            (Action::Shortcut(key), Mode::Session) => Some(Task::Shortcut(key.clone())),
            // Not by the keyboard: the package may have an editor of its own, with other keys.
            (_, Mode::Tui) => action.prompt().map(|text| Task::Prompt(text.to_owned())),
            _ => None,
        };
        let was_taken = match task {
            Some(task) => {
                self.probe(name, task).await;
                true
            }
            None => self.play(action, name).await,
        };
        let (mut entry, replies) = (action.entry().1, self.model.take_replies());
        if !replies.is_empty() {
            entry["then"] = replies.into();
        }
        self.run.script.extend(was_taken.then_some(entry));
        if was_taken && matches!(action, Action::Reload | Action::NewSession | Action::Fork) {
            self.probe(name, Task::FireOldTimers).await;
        }
    }

    async fn play(&mut self, action: &Action, name: &'static str) -> bool {
        // These need a conversation of the right kind, which the package may have prevented.
        let may_be_impossible = self.run.is_deep() || matches!(action, Action::Compact);
        for attempt in 1..=ATTEMPTS {
            match self.pi.run([action.entry().0]).await {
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
    pub(super) async fn probe(&mut self, during: &'static str, task: Task) {
        if self.pi.is_running() {
            let done = self.pi.command::<Probe>(task).await;
            self.note(during, done);
        }
    }

    /// A plain turn whose request is kept, unless the package swallowed the prompt.
    pub(super) async fn repeated_turn(&mut self, name: &'static str) {
        let (before, step) = (self.pi.events().requests.len(), Action::Turn.into());
        self.begin(&step).await;
        self.act_as(&step, name).await;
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
                let is_own = |tool: &ToolInfo| tool.extension.is_some() && tool.name != BYSTANDER;
                self.run.tools = tools.into_iter().filter(is_own).collect();
                Some(&self.run.tools)
            }
            Err(error) => {
                self.note("a query for the tools", Err(error));
                None
            }
        }
    }

    fn note(&mut self, during: &'static str, result: Result<(), Error>) {
        for failure in result.as_ref().err().map(Error::failures).unwrap_or_default() {
            match &*failure.message {
                model::RUNS_GO_ON => self.note_sighting(Sighting::RunsGoOn),
                DIALOGS_GO_ON => {}

                // It is no plain HTTP, so no stand-in could answer it.
                _ if failure.kind == FailureKind::UnmockedRequest => {
                    let what = "a refused connection".to_owned();
                    self.note_sighting(Sighting::MadeUp { what, invention: Invention::Refusal });
                }
                _ => {
                    let step = self.run.marks.len();
                    self.run.failures.push(Stop { step, during, failure: failure.clone() });
                }
            }
        }
    }

    pub(super) fn note_sighting(&mut self, sighting: Sighting) {
        self.gather();
        self.run.sightings.push((self.run.marks.len(), sighting));
    }

    /// Takes what the probe has reported.
    pub(super) fn gather(&mut self) {
        for sighting in self.sightings.try_iter() {
            match sighting {
                Sighting::Pressed { keys } => {
                    self.run.script.push(json!({ "do": "press", "keys": keys }))
                }
                _ => self.run.sightings.push((self.run.marks.len(), sighting)),
            }
        }
    }

    pub(super) async fn shut_down(&mut self) {
        self.mark(&Action::Turn.into()).await;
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
        let mut failures = self.run.failures.iter().map(|stop| &stop.failure);
        if let Some(failure) = failures.find(|failure| failure.kind == FailureKind::Setup) {
            return Err(failure.clone().into());
        }
        self.gather();
        self.run.inventory = self.run.inventory.is_some().then(|| self.pi.inventory());
        self.run.record = self.pi.into_record();
        Ok(self.run)
    }
}
