//! A running test.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::internal::printable;
use harness_core::playbook::{Action, Progress};
use harness_core::record::Mark;
use harness_core::{Entry, Error, Failure, FailureKind, Record, Reply};
use harness_process::{Descendant, Home, Pi};
use serde_json::Value;

use crate::engine::Phase;
use crate::frames::Authorship;
use crate::journal::OpenJournal;
use crate::link::SharedEngine;
use crate::observer::Observer;
use crate::plan::Plan;
use crate::plug_in::{self, PlugIn};
use crate::plug_ins::clock::Clock;
use crate::protocol::{Request, commands};
use crate::query::{CommandInfo, Inventory, SessionState, ToolInfo};
use crate::runner::Runner;
use crate::servers::Servers;
use crate::workspace::resolve_path;

/// Pi under test, in any mode.
///
/// End a test with [`close`](Self::close). Dropping it kills Pi and removes its folders without
/// firing `session_shutdown`, and panics if there is a failure that the test was never given, such
/// as a mock of a tool that does not exist.
///
/// ```
/// # use harness_driver::prelude::*;
/// /// Works in every mode.
/// async fn greets(mut pi: TestPi) -> Result<Record, Error> {
///     pi.run([when("Hello", [says("Hi.")])]).await?;
///     pi.events().expect(json!({ "messages": { "$last": { "text": "Hi." } } }))?;
///     pi.close().await
/// }
/// ```
pub struct TestPi {
    runner: Runner,
    plan: Arc<Plan>,
    servers: Servers,
    /// Not in the link, which our tasks may hold until their runtime next runs.
    home: Arc<Home>,
    record: Arc<Record>,
    /// Where the record and the count of processes stood before the last run.
    before_run: (Mark, u64),
    runs: usize,
    /// The entry after those of the next run is a wait with replies.
    then_waits: bool,
    verify_on_drop: bool,
    /// Whoever drives it shows the warnings.
    keeps_warnings: bool,
    has_failed: bool,
    /// Stays set if the caller drops a future of ours, which leaves Pi in no known state.
    busy: bool,
    closed: bool,
    journal: Option<OpenJournal>,
}

impl TestPi {
    pub(crate) fn new(runner: Runner, plan: Arc<Plan>, servers: Servers, home: Arc<Home>) -> Self {
        let record = runner.link().engine().read(|engine| engine.record().clone());
        Self {
            runner,
            plan,
            runs: 0,
            then_waits: false,
            servers,
            home,
            record,
            before_run: Default::default(),
            verify_on_drop: false,
            keeps_warnings: false,
            has_failed: false,
            busy: false,
            closed: false,
            journal: None,
        }
    }

    pub(crate) fn with_journal(mut self, journal: Option<OpenJournal>) -> Self {
        self.journal = journal;
        self
    }

    pub(crate) fn verify_on_drop(&mut self) {
        self.verify_on_drop = true;
    }

    fn engine(&self) -> &SharedEngine {
        self.runner.link().engine()
    }

    /// Starts a Pi that was only [prepared](crate::Builder::prepare).
    pub async fn launch(&mut self) -> Result<(), Error> {
        self.begin()?;
        let started = self.runner.start().await;
        self.end(started)
    }

