//! Plays entries, one after another, and decides when each is over.

use std::sync::Arc;
use std::time::Duration;

use harness_core::playbook::{Action, Condition, UserBash};
use harness_core::record::Moment;
use harness_core::{Failure, FailureKind, Reply};
use harness_process::Overlay;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::driver::Driver;
use crate::link::{DriveError, Link, SharedEngine};
use crate::protocol::{Request, commands};
use crate::time_limit::TimeLimit;

/// How long an entry with replies waits for its run, since a timer may start it.
const RUN_START: Duration = Duration::from_secs(2);
/// A condition may read files, whose changes no event announces.
const RECHECK: Duration = Duration::from_millis(20);

/// Each method that a test calls has a time limit, and leaves its failures with the judge.
pub(crate) struct Runner {
    steps: Steps,
    limit: TimeLimit,
    overlays: Vec<Arc<dyn Overlay>>,
    /// Whether the last call failed because Pi would not do something.
    pub(crate) was_refused: bool,
}

/// The work, with no time limit.
struct Steps {
    driver: Box<dyn Driver>,
    link: Link,
    running: bool,
    has_played: bool,
    deadline: watch::Receiver<Instant>,
    /// What a timeout would have interrupted, and why that was not over.
    awaited: String,
    unmet: Option<Failure>,
}

/// Runs a method of [`Steps`] until it is over, Pi is dead or the time is up.
macro_rules! within_limit {
    ($runner:ident.$method:ident($($argument:expr),*)) => {{
        let engine = $runner.link().engine().clone();
        $runner.limit.begin();
        let ended = tokio::select! {
            biased;
            () = engine.until(|engine| engine.judge.is_dead()) => Ending::Died,
            result = $runner.steps.$method($($argument),*) => Ending::Finished(result),
            () = $runner.limit.run_out(&engine) => Ending::TimedOut,
        };
        $runner.conclude(ended)
    }};
}

enum Ending<T> {
    Finished(Result<T, DriveError>),
    Died,
    TimedOut,
}

impl Runner {
    pub(crate) fn new(
        driver: Box<dyn Driver>,
        link: Link,
        limit: TimeLimit,
        overlays: Vec<Arc<dyn Overlay>>,
    ) -> Self {
        let (running, has_played, awaited, unmet) = Default::default();
        let steps =
            Steps { driver, link, running, has_played, deadline: limit.deadline(), awaited, unmet };
        Self { steps, limit, overlays, was_refused: false }
    }

    pub(crate) fn link(&self) -> &Link {
        &self.steps.link
    }

    pub(crate) fn is_running(&self) -> bool {
        self.steps.running
    }

    pub(crate) async fn start(&mut self) -> Option<()> {
        within_limit!(self.start())
    }

    /// `then_waits` says that the entry after these is a wait with replies.
    pub(crate) async fn play(
        &mut self,
        entries: Vec<(Action, Vec<Reply>)>,
        then_waits: bool,
    ) -> Option<()> {
        within_limit!(self.play_all(entries, then_waits))
    }

    pub(crate) async fn query<R: Request>(&mut self, request: R) -> Option<R::Reply> {
        within_limit!(self.query(request))
    }

    /// Has a plug-in do something, and waits until Pi has settled after it.
    pub(crate) async fn command(&mut self, command: commands::ToPlugIn) -> Option<()> {
        within_limit!(self.command(command))
    }

    pub(crate) async fn finish(&mut self) -> Option<()> {
        within_limit!(self.finish())
    }

    fn conclude<T>(&mut self, ending: Ending<T>) -> Option<T> {
        let link = self.link().clone();
        self.was_refused = matches!(ending, Ending::Finished(Err(DriveError::Refused { .. })));
        let value = match ending {
            Ending::Finished(result) => {
                result.map_err(|error| link.engine().fail(error.into())).ok()
            }
            Ending::Died => None,
            Ending::TimedOut => {
                self.time_out();
                None
            }
        };
        if link.engine().read(|engine| engine.judge.is_dead()) {
            self.steps.running = false;
            self.steps.driver.observe_unaided(&link);
            link.kill();
        }
        value
    }

    fn time_out(&mut self) {
        let (limit, steps) = (self.limit.length.as_millis(), &mut self.steps);
        let unmet = steps.unmet.take();
        steps.driver.observe_unaided(&steps.link);
        let why = unmet.as_ref().map(|unmet| format!("\n{}", unmet.message)).unwrap_or_default();
        steps.engine().update(|engine| {
            let headline = if engine.life.disposed && engine.life.connected {
                let did = if steps.link.mode().is_interactive() { "shut down" } else { "answered" };
                format!("Pi {did}, but had not exited after {limit} ms: a timer, a socket or a child process keeps it alive")
            } else {
                format!("timed out after {limit} ms, waiting for {}", steps.awaited)
            };
            let mut failure = FailureKind::Timeout.because(format!("{headline}{why}{}", engine.evidence()));
            failure.place = unmet.and_then(|unmet| unmet.place);
            engine.judge.die(failure);
        });
    }

