//! Sends commands and answers over one transport, and pairs commands with their replies.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use harness_process::internal::jsonl;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::error::DriveError;
use crate::protocol::{Command, CommandResult, Request, ToBridge};
use crate::transport::Transport;

pub(super) struct Connection {
    pub(super) transport: Arc<dyn Transport>,
    next_id: AtomicU64,
    /// `None` once no reply can come.
    waiters: Mutex<Option<HashMap<u64, oneshot::Sender<CommandResult>>>>,
}

impl Connection {
    pub(super) fn new(transport: Arc<dyn Transport>) -> Self {
        Self { transport, next_id: AtomicU64::new(1), waiters: Mutex::new(Some(HashMap::new())) }
    }

    pub(super) async fn call<R: Request>(&self, request: R) -> Result<R::Reply, DriveError> {
        let fault = |error| DriveError::Fault { operation: R::NAME, error };
        match self.command(request.into()).await.map_err(|_| DriveError::Gone)? {
            CommandResult::Done(value) => {
                serde_json::from_value(value).map_err(|error| fault(error.to_string()))
            }
            CommandResult::Refused(reason) => Err(DriveError::refused(R::NAME, reason)),
            CommandResult::Fault(error) => Err(fault(error)),
        }
    }

    pub(super) fn command(&self, command: Command) -> oneshot::Receiver<CommandResult> {
        let ((waiter, reply), id) =
            (oneshot::channel(), self.next_id.fetch_add(1, Ordering::Relaxed));
        if let Some(waiters) = &mut *self.waiters.lock() {
            waiters.insert(id, waiter);
            self.send(&ToBridge::Command { id, command: Box::new(command) });
        }
        reply
    }

    pub(super) fn answer(&self, id: u64, value: Value) {
        // A host serves the next test on the same pipes.
        if self.waiters.lock().is_some() {
            self.send(&ToBridge::Answer { id, value });
        }
    }

    fn send(&self, message: &ToBridge) {
        self.transport.send(jsonl::line(message));
    }

    pub(super) fn on_reply(&self, id: u64, result: CommandResult) {
        if let Some(waiter) = self.waiters.lock().as_mut().and_then(|waiters| waiters.remove(&id)) {
            let _ = waiter.send(result);
        }
    }

    /// Fails the commands that are under way, and any later one.
    pub(super) fn end(&self) {
        self.waiters.lock().take();
    }
}