    /// Plays entries in order, and returns once Pi has settled after the last, or at a failure.
    ///
    /// An entry that this mode cannot do is refused before any is played.
    pub async fn run(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<(), Error> {
        let checked = entries.into_iter().map(|entry| self.admit(entry.into_parts()?));
        let entries =
            checked.collect::<Result<Vec<_>, _>>().inspect_err(|_| self.has_failed = true)?;
        let replies = entries.iter().map(|(_, replies)| replies.len()).sum();
        let (held_from, generation) = self.engine().update(|engine| {
            engine.cursor.announce(replies);
            engine.judge.phase = Phase::Script(self.runs);
            (engine.requests.held_from, engine.life.generation)
        });
        self.runs += 1;
        self.before_run = (held_from.unwrap_or_else(|| self.record.mark()), generation);
        self.begin()?;
        let played = self.runner.play(entries, std::mem::take(&mut self.then_waits)).await;
        self.end(played)
    }

    fn admit(
        &self,
        (action, replies): (Action, Vec<Reply>),
    ) -> Result<(Action, Vec<Reply>), Failure> {
        let plan = &self.plan;
        let mode = plan.mode;
        let refusal = if !mode.can_do(&action) {
            format!("{mode} mode cannot do `{action}`")
        } else if !mode.is_interactive() && replies.iter().any(Reply::needs_a_user) {
            format!("{mode} mode has no user to abort or steer")
        } else if let Some(action) = replies.iter().find_map(|reply| reply.impossible_in(mode)) {
            format!("{mode} mode cannot do `{action}`")
        } else if matches!(action, Action::Advance(_)) && !self.runner.link().has_plug_in::<Clock>()
        {
            "`advance` needs a `clock`".to_owned()
        } else if !plan.scripted && !replies.is_empty() {
            format!("a live model makes its own replies, so {action} cannot have any")
        } else {
            return Ok((action, replies));
        };
        Err(FailureKind::Invalid.because(refusal))
    }

    /// The record, as of the last call that waited for Pi.
    pub fn events(&self) -> &Record {
        &self.record
    }

    /// Whether Pi can take another entry: it has started, and has neither shut down nor been killed.
    pub fn is_running(&self) -> bool {
        self.runner.is_running()
            && !self.busy
            && !self.engine().read(|engine| engine.judge.is_dead())
    }

    /// How many replies have been consumed, and how many remain.
    pub fn playbook(&self) -> Progress {
        self.engine().read(|engine| engine.cursor.progress())
    }

    /// The working directory.
    pub fn cwd(&self) -> &Path {
        &self.plan.cwd
    }

    /// The isolated home.
    pub fn home(&self) -> PathBuf {
        self.home.path()
    }

    /// A path in the working directory, or in the isolated home if it starts with `~/`.
    pub fn path(&self, path: &str) -> PathBuf {
        resolve_path(path, self.cwd(), &self.home())
    }

    /// The value of `harness.modelUrl`, `harness.modelKey` or `harness.mcp.NAME`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.servers.variables.get(name).map(String::as_str)
    }

    /// The Pi that runs.
    pub fn pi(&self) -> &Pi {
        self.home.toolchain().pi()
    }

    /// The session log, once Pi has written one.
    pub fn session_file(&self) -> Option<PathBuf> {
        self.engine().read(|engine| engine.session_file.clone()).filter(|file| file.exists())
    }

    /// What has been loaded.
    pub fn inventory(&self) -> Inventory {
        self.engine().read(|engine| engine.recorder.inventory.clone())
    }

    /// The source files that were read, if the builder asked to [track](crate::Builder::track_sources) them.
    pub fn sources(&self) -> BTreeSet<PathBuf> {
        self.engine().read(|engine| engine.sources.clone())
    }

    /// The processes that Pi started and that still run. After a shutdown, those that outlived it.
    pub fn processes(&self) -> Vec<Descendant> {
        self.runner.link().descendants()
    }

    /// Asks Pi for the session's state.
    pub async fn state(&mut self) -> Result<SessionState, Error> {
        self.query(commands::State {}).await
    }

    /// Asks Pi for every tool, its own included.
    pub async fn tools(&mut self) -> Result<Vec<ToolInfo>, Error> {
        self.query(commands::Tools {}).await
    }

    /// Asks Pi for the extensions' commands.
    pub async fn commands(&mut self) -> Result<Vec<CommandInfo>, Error> {
        self.query(commands::Commands {}).await
    }

    /// Asks Pi for the session's entries, of every type.
    pub async fn entries(&mut self) -> Result<Vec<Value>, Error> {
        self.query(commands::Entries {}).await
    }

