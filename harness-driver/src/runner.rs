//! Plays entries, one after another, and decides when each is over.

use std::sync::Arc;
use std::time::Duration;

use harness_core::playbook::{Action, Condition};
use harness_core::record::Moment;
use harness_core::text::suggest;
use harness_core::{Failure, FailureKind, Place, Reply};
use harness_process::Overlay;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::driver::Driver;
use crate::link::Link;

/// How long an entry with replies waits for its run, since a timer may start it.
const RUN_START: Duration = Duration::from_secs(2);
/// A condition may read files, whose changes no event announces.
const RECHECK: Duration = Duration::from_millis(20);
const BUILT_IN_TOOLS: [&str; 7] = ["read", "bash", "edit", "write", "grep", "find", "ls"];

/// The time that Pi gets.
pub(crate) struct Limit {
    length: Duration,
    total: bool,
    deadline: Option<Instant>,
}

impl Limit {
    pub(crate) fn each(length: Duration) -> Self {
        Self { length, total: false, deadline: None }
    }

    pub(crate) fn total(length: Duration) -> Self {
        Self { total: true, ..Self::each(length) }
    }

    fn begin(&mut self) -> Instant {
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        let kept = self.deadline.filter(|_| self.total);
        *self.deadline.insert(kept.unwrap_or_else(|| Instant::now() + self.length.min(A_YEAR)))
    }
}

pub(crate) struct Runner {
    driver: Box<dyn Driver>,
    pub(crate) link: Link,
    limit: Limit,
    overlays: Vec<Arc<dyn Overlay>>,
    pub(crate) running: bool,
    has_played: bool,
    /// What a timeout would have interrupted, and why that was not over.
    awaited: String,
    unmet: Option<Failure>,
}

/// Something that the runner does within the time limit.
pub(crate) enum Task {
    Start,
    Play(Vec<(Action, Vec<Reply>)>),
    Query(&'static str),
    Stop,
}

impl Runner {
    pub(crate) fn new(
        driver: Box<dyn Driver>,
        link: Link,
        limit: Limit,
        overlays: Vec<Arc<dyn Overlay>>,
    ) -> Self {
        Self {
            driver,
            link,
            limit,
            overlays,
            running: false,
            has_played: false,
            awaited: String::new(),
            unmet: None,
        }
    }

    /// Does `task`. Failures are left in the state; only a query has a value.
    pub(crate) async fn guard(&mut self, task: Task) -> serde_json::Value {
        let (link, deadline) = (self.link.clone(), self.limit.begin());
        let finished = tokio::select! {
            biased;
            () = link.until(|state| state.dead) => Ok(Ok(json!(null))),
            finished = timeout_at(deadline, self.run(task)) => finished,
        };
        let mut value = json!(null);
        match finished {
            Ok(Ok(answer)) => value = answer,
            Ok(Err(failure)) => link.update(|state| state.fail(failure)),
            Err(_) => self.time_out(),
        }
        if link.read(|state| state.dead) {
            self.running = false;
            self.driver.salvage(&link);
            link.kill();
        }
        value
    }

    fn time_out(&mut self) {
        let limit = self.limit.length.as_millis();
        let unmet = self.unmet.take();
        self.driver.salvage(&self.link);
        let why = unmet.as_ref().map(|unmet| format!("\n{}", unmet.message)).unwrap_or_default();
        self.link.update(|state| {
            let headline = if state.connection.disposed && state.connection.is_open() {
                let did = if state.record.mode.is_interactive() { "shut down" } else { "answered" };
                format!("Pi {did}, but had not exited after {limit} ms: a timer, a socket or a child process keeps it alive")
            } else {
                format!("timed out after {limit} ms, waiting for {}", self.awaited)
            };
            let mut failure = FailureKind::Timeout.because(format!("{headline}{why}{}", state.evidence()));
            failure.place = unmet.and_then(|unmet| unmet.place);
            state.die(failure);
        });
    }

    async fn run(&mut self, task: Task) -> Result<serde_json::Value, Failure> {
        match task {
            Task::Start => self.start().await?,
            Task::Play(entries) => {
                for (action, replies) in entries {
                    if self.has_failed() {
                        break;
                    }
                    let played = self.play(&action, replies).await;
                    if played.is_err() {
                        self.link.update(|state| drop(state.cursor.end_turn()));
                    }
                    played?;
                }
            }
            Task::Query(name) => {
                self.awaited = format!("Pi to answer the query for its {name}");
                return self.link.call(name, json!({})).await;
            }
            Task::Stop => {
                self.end_opening().await?;
                self.end_turn();
                self.stop().await?;
            }
        }
        Ok(json!(null))
    }

    fn has_failed(&self) -> bool {
        self.link.read(|state| !state.failures.is_empty())
    }

    async fn start(&mut self) -> Result<(), Failure> {
        self.awaited = "Pi to start".to_owned();
        let started = self.driver.start(&self.link).await;
        started.unwrap_or_else(|failure| self.link.update(|state| state.die(failure)));
        self.running = true;
        self.driver.observe(&self.link).await
    }

    async fn stop(&mut self) -> Result<(), Failure> {
        self.awaited = "Pi to shut down".to_owned();
        if std::mem::take(&mut self.running) { self.driver.stop(&self.link).await } else { Ok(()) }
    }

    /// Lets go of a run that an extension started at start-up. It fails unless a turn has begun.
    async fn end_opening(&mut self) -> Result<(), Failure> {
        if self.link.update(|state| std::mem::take(&mut state.opening)) {
            self.awaited = "the work that began at start-up".to_owned();
            self.settle().await?;
        }
        Ok(())
    }

