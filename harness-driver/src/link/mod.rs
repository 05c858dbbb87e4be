//! Joins the engine to a bridge and to the test's closures.

mod actions;
mod callbacks;
mod connection;
mod error;
mod pump;
mod shared;

use std::sync::{Arc, OnceLock};

use harness_core::playbook::Action;
use harness_core::record::Screen;
use harness_core::{Dialog, Failure, FailureKind, Mode};
use harness_model::internal::Shortcut;
use harness_process::{Descendant, Exit, OverlayEvent, OverlayObserver};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinHandle;

pub(crate) use callbacks::{Closures, Improviser};
pub use error::DriveError;
pub use pump::StdoutHandler;
pub(crate) use shared::SharedEngine;

use self::callbacks::Callbacks;
use self::connection::Connection;
use self::pump::Pump;
use crate::engine::Engine;
use crate::plug_in::PlugIn;
use crate::protocol::{Config, Request, commands};
use crate::transport::Transport;

/// A terminal that Pi runs on.
#[async_trait::async_trait]
pub trait Terminal: Send + Sync {
    /// Types or presses keys, and returns once Pi has taken them, though its run goes on.
    async fn use_keys(&self, link: &Link, action: &Action) -> Result<(), DriveError>;

    /// Puts the screen in the record.
    async fn look(&self, link: &Link) -> Result<(), DriveError>;
}

/// What a driver has of a run. Cloning is cheap.
#[derive(Clone)]
pub struct Link(Arc<Parts>);

struct Parts {
    config: Config,
    engine: SharedEngine,
    callbacks: Callbacks,
    shortcut: OnceLock<Shortcut>,
    terminal: Mutex<Option<Arc<dyn Terminal>>>,
    /// The last is Pi. Earlier ones have exited, but left something running.
    attached: Mutex<Vec<(Arc<Connection>, JoinHandle<()>)>>,
}

impl Link {
    pub(crate) fn new(mut config: Config, engine: Engine, closures: Closures) -> Self {
        config.mocks = closures.tool_mocks.iter().map(|mock| mock.tool().to_owned()).collect();
        config.answer_custom = config.answer_dialogs && closures.ui.answers_custom();
        let engine = SharedEngine::new(engine);
        let callbacks = Callbacks::start(closures, engine.clone());
        Self(Arc::new(Parts {
            config,
            engine,
            callbacks,
            shortcut: OnceLock::new(),
            terminal: Mutex::default(),
            attached: Mutex::default(),
        }))
    }

    pub(crate) fn mode(&self) -> Mode {
        self.0.config.mode
    }

    pub(crate) fn has_plug_in<P: PlugIn>(&self) -> bool {
        self.0.config.plug_ins.iter().any(|plug_in| plug_in.name == P::NAME)
    }

    pub(crate) fn engine(&self) -> &SharedEngine {
        &self.0.engine
    }

    pub(crate) fn callbacks(&self) -> &Callbacks {
        &self.0.callbacks
    }

    pub(crate) fn use_model(&self, shortcut: Shortcut) {
        let _ = self.0.shortcut.set(shortcut);
    }

    /// Starts reading from a bridge. `stdout` sees the standard output of its process.
    pub fn attach(&self, transport: Arc<dyn Transport>, stdout: impl StdoutHandler) {
        let mut attached = self.0.attached.lock();
        for (old, pump) in
            attached.extract_if(.., |(old, _)| old.transport.descendants().is_empty())
        {
            pump.abort();
            old.transport.close();
        }
        let connection = Arc::new(Connection::new(transport));
        let pump = Pump {
            engine: self.engine().clone(),
            callbacks: self.callbacks().clone(),
            connection: connection.clone(),
            shortcut: self.0.shortcut.get().cloned(),
            handler: Box::new(stdout),
            generation: self.engine().update(Engine::connect),
            inspecting: self.0.config.inspect,
        };
        attached.push((connection, tokio::spawn(pump.run())));
    }

    /// Stops reading from the bridge, and leaves its transport open.
    pub async fn detach(&self) {
        let Some((connection, pump)) = self.0.attached.lock().pop() else { return };
        pump.abort();
        let _ = pump.await;
        self.engine().update(|engine| engine.life.connected = false);
        connection.end();
    }

    pub(crate) fn descendants(&self) -> Vec<Descendant> {
        self.0
            .attached
            .lock()
            .iter()
            .flat_map(|(connection, _)| connection.transport.descendants())
            .collect()
    }

    pub(crate) fn kill(&self) {
        let attached = std::mem::take(&mut *self.0.attached.lock());
        self.engine().update(|engine| engine.life.connected = false);
        for (connection, pump) in attached {
            pump.abort();
            connection.end();
            connection.transport.close();
        }
    }

