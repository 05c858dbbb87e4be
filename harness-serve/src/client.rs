//! The way to one client, and to the functions of its tests.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use harness_core::internal::Pending;
use harness_core::{Failure, FailureKind};
use harness_driver::internal::Transport;
use harness_process::internal::jsonl;
use harness_scenario::internal::{Caller, Wanted};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::protocol::ToClient;

type Waiting = HashMap<u64, oneshot::Sender<Result<Value, Failure>>>;

pub(crate) struct Client {
    pub(crate) transport: Arc<dyn Transport>,
    next_call: AtomicU64,
    /// `None` once the client has gone.
    calls: Mutex<Option<Waiting>>,
}

impl Client {
    pub(crate) fn new(transport: Arc<dyn Transport>) -> Self {
        Self { transport, next_call: AtomicU64::new(1), calls: Mutex::new(Some(Waiting::new())) }
    }

    pub(crate) fn send(&self, message: &ToClient) {
        self.transport.send(jsonl::line(message));
    }

    /// No function will answer any more.
    pub(crate) fn on_gone(&self) {
        self.calls.lock().take();
    }

    /// Takes what a function returned, or the message of what it threw.
    pub(crate) fn on_result(&self, id: u64, result: Result<Value, String>) {
        let failure = |message| {
            FailureKind::Panic.because(format!("a function of the test threw: {message}"))
        };
        if let Some(waiting) = self.calls.lock().as_mut().and_then(|calls| calls.remove(&id)) {
            let _ = waiting.send(result.map_err(failure));
        }
    }
}

impl Caller for Client {
    fn call(&self, function: u64, arguments: Vec<Value>, wanted: Wanted) -> Pending<Value> {
        let (id, (waiting, result)) =
            (self.next_call.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.calls.lock().as_mut().map(|calls| calls.insert(id, waiting));
        self.send(&ToClient::Call { id, function, arguments, wanted });
        Box::pin(async {
            result.await.unwrap_or_else(|_| {
                Err(FailureKind::Crashed.because("the test's process has gone"))
            })
        })
    }
}