    async fn play(&mut self, action: &Action, replies: Vec<Reply>) -> Result<(), Failure> {
        let only_waits = matches!(action, Action::Pause(_) | Action::Wait(_));
        // A turn that is waiting for keys lasts until they have been pressed.
        if !only_waits
            && !matches!(action, Action::Type(_) | Action::Press(_) | Action::Resize { .. })
        {
            self.end_opening().await?;
            self.end_turn();
            if self.has_failed() {
                return Ok(());
            }
        }
        if !self.running && !only_waits && !matches!(action, Action::Restart) {
            return Err(FailureKind::Crashed
                .because(format!("Pi has shut down, so it cannot take {action}")));
        }
        let (expects_run, runs_before) = self.link.update(|state| {
            state.opening = false;
            state.compaction_cancelled = false;
            state.cursor.begin_turn(replies);
            state.record_mut().timeline.push(match action {
                Action::Prompt(text) => Moment::Prompt(text.clone()),
                _ => Moment::Operation(action.to_string()),
            });
            (state.cursor.has_replies(), state.runs)
        });
        self.awaited = format!("{action} to finish");
        self.has_played = true;
        self.perform(action).await?;
        let mut needs_keys = self.settle().await?;
        let link = self.link.clone();
        if expects_run
            && !needs_keys
            && link.read(|state| state.runs == runs_before && state.connection.is_open())
            && !self.has_failed()
        {
            let spare =
                self.limit.deadline.map_or(RUN_START, |end| end.duration_since(Instant::now()) / 2);
            let _ =
                timeout(RUN_START.min(spare), link.until(|state| state.runs > runs_before)).await;
            needs_keys = self.settle().await?;
        }
        if !needs_keys {
            self.end_turn();
        }
        link.update(|state| {
            let screen = state.record.screen.clone();
            state.record_mut().timeline.extend(screen.map(|screen| Moment::Screen(screen.into())));
        });
        Ok(())
    }

    async fn perform(&mut self, action: &Action) -> Result<(), Failure> {
        match action {
            Action::Pause(duration) => sleep(*duration).await,
            Action::Wait(condition) => self.wait(condition).await?,
            Action::Restart => {
                self.stop().await?;
                self.start().await?;
            }
            Action::Compact => {
                if let Err(mut failure) = self.driver.perform(&self.link, action).await {
                    self.settle().await?;
                    // Pi reports it as an error when an extension cancels, which is the extension's right.
                    if !self.link.read(|state| state.compaction_cancelled) {
                        failure.message += "\na short conversation compacts only with the setting `compaction: { keepRecentTokens: 1 }`";
                        return Err(failure);
                    }
                }
            }
            _ => self.driver.perform(&self.link, action).await?,
        }
        Ok(())
    }

    async fn wait(&mut self, condition: &Condition) -> Result<(), Failure> {
        self.awaited = "the condition to hold".to_owned();
        while !self.has_failed() {
            self.ask_if_running("sync", json!({})).await?;
            let mut changes = self.link.changes();
            match condition.check(&self.link.read(|state| state.record.clone())) {
                Err(unmet) if unmet.kind == FailureKind::Expectation => self.unmet = Some(unmet),
                decided => {
                    self.unmet = None;
                    return decided;
                }
            }
            let _ = timeout(RECHECK, changes.changed()).await;
        }
        self.unmet = None;
        Ok(())
    }

    /// Waits until Pi is idle, and says whether it is waiting for keys instead.
    async fn settle(&mut self) -> Result<bool, Failure> {
        let options = json!({ "afterEntry": self.has_played });
        let needs_keys = self.ask_if_running("settle", options).await?["needsKeys"] == true;
        if !needs_keys && self.link.read(|state| state.connection.shutdown_requested) {
            self.stop().await?;
        }
        Ok(needs_keys)
    }

    async fn ask_if_running(
        &mut self,
        name: &str,
        arguments: serde_json::Value,
    ) -> Result<serde_json::Value, Failure> {
        let asked = async {
            let answer = self.link.call(name, arguments).await?;
            self.driver.observe(&self.link).await.map(|()| answer)
        };
        // If Pi has gone, its exit has been judged already.
        asked.await.or_else(|failure| {
            if self.link.read(|state| state.connection.is_open()) {
                Err(failure)
            } else {
                Ok(json!(null))
            }
        })
    }

    fn end_turn(&self) {
        self.link.update(|state| {
            let left = state.cursor.end_turn();
            // After a failure the model refuses, so of course replies are left.
            if state.failures.is_empty() {
                state.failures = left;
            }
        });
    }

    /// What would be a failure if the test ended now.
    pub(crate) fn leftovers(&self) -> Vec<Failure> {
        let mut failures = self.link.read(|state| {
            let known = || state.record.tools.iter().map(String::as_str).chain(BUILT_IN_TOOLS);
            let unused = state.unseen_mocks.iter().map(|tool| {
                let hint = match known().any(|name| name == tool) {
                    true => "it is not among the `tools` given".to_owned(),
                    false => suggest(tool, known()),
                };
                let failure = FailureKind::UnusedMock
                    .because(format!("the mocked tool `{tool}` never existed: {hint}"));
                failure.at(Place::ToolMock(tool.clone()))
            });
            unused.chain(state.children.unconsumed()).collect::<Vec<_>>()
        });
        failures.extend(self.overlays.iter().filter_map(|overlay| overlay.unused()));
        failures
    }
}