    /// Gives the bridge its settings and Pi its arguments, and waits until Pi is ready.
    pub async fn open(&self, mode_args: &[&str]) -> Result<(), DriveError> {
        let mut config = self.0.config.clone();
        let saved =
            self.engine().read(|engine| engine.session_file.clone()).filter(|file| file.exists());
        if let Some(at) = config
            .args
            .iter()
            .position(|arg| arg == "--model")
            .filter(|_| saved.is_some() && config.resumes_model)
        {
            config.args.drain(at..at + 2);
        }
        config.args.extend(
            saved
                .iter()
                .flat_map(|file| ["--session".to_owned(), file.to_string_lossy().into_owned()]),
        );
        config.args.extend(mode_args.iter().map(|&arg| arg.to_owned()));
        config.model_origin = self.0.shortcut.get().map(|model| model.origin.clone());
        self.call(commands::Open { config }).await.map_err(|error| match error {
            DriveError::Refused { .. } => {
                FailureKind::LoadError.because(Failure::from(error).message).into()
            }
            error => error,
        })?;
        self.engine().until(|engine| engine.life.is_ready()).await;
        Ok(())
    }

    /// Has the bridge do something. What Pi did before the reply is in the record by then.
    pub async fn call<R: Request>(&self, request: R) -> Result<R::Reply, DriveError> {
        self.connection()?.call(request).await
    }

    fn connection(&self) -> Result<Arc<Connection>, DriveError> {
        self.0
            .attached
            .lock()
            .last()
            .map(|(connection, _)| connection.clone())
            .ok_or(DriveError::Gone)
    }

    /// Does `action` through the bridge, as an extension's command would.
    pub async fn perform(&self, action: &Action) -> Result<(), DriveError> {
        actions::perform(&*self.connection()?, action).await
    }

    /// The id of the session entry that a fork goes back to before.
    pub async fn last_prompt(&self) -> Result<String, DriveError> {
        actions::last_prompt(&*self.connection()?).await
    }

    /// Keeps a run that has no reply left waiting for the next entry, if that may have some.
    pub(crate) async fn hold_for_next_entry(&self) {
        let Ok(connection) = self.connection() else { return };
        let must_wait = |engine: &Engine| engine.requests.holds && !engine.cursor.has_replies();
        // Sent under the lock, so that the release cannot overtake it.
        self.engine().update(|engine| {
            if must_wait(engine) {
                engine.requests.held_from = Some(engine.requests.run_from);
                drop(connection.command(commands::Hold { held: true }.into()));
            }
        });
        self.engine().until(|engine| !must_wait(engine)).await;
    }

    /// Begins a part of the script with `change`, lets go of a run that need wait no longer, and says whether there was one.
    pub(crate) fn release(&self, change: impl FnOnce(&mut Engine)) -> bool {
        let connection = self.connection();
        self.engine().update(|engine| {
            change(engine);
            let goes_on = !engine.requests.holds || engine.cursor.has_replies();
            let was_held = engine.requests.held_from.take_if(|_| goes_on).is_some();
            if let Some(connection) = connection.ok().filter(|_| was_held) {
                drop(connection.command(commands::Hold { held: false }.into()));
            }
            was_held
        })
    }

    /// Gives the engine the keyboard and the screen, for what the user does during a reply.
    pub fn use_terminal(&self, terminal: Arc<dyn Terminal>) {
        *self.0.terminal.lock() = Some(terminal);
    }

    pub(crate) fn terminal(&self) -> Option<Arc<dyn Terminal>> {
        self.0.terminal.lock().clone()
    }

    /// Why the process must not serve another run, as far as the plug-ins know.
    pub fn retirement(&self) -> Option<String> {
        self.engine().read(|engine| engine.life.retirement.clone())
    }

    /// Gives `respond` the mock user's answer. If the mock fails the test, the dialog is cancelled.
    pub fn answer_dialog(&self, dialog: Dialog, respond: impl FnOnce(Value) + Send + 'static) {
        self.callbacks().dialog(dialog, respond);
    }

    /// Puts the terminal's content in the record.
    pub fn show(&self, screen: Screen) {
        self.engine().update(|engine| engine.recorder.record_mut().screen = Some(screen));
    }

    /// Whether Pi has fired `session_shutdown` and seen it through.
    pub fn has_shut_down(&self) -> bool {
        self.engine().read(|engine| engine.life.disposed)
    }

    /// From now on, Pi shutting down is no crash.
    pub fn expect_exit(&self) {
        self.engine().update(|engine| engine.life.exit_expected = true);
    }

    /// Waits for Pi to exit, or to start a run that belongs to the next entry.
    pub async fn exited(&self) -> Option<Exit> {
        self.engine()
            .until(|engine| !engine.life.connected || engine.requests.held_from.is_some())
            .await;
        self.engine().read(|engine| engine.life.exit)
    }

    pub(crate) fn overlay_observer(&self, overlay: usize) -> OverlayObserver {
        // An overlay may outlive the test, and must not keep its record.
        let parts = Arc::downgrade(&self.0);
        Arc::new(move |event| match (parts.upgrade(), event) {
            (Some(parts), OverlayEvent::Spawned { id, spawn }) => {
                parts.engine.update(|engine| engine.recorder.put_spawn(overlay, id, spawn));
            }
            (Some(parts), OverlayEvent::Failed(failure)) => parts.engine.fail(failure),
            _ => {}
        })
    }
}