    /// Anything but a plain unmet expectation may have left the process broken, and must cost one test only.
    pub(crate) fn distrust_after(&mut self, failures: &[Failure]) {
        use FailureKind::{Expectation, Panic, Snapshot};
        let is_plain = |kind| matches!(kind, Expectation | Snapshot | Panic) && !self.was_refused;
        if let Some(failure) = failures.iter().find(|failure| !is_plain(failure.kind)) {
            self.steps.driver.retire(&format!("its test failed as `{}`", failure.kind));
        }
    }

    /// What would be a failure if the test ended now.
    pub(crate) fn leftovers(&self) -> Vec<Failure> {
        let mut failures = self.link().engine().update(|engine| engine.leftovers());
        failures.extend(self.overlays.iter().filter_map(|overlay| overlay.unused()));
        failures
    }
}

fn only_waits(action: &Action) -> bool {
    matches!(action, Action::Pause(_) | Action::Wait(_))
}

impl Steps {
    fn engine(&self) -> &SharedEngine {
        self.link.engine()
    }

    fn has_failed(&self) -> bool {
        self.engine().read(|engine| engine.judge.has_failed())
    }

    fn end_turn(&self) {
        self.engine().update(|engine| engine.end_turn());
    }

    async fn start(&mut self) -> Result<(), DriveError> {
        self.awaited = "Pi to start".to_owned();
        let started = self.driver.start(&self.link).await;
        started.unwrap_or_else(|error| self.engine().die(error.into()));
        self.running = true;
        self.driver.observe(&self.link).await
    }

    async fn stop(&mut self) -> Result<(), DriveError> {
        self.awaited = "Pi to shut down".to_owned();
        let is_cut_short = self
            .engine()
            .read(|engine| engine.life.shutdown_requested || engine.judge.has_failed());
        if self.running && self.link.mode().is_interactive() && !is_cut_short {
            self.ask_if_running(commands::WindDown {}).await?;
        }
        if std::mem::take(&mut self.running) { self.driver.stop(&self.link).await } else { Ok(()) }
    }

    async fn finish(&mut self) -> Result<(), DriveError> {
        self.end_opening().await?;
        self.end_turn();
        self.stop().await
    }

    async fn query<R: Request>(&mut self, request: R) -> Result<R::Reply, DriveError> {
        self.awaited = format!("Pi to answer the query for its {}", R::NAME);
        self.link.call(request).await
    }

    async fn command(&mut self, command: commands::ToPlugIn) -> Result<(), DriveError> {
        self.end_opening().await?;
        self.awaited = format!("the command {} to finish", command.command);
        self.link.call(command).await?;
        self.settle().await.map(drop)
    }

    /// Lets go of a run that an extension started at start-up or between entries. It fails, having no replies.
    async fn end_opening(&mut self) -> Result<(), DriveError> {
        let mut was_opening = false;
        let was_held = self.link.release(|engine| {
            (was_opening, engine.requests.holds) =
                (std::mem::take(&mut engine.requests.opening), false);
        });
        if was_opening || was_held {
            self.awaited = format!(
                "the work that began {}",
                if was_held { "in the background" } else { "at start-up" }
            );
            self.settle().await?;
        }
        Ok(())
    }

    async fn play_all(
        &mut self,
        entries: Vec<(Action, Vec<Reply>)>,
        then_waits: bool,
    ) -> Result<(), DriveError> {
        let mut entries = entries.into_iter().peekable();
        while let Some((action, replies)) = entries.next().filter(|_| !self.has_failed()) {
            let next_waits = entries
                .peek()
                .map_or(then_waits, |(next, replies)| only_waits(next) && !replies.is_empty());
            let played = self.play(&action, replies, next_waits).await;
            if played.is_err() {
                self.engine().update(|engine| drop(engine.cursor.end_turn()));
            }
            self.keep_screen();
            played?;
        }
        // Nothing is known of the test's next call, so a run that starts meanwhile waits for it.
        self.engine().update(|engine| engine.requests.holds |= engine.judge.holds_runs());
        Ok(())
    }

    fn keep_screen(&self) {
        self.engine().update(|engine| {
            if let Some(screen) = engine.record().screen.clone() {
                engine.recorder.record_mut().timeline.push(Moment::Screen(screen.into()));
            }
        });
    }

