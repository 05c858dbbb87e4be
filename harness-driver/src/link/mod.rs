//! The test's end of the bridge.

mod facts;
mod pump;
mod state;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use harness_core::playbook::{Action, Children};
use harness_core::record::{Redactions, Screen};
use harness_core::{Dialog, Failure, FailureKind, MockUi, ModelRequest, Pattern, Reply, ToolMock};
use harness_process::{Exit, OverlayObserver, Process};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;

pub use pump::StdoutHandler;
pub(crate) use state::State;

use crate::builder::FlagValue;
use crate::plan::Plan;

/// Makes the replies that the script lacks.
pub(crate) type Improviser = Box<dyn FnMut(&ModelRequest) -> Reply + Send>;

/// What the test decides while Pi runs.
pub(crate) struct Policy {
    pub(crate) tool_mocks: Vec<ToolMock>,
    pub(crate) ui: MockUi,
    pub(crate) children: Children,
    pub(crate) improviser: Option<Improviser>,
    pub(crate) propagate_errors: bool,
    pub(crate) allowed_errors: Vec<Pattern>,
}

/// Connects a [`Driver`](crate::Driver) to the record, the mocks and the bridge. Cloning is cheap.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    plan: Plan,
    state: Mutex<State>,
    changed: watch::Sender<()>,
    tool_mocks: Mutex<Vec<ToolMock>>,
    ui: Mutex<MockUi>,
    /// The last is Pi. Earlier ones have exited, but left something running.
    attached: Mutex<Vec<(Arc<Process>, JoinHandle<()>)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Link {
    pub(crate) fn new(plan: Plan, mut policy: Policy, redactions: Redactions) -> Self {
        let (tool_mocks, ui) =
            (std::mem::take(&mut policy.tool_mocks), std::mem::take(&mut policy.ui));
        let mocked = tool_mocks.iter().map(|mock| mock.tool().to_owned()).collect();
        Self(Arc::new(Shared {
            state: Mutex::new(State::new(plan.mode, policy, mocked, redactions)),
            plan,
            changed: watch::Sender::new(()),
            tool_mocks: Mutex::new(tool_mocks),
            ui: Mutex::new(ui),
            attached: Mutex::default(),
        }))
    }

    /// How Pi is to be started.
    pub fn plan(&self) -> &Plan {
        &self.0.plan
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&lock(&self.0.state))
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.0.state));
        self.0.changed.send_replace(());
        result
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    pub(crate) async fn until(&self, holds: impl Fn(&State) -> bool) {
        let mut changes = self.changes();
        while !self.read(&holds) && changes.changed().await.is_ok() {}
    }

    /// Starts reading from a process that has a bridge. `stdout` sees its standard output.
    pub fn attach(&self, process: Arc<Process>, stdout: impl StdoutHandler) {
        let mut attached = lock(&self.0.attached);
        for (old, pump) in attached.extract_if(.., |(old, _)| old.descendants().is_empty()) {
            pump.abort();
            old.kill();
        }
        let generation = self.update(|state| state.connect(process.bridge().cloned()));
        let pump = tokio::spawn(pump::run(self.clone(), process.clone(), generation, stdout));
        attached.push((process, pump));
    }

    /// Stops reading from Pi's process and hands it back alive.
    pub async fn detach(&self) -> Option<Arc<Process>> {
        let (process, pump) = lock(&self.0.attached).pop()?;
        pump.abort();
        let _ = pump.await;
        self.update(State::disconnect);
        Some(process)
    }

    /// Pi's process.
    pub fn process(&self) -> Result<Arc<Process>, Failure> {
        lock(&self.0.attached).last().map(|(process, _)| process.clone()).ok_or_else(gone)
    }

    pub(crate) fn descendants(&self) -> Vec<harness_process::Descendant> {
        lock(&self.0.attached).iter().flat_map(|(process, _)| process.descendants()).collect()
    }

    pub(crate) fn kill(&self) {
        let attached = std::mem::take(&mut *lock(&self.0.attached));
        self.update(State::disconnect);
        for (process, pump) in attached {
            pump.abort();
            process.kill();
        }
    }

    /// Gives the bridge its settings and Pi its arguments, and waits until Pi is ready.
    pub async fn open(&self, mode_args: &[&str]) -> Result<(), Failure> {
        let plan = self.plan();
        let saved = self.read(|state| state.session_file.clone()).filter(|file| file.exists());
        let resume = saved.iter().flat_map(|file| ["--session".into(), file.to_string_lossy()]);
        let own = plan.args.iter().map(Into::into);
        let args: Vec<_> =
            own.chain(resume).chain(mode_args.iter().map(|&arg| arg.into())).collect();
        let off = plan.flags.iter().filter(|(_, value)| **value == FlagValue::Switch(false));
        let environment = plan
            .environment
            .iter()
            .map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
        let config = json!({
            "mode": plan.mode,
            "args": args,
            "cwd": plan.cwd.to_string_lossy(),
            "env": Value::from_iter(environment),
            "entryScript": plan.entry_script.to_string_lossy(),
            "mocks": lock(&self.0.tool_mocks).iter().map(ToolMock::tool).collect::<Vec<_>>(),
            "falseFlags": off.map(|(name, _)| name).collect::<Vec<_>>(),
            "answerDialogs": plan.answer_dialogs,
            "modelOrigin": self.read(|state| state.shortcut.as_ref().map(|model| model.origin.clone())),
            "trackSources": plan.track_sources,
        });
        self.call("open", config)
            .await
            .map_err(|failure| FailureKind::LoadError.because(failure.message))?;
        self.until(|state| state.connection.ready).await;
        Ok(())
    }

    /// Has the bridge do something. What Pi did before the answer is in the record by then.
    pub async fn call(&self, name: &str, mut arguments: Value) -> Result<Value, Failure> {
        let (sender, answer) = oneshot::channel();
        arguments["call"] = name.into();
        lock(&self.0.state).connection.request(arguments, sender);
        answer.await.map_err(|_| gone())?.map_err(|error| refused(name, &error))
    }

    /// Does `action` through the bridge, as an extension's command would.
    pub async fn perform(&self, action: &Action) -> Result<(), Failure> {
        let (name, arguments) = match action {
            Action::Prompt(text) => ("prompt", json!({ "text": text })),
            Action::NewSession => ("newSession", json!({})),
            Action::Reload => ("reload", json!({})),
            Action::Fork => ("fork", json!({ "entryId": self.last_prompt().await? })),
            Action::Compact => ("compact", json!({})),
            Action::Emit { channel, data } => ("emit", json!({ "channel": channel, "data": data })),
            _ => {
                return Err(
                    FailureKind::Invalid.because(format!("the bridge cannot do `{action}`"))
                );
            }
        };
        self.call(name, arguments).await.map(drop)
    }

    /// The id of the session entry that a fork goes back to before.
    pub async fn last_prompt(&self) -> Result<String, Failure> {
        let id = self.call("lastPrompt", json!({})).await?;
        id.as_str()
            .map(str::to_owned)
            .ok_or_else(|| refused("fork", "the session has no prompt to go back to"))
    }

    /// The failure for Pi refusing an operation.
    pub fn refusal(&self, operation: &str, reason: &str) -> Failure {
        refused(operation, reason)
    }

    /// The mock user's answer. If the mock fails the test, the dialog is cancelled.
    pub fn answer_dialog(&self, dialog: &Dialog) -> Value {
        let answer = lock(&self.0.ui).answer(dialog);
        answer.unwrap_or_else(|failure| {
            self.update(|state| state.fail(failure));
            Value::Null
        })
    }

    /// Puts the terminal's content in the record.
    pub fn show(&self, screen: Screen) {
        self.update(|state| state.record_mut().screen = Some(screen));
    }

    /// Whether Pi has fired `session_shutdown` and seen it through.
    pub fn has_shut_down(&self) -> bool {
        self.read(|state| state.connection.disposed)
    }

    /// From now on, Pi shutting down is no crash.
    pub fn expect_exit(&self) {
        self.update(|state| state.connection.exit_expected = true);
    }

    /// Waits for Pi to exit.
    pub async fn exited(&self) -> Option<Exit> {
        self.until(|state| !state.connection.is_open()).await;
        self.read(|state| state.connection.exit)
    }

    pub(crate) fn overlay_observer(&self, overlay: usize) -> OverlayObserver {
        // An overlay may outlive the test, and must not keep its folders.
        let link = Arc::downgrade(&self.0);
        Arc::new(move |event| {
            if let Some(shared) = link.upgrade() {
                Self(shared).update(|state| state.on_overlay(overlay, event));
            }
        })
    }
}

fn gone() -> Failure {
    FailureKind::Crashed.because("Pi is no longer running")
}

fn refused(operation: &str, reason: &str) -> Failure {
    FailureKind::Expectation.because(format!("Pi refused `{operation}`: {reason}"))
}