    async fn query<R: Request>(&mut self, request: R) -> Result<R::Reply, Error> {
        let mode = self.plan.mode;
        if !mode.is_interactive() {
            let message =
                format!("in {mode} mode no Pi runs between turns to ask for its {}", R::NAME);
            return Err(FailureKind::Invalid.because(message).into());
        }
        self.begin()?;
        let reply = self.runner.query(request).await;
        self.end(reply)
    }

    /// Shuts Pi down and gives the last verdicts, keeping the folders and the record to look at.
    pub async fn shut_down(&mut self) -> Result<(), Error> {
        if !self.is_usable() {
            self.runner.link().kill();
            return if self.closed || self.has_failed {
                Ok(())
            } else {
                Err(self.unusable().into())
            };
        }
        self.engine().update(|engine| engine.judge.phase = Phase::Shutdown);
        self.begin()?;
        let stopped = self.runner.finish().await;
        self.closed = true;
        self.end(stopped)?;
        // They would only repeat an earlier failure, which cut the script short.
        let leftovers = if self.has_failed { Vec::new() } else { self.runner.leftovers() };
        self.report(leftovers)
    }

    /// Shuts Pi down, which fires `session_shutdown`, and gives the last verdicts and the record.
    pub async fn close(mut self) -> Result<Record, Error> {
        self.shut_down().await?;
        Ok(self.into_record())
    }

    /// Kills whatever still runs, removes the folders and gives the record.
    pub fn into_record(self) -> Record {
        let record = self.record.clone();
        drop(self);
        Arc::unwrap_or_clone(record)
    }

    fn unusable(&self) -> Failure {
        FailureKind::Invalid.because(match (self.closed, self.busy) {
            (true, _) => "Pi has been shut down",
            (_, true) => "an earlier call was cancelled while Pi was at work",
            _ => "Pi was killed after an earlier failure",
        })
    }

    fn is_usable(&self) -> bool {
        let was_killed =
            self.engine().read(|engine| engine.judge.is_dead() && !engine.judge.has_failed());
        !(self.closed || self.busy || was_killed)
    }

    fn begin(&mut self) -> Result<(), Error> {
        if !self.is_usable() {
            return Err(self.unusable().into());
        }
        // While we hold the record, every addition to it would copy it.
        self.record = Arc::new(Record::new(self.record.mode));
        self.busy = true;
        Ok(())
    }

    /// Takes what the runner gave, which is nothing only after a failure.
    fn end<T>(&mut self, value: Option<T>) -> Result<T, Error> {
        self.busy = false;
        let (record, failures) =
            self.engine().update(|engine| (engine.record().clone(), engine.judge.take_failures()));
        self.record = record;
        if !self.keeps_warnings {
            for warning in self.observer().take_warnings() {
                eprintln!("pi-harness: warning: {}", printable(&warning.message));
            }
        }
        self.report(failures)?;
        value.ok_or_else(|| self.unusable().into())
    }

    fn report(&mut self, mut failures: Vec<Failure>) -> Result<(), Error> {
        self.has_failed |= !failures.is_empty();
        self.runner.distrust_after(&failures);
        failures.iter_mut().for_each(|failure| self.authorship().explain(failure));
        self.record.error_of(failures).map_or(Ok(()), Err)
    }

    fn authorship(&self) -> Authorship {
        let extensions = self.plan.given.iter().cloned().chain(self.inventory().extensions);
        Authorship::new(extensions.collect(), &self.plan.toolchain)
    }
}