    async fn play(
        &mut self,
        action: &Action,
        replies: Vec<Reply>,
        next_waits: bool,
    ) -> Result<(), DriveError> {
        let only_waits = only_waits(action);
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
                .because(format!("Pi has shut down, so it cannot take {action}"))
                .into());
        }
        let (mut expects_run, mut runs_before) = (false, 0);
        self.link.release(|engine| {
            (engine.requests.opening, engine.requests.holds) = (false, next_waits);
            engine.compaction_cancelled = false;
            engine.cursor.begin_turn(replies);
            engine.recorder.record_mut().timeline.push(match action {
                Action::Prompt(text) | Action::PromptWithImages { text, .. } => {
                    Moment::Prompt(text.clone())
                }
                _ => Moment::Operation(action.to_string()),
            });
            (expects_run, runs_before) = (engine.cursor.has_replies(), engine.runs);
        });
        self.awaited = format!("{action} to finish");
        self.has_played = true;
        self.perform(action).await?;
        // Read before settling, since a run can begin between Pi's answer and our seeing it.
        let awaits_run = expects_run && self.engine().read(|engine| engine.runs == runs_before);
        let mut needs_keys = self.settle().await?;
        if awaits_run
            && !needs_keys
            && self.engine().read(|engine| engine.life.connected)
            && !self.has_failed()
        {
            let patience = RUN_START.min(self.deadline.borrow().duration_since(Instant::now()) / 2);
            let _ =
                timeout(patience, self.engine().until(|engine| engine.runs > runs_before)).await;
            needs_keys = self.settle().await?;
        }
        if !self.link.mode().is_interactive() {
            // The turn's process may have been left running for this entry.
            self.link.exited().await;
        }
        if matches!(action, Action::Restart) {
            // What the new process has just started is no leak of the one that the entry ended.
            self.engine().update(|engine| {
                engine.recorder.record_mut().leaks.retain(|leak| !leak.still_running)
            });
        }
        if !needs_keys {
            self.end_turn();
        }
        Ok(())
    }

    async fn perform(&mut self, action: &Action) -> Result<(), DriveError> {
        match action {
            Action::Pause(duration) => sleep(*duration).await,
            Action::Wait(condition) => self.wait(condition).await?,
            Action::Bash(UserBash { mocked: Some((output, exit_code)), .. }) => {
                self.link
                    .call(commands::MockBash { output: output.clone(), exit_code: *exit_code })
                    .await?;
                self.driver.perform(&self.link, action).await?;
            }
            Action::Restart => {
                self.stop().await?;
                self.start().await?;
            }
            Action::Compact => match self.driver.perform(&self.link, action).await {
                Err(DriveError::Refused { operation, mut reason }) => {
                    self.settle().await?;
                    // Pi reports it as an error when an extension cancels, which is the extension's right.
                    if !self.engine().read(|engine| engine.compaction_cancelled) {
                        reason += "\na short conversation compacts only with the setting `compaction: { keepRecentTokens: 1 }`";
                        return Err(DriveError::Refused { operation, reason });
                    }
                }
                done => done?,
            },
            _ => self.driver.perform(&self.link, action).await?,
        }
        Ok(())
    }

    async fn wait(&mut self, condition: &Condition) -> Result<(), DriveError> {
        self.awaited = "the condition to hold".to_owned();
        while !self.has_failed() {
            self.ask_if_running(commands::Sync {}).await?;
            let mut changes = self.engine().changes();
            let record = self.engine().read(|engine| engine.record().clone());
            self.unmet = None;
            self.unmet = condition.unmet(&record)?;
            drop(record);
            if self.unmet.is_none() {
                break;
            }
            let _ = timeout(RECHECK, changes.changed()).await;
        }
        self.unmet = None;
        Ok(())
    }

    /// Waits until Pi is idle, and says whether it is waiting for keys instead.
    async fn settle(&mut self) -> Result<bool, DriveError> {
        let needs_keys = loop {
            let settled =
                self.ask_if_running(commands::Settle { after_entry: self.has_played }).await?;
            // A step that aborts the run is not the last that the user may take.
            if self.engine().read(|engine| engine.requests.held_open == 0) {
                break settled.needs_keys;
            }
            self.engine().until(|engine| engine.requests.held_open == 0).await;
        };
        if self.engine().read(|engine| engine.record().awaits_keys) != needs_keys {
            self.engine().update(|engine| engine.recorder.record_mut().awaits_keys = needs_keys);
        }
        self.link.callbacks().checked().await;
        if !needs_keys && self.engine().read(|engine| engine.life.shutdown_requested) {
            self.stop().await?;
        }
        Ok(needs_keys)
    }

    async fn ask_if_running<R: Request<Reply: Default>>(
        &mut self,
        request: R,
    ) -> Result<R::Reply, DriveError> {
        let asked = async {
            let reply = self.link.call(request).await?;
            self.driver.observe(&self.link).await.map(|()| reply)
        };
        match asked.await {
            // If Pi has gone, its exit has been judged already.
            Err(DriveError::Gone) => Ok(R::Reply::default()),
            reply => reply,
        }
    }
}
