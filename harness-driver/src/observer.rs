//! A view of a run that can be used while the run goes on.

use std::sync::Arc;

use harness_core::playbook::Progress;
use harness_core::record::Mark;
use harness_core::{Failure, Pattern, Record};
use serde_json::Value;

use crate::link::SharedEngine;

/// Reads a run as it is now, from any task. Cloning is cheap.
#[derive(Clone)]
pub struct Observer(pub(crate) SharedEngine);

impl Observer {
    /// The record. Drop it soon: while it is held, the next addition copies it.
    pub fn record(&self) -> Arc<Record> {
        self.0.read(|engine| engine.record().clone())
    }

    /// How many replies have been consumed, and how many remain.
    pub fn progress(&self) -> Progress {
        self.0.read(|engine| engine.cursor.progress())
    }

    /// Waits until this many of the bridge's lines are in the record, or no more can come.
    pub async fn catch_up(&self, lines: u64) {
        self.0
            .until(|engine| {
                engine.life.lines >= lines || !engine.life.connected || engine.judge.is_dead()
            })
            .await;
    }

    /// Takes the failures that a lenient run has forgiven.
    pub fn take_warnings(&self) -> Vec<Failure> {
        self.0.update(|engine| engine.judge.take_warnings())
    }

    /// Excuses the errors that `pattern` describes in `document`, which is the record since a mark.
    pub fn describe(&self, pattern: &Pattern, document: &Value, since: Mark) {
        self.0.update(|engine| engine.judge.describe(pattern, document, since));
    }
}
