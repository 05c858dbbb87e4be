//! A running test.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::playbook::{Action, Progress};
use harness_core::record::Mark;
use harness_core::{Entry, Error, Failure, FailureKind, Record, Reply};
use harness_model::ModelServer;
use harness_process::{Descendant, Home, Pi};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::builder::resolve_path;
use crate::link::Link;
use crate::query::{CommandInfo, Inventory, SessionState, ToolInfo};
use crate::runner::{Runner, Task};

/// Pi under test, in any mode.
///
/// End a test with [`close`](Self::close). Dropping it kills Pi and removes its folders without
/// firing `session_shutdown`, and panics if there is a failure that the test was never given, such
/// as a mock of a tool that does not exist.
pub struct TestPi {
    runner: Runner,
    _model: Option<ModelServer>,
    /// Not in the link, which our tasks may hold until their runtime next runs.
    home: Arc<Home>,
    record: Arc<Record>,
    /// Where the record and the count of processes stood before the last run.
    before_run: (Mark, u64),
    verify_on_drop: bool,
    has_failed: bool,
    /// Stays set if the caller drops a future of ours, which leaves Pi in no known state.
    busy: bool,
    closed: bool,
}

impl TestPi {
    pub(crate) fn new(runner: Runner, model: Option<ModelServer>, home: Arc<Home>) -> Self {
        let record = runner.link.read(|state| state.record.clone());
        Self {
            runner,
            _model: model,
            home,
            record,
            before_run: Default::default(),
            verify_on_drop: false,
            has_failed: false,
            busy: false,
            closed: false,
        }
    }

    pub(crate) fn verify_on_drop(&mut self) {
        self.verify_on_drop = true;
    }

    fn link(&self) -> &Link {
        &self.runner.link
    }

    /// Starts a Pi that was only [prepared](crate::Builder::prepare).
    pub async fn launch(&mut self) -> Result<(), Error> {
        self.perform(Task::Start).await.map(drop)
    }