/// What the other crates need of a [`TestPi`], and tests do not.
pub trait TestPiInternals {
    /// The record, and the point in it where the last [`run`](TestPi::run) began.
    ///
    /// Where each turn is a process, it is the last turn, without its start-up and its shutdown.
    fn last_run(&self) -> (Cow<'_, Record>, Mark);

    /// Says that the entry after those of the next [`run`](TestPi::run) is a wait with replies.
    fn then_waits(&mut self, waits: bool);

    /// The names and values of the `harness.…` variables.
    fn variables(&self) -> impl Iterator<Item = (&String, &String)>;

    /// A view of the run for other tasks.
    fn observer(&self) -> Observer;

    /// Takes the errors that were held back and that no pattern has described, each with when it happened.
    fn take_undescribed(&mut self) -> Vec<(Phase, Failure)>;

    /// Gives the verdicts that are due if the test ends now, with no shutdown.
    fn abandon(&mut self) -> Result<(), Error>;

    /// Gives the verdicts that `abandon` would give now, and lets Pi go on.
    fn review(&mut self) -> Result<(), Error>;

    /// Says that what happens from now on belongs to no entry.
    fn leave_script(&self);

    /// Leaves the warnings for the [`Observer`] to take, rather than printing them.
    fn keep_warnings(&mut self);

    /// Whether the last call failed because Pi would not do something.
    fn was_refused(&self) -> bool;

    /// Has a plug-in do something, and waits until Pi has settled after it.
    fn command<P: PlugIn>(
        &mut self,
        command: P::Command,
    ) -> impl Future<Output = Result<(), Error>> + Send;
}

impl TestPiInternals for TestPi {
    fn last_run(&self) -> (Cow<'_, Record>, Mark) {
        let (before, generation) = self.before_run;
        if let Some(next_entry) = self.engine().read(|engine| engine.requests.held_from) {
            return (Cow::Owned(self.record.until(next_entry)), before);
        }
        let own_process = self.engine().read(|engine| {
            let life = &engine.life;
            let is_new = life.generation != generation && !self.record.mode.is_interactive();
            life.ready_at.zip(life.disposing_at).filter(|_| is_new)
        });
        match own_process {
            Some((start, end)) => {
                (Cow::Owned(self.record.until(end)), start.with_output_of(before))
            }
            None => (Cow::Borrowed(&self.record), before),
        }
    }

    fn then_waits(&mut self, waits: bool) {
        self.then_waits = waits;
    }

    fn variables(&self) -> impl Iterator<Item = (&String, &String)> {
        self.servers.variables.iter()
    }

    fn observer(&self) -> Observer {
        Observer(self.engine().clone())
    }

    fn take_undescribed(&mut self) -> Vec<(Phase, Failure)> {
        let mut failures = self.engine().update(|engine| engine.judge.take_undescribed());
        for (_, failure) in &mut failures {
            self.authorship().explain(failure);
            self.runner.distrust_after(std::slice::from_ref(failure));
        }
        failures
    }

    fn abandon(&mut self) -> Result<(), Error> {
        self.runner.link().kill();
        let verdict = self.review();
        self.closed = true;
        verdict
    }

    fn keep_warnings(&mut self) {
        self.keeps_warnings = true;
    }

    fn leave_script(&self) {
        self.engine().update(|engine| engine.judge.phase = Phase::BetweenCalls);
    }

    fn review(&mut self) -> Result<(), Error> {
        let (record, mut failures) =
            self.engine().update(|engine| (engine.record().clone(), engine.judge.take_failures()));
        if !(self.closed || self.has_failed) {
            failures.extend(self.runner.leftovers());
        }
        self.record = record;
        self.report(failures)
    }

    fn was_refused(&self) -> bool {
        self.runner.was_refused
    }

    fn command<P: PlugIn>(
        &mut self,
        command: P::Command,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        let command = plug_in::command::<P>(&command);
        async move {
            self.begin()?;
            let done = self.runner.command(command).await;
            self.end(done)
        }
    }
}

impl std::fmt::Debug for TestPi {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TestPi")
            .field("mode", &self.record.mode)
            .field("cwd", &self.cwd())
            .finish_non_exhaustive()
    }
}

impl Drop for TestPi {
    fn drop(&mut self) {
        self.runner.link().kill();
        self.journal.take().into_iter().for_each(|journal| journal.close(&self.record));
        let told = self.closed || self.has_failed || self.busy;
        if self.verify_on_drop
            && !told
            && !std::thread::panicking()
            && let Err(error) = self.abandon()
        {
            panic!("the test ended without `close`, and with a failure:\n{error}");
        }
    }
}
