//! The engine, as the tasks of a run share it.

use std::sync::Arc;

use harness_core::Failure;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::engine::Engine;

/// The lock is held only within these methods, so never across a wait or a closure of the test's.
#[derive(Clone)]
pub(crate) struct SharedEngine(Arc<(Mutex<Engine>, watch::Sender<()>)>);

impl SharedEngine {
    pub(super) fn new(engine: Engine) -> Self {
        Self(Arc::new((Mutex::new(engine), watch::Sender::new(()))))
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Engine) -> T) -> T {
        look(&self.0.0.lock())
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Engine) -> T) -> T {
        let result = self.update_quietly(change);
        self.announce_change();
        result
    }

    /// Wakes nobody, for a caller with more changes to make.
    pub(super) fn update_quietly<T>(&self, change: impl FnOnce(&mut Engine) -> T) -> T {
        change(&mut self.0.0.lock())
    }

    pub(super) fn announce_change(&self) {
        self.0.1.send_replace(());
    }

    pub(crate) fn fail(&self, failure: Failure) {
        self.update(|engine| engine.judge.fail(failure));
    }

    pub(crate) fn die(&self, failure: Failure) {
        self.update(|engine| engine.judge.die(failure));
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.0.1.subscribe()
    }

    pub(crate) async fn until(&self, holds: impl Fn(&Engine) -> bool) {
        let mut changes = self.changes();
        while !self.read(&holds) && changes.changed().await.is_ok() {}
    }
}