    /// Plays entries in order, and returns once Pi has settled after the last, or at a failure.
    ///
    /// An entry that this mode cannot do is refused before any is played.
    pub async fn run(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<(), Error> {
        let checked = entries.into_iter().map(|entry| self.admit(entry.into_parts()?));
        let entries =
            checked.collect::<Result<Vec<_>, _>>().inspect_err(|_| self.has_failed = true)?;
        let replies = entries.iter().map(|(_, replies)| replies.len()).sum();
        self.link().update(|state| state.cursor.announce(replies));
        self.before_run =
            (self.record.mark(), self.link().read(|state| state.connection.generation));
        self.perform(Task::Play(entries)).await.map(drop)
    }

    fn admit(
        &self,
        (action, replies): (Action, Vec<Reply>),
    ) -> Result<(Action, Vec<Reply>), Failure> {
        let plan = self.link().plan();
        let mode = plan.mode;
        let refusal = if !mode.can_do(&action) {
            format!("{mode} mode cannot do `{action}`")
        } else if !mode.is_interactive() && replies.iter().any(Reply::needs_a_user) {
            format!("{mode} mode has no user to abort or steer")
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

    /// The record, and the point in it where the last [`run`](Self::run) began.
    ///
    /// Where each turn is a process, it is the last turn, without its start-up and its shutdown.
    #[doc(hidden)]
    pub fn last_run(&self) -> (Cow<'_, Record>, Mark) {
        let (before, generation) = self.before_run;
        let own_process = self.link().read(|state| {
            let connection = &state.connection;
            let is_new = connection.generation != generation && !self.record.mode.is_interactive();
            connection.ready_at.zip(connection.disposing_at).filter(|_| is_new)
        });
        match own_process {
            Some((start, end)) => {
                (Cow::Owned(self.record.until(end)), start.with_output_of(before))
            }
            None => (Cow::Borrowed(&self.record), before),
        }
    }

    /// Whether Pi can take another entry: it has started, and has neither shut down nor been killed.
    pub fn is_running(&self) -> bool {
        self.runner.running && !self.busy && !self.link().read(|state| state.dead)
    }

    /// How many replies have been consumed, and how many remain.
    pub fn playbook(&self) -> Progress {
        self.link().read(|state| state.cursor.progress())
    }

    /// The working directory.
    pub fn cwd(&self) -> &Path {
        &self.link().plan().cwd
    }

    /// The isolated home.
    pub fn home(&self) -> PathBuf {
        self.home.path()
    }

    /// A path in the working directory, or in the isolated home if it starts with `~/`.
    pub fn path(&self, path: &str) -> PathBuf {
        resolve_path(path, self.cwd(), &self.home())
    }

    /// The Pi that runs.
    pub fn pi(&self) -> &Pi {
        self.home.toolchain().pi()
    }

    /// The session log, once Pi has written one.
    pub fn session_file(&self) -> Option<PathBuf> {
        self.link().read(|state| state.session_file.clone()).filter(|file| file.exists())
    }

    /// What has been loaded.
    pub fn inventory(&self) -> Inventory {
        self.link().read(|state| state.inventory.clone())
    }

    /// The source files that were read, if the builder asked to [track](crate::Builder::track_sources) them.
    pub fn sources(&self) -> BTreeSet<PathBuf> {
        self.link().read(|state| state.sources.clone())
    }

    /// The processes that Pi started and that still run. After a shutdown, those that outlived it.
    pub fn processes(&self) -> Vec<Descendant> {
        self.link().descendants()
    }

    /// Asks Pi for the session's state.
    pub async fn state(&mut self) -> Result<SessionState, Error> {
        self.query("state").await
    }

    /// Asks Pi for every tool, its own included.
    pub async fn tools(&mut self) -> Result<Vec<ToolInfo>, Error> {
        self.query("tools").await
    }

    /// Asks Pi for the extensions' commands.
    pub async fn commands(&mut self) -> Result<Vec<CommandInfo>, Error> {
        self.query("commands").await
    }

    /// Asks Pi for the session's entries, of every type.
    pub async fn entries(&mut self) -> Result<Vec<Value>, Error> {
        self.query("entries").await
    }

    async fn query<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, Error> {
        let mode = self.link().plan().mode;
        if !mode.is_interactive() {
            let message = format!("in {mode} mode no Pi runs between turns to ask for its {name}");
            return Err(FailureKind::Invalid.because(message).into());
        }
        let answer = serde_json::from_value(self.perform(Task::Query(name)).await?);
        Ok(answer.map_err(|error| {
            FailureKind::Protocol.because(format!("cannot read Pi's {name}: {error}"))
        })?)
    }

    /// Shuts Pi down and gives the last verdicts, keeping the folders and the record to look at.
    pub async fn shut_down(&mut self) -> Result<(), Error> {
        if self.closed
            || self.busy
            || self.link().read(|state| state.dead && state.failures.is_empty())
        {
            self.link().kill();
            return if self.closed || self.has_failed {
                Ok(())
            } else {
                Err(self.unusable().into())
            };
        }
        let stopped = self.perform(Task::Stop).await;
        self.closed = true;
        stopped?;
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

    async fn perform(&mut self, task: Task) -> Result<Value, Error> {
        if self.closed
            || self.busy
            || self.link().read(|state| state.dead && state.failures.is_empty())
        {
            return Err(self.unusable().into());
        }
        // While we hold the record, every addition to it would copy it.
        self.record = Arc::new(Record::new(self.record.mode));
        self.busy = true;
        let value = self.runner.guard(task).await;
        self.busy = false;
        let (record, failures) =
            self.link().update(|state| (state.record.clone(), std::mem::take(&mut state.failures)));
        self.record = record;
        self.report(failures).map(|()| value)
    }

    fn report(&mut self, failures: Vec<Failure>) -> Result<(), Error> {
        self.has_failed |= !failures.is_empty();
        Error::from_failures(failures, || self.record.recent_transcript()).map_or(Ok(()), Err)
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
        self.link().kill();
        let told = self.closed || self.has_failed || self.busy;
        if self.verify_on_drop && !told && !std::thread::panicking() {
            let mut failures = self.link().update(|state| std::mem::take(&mut state.failures));
            failures.extend(self.runner.leftovers());
            if let Err(error) = self.report(failures) {
                panic!("the test ended without `close`, and with a failure:\n{error}");
            }
        }
    }
}
