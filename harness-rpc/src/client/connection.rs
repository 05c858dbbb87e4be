//! Reads a process to its end, and explains a wait that fails.

use std::sync::Arc;
use std::time::Duration;

use harness_core::internal::{head, printable, tail};
use harness_core::{Error, Failure, FailureKind, MockUi};
use harness_process::{Exit, Launch, Output, Process};
use serde_json::Value;
use tokio::sync::watch;

use super::events::{DialogRequest, RpcEvent};
use super::options::RpcOptions;
use crate::wire::{Records, Wire};

const SHOWN_EVENTS: usize = 5;
const SHOWN_CHARS: usize = 2000;

/// What a client, its streams and its reading task share.
#[derive(Debug)]
pub(super) struct Connection {
    pub(super) process: Process,
    pub(super) wire: Wire,
    pub(super) timeout: Duration,
    log: watch::Sender<Log>,
}

#[derive(Debug, Default)]
pub(super) struct Log {
    pub(super) events: Vec<RpcEvent>,
    pub(super) stderr: Vec<u8>,
    pub(super) end: Option<Result<Exit, Failure>>,
    /// The start of the line that stdout is in the middle of.
    unfinished: Vec<u8>,
    unanswered: Vec<DialogRequest>,
}

impl Connection {
    pub(super) fn open(launch: &Launch, options: RpcOptions) -> Result<Arc<Self>, Error> {
        let runtime = tokio::runtime::Handle::try_current()
            .map_err(|_| FailureKind::Setup.because("an RpcClient needs a tokio runtime"))?;
        let process = launch.spawn()?;
        let wire = Wire::new(process.stdin().clone());
        let connection =
            Arc::new(Self { process, wire, timeout: options.timeout, log: Default::default() });
        runtime.spawn(Arc::clone(&connection).drain(options));
        Ok(connection)
    }

    async fn drain(self: Arc<Self>, options: RpcOptions) {
        let end = self.read(options).await;
        if end.is_err() {
            self.process.kill();
        }
        self.log.send_modify(|log| log.end = Some(end));
        self.wire.close();
        // What Pi started may still hold the pipes, and must not block on them.
        while self.process.next().await.is_some() {}
    }

    async fn read(&self, mut options: RpcOptions) -> Result<Exit, Failure> {
        let (mut records, mut written) = (Records::default(), 0);
        while let Some(output) = self.process.next().await {
            if let Output::Stdout(bytes) | Output::Stderr(bytes) = &output {
                written += bytes.len();
                if written > options.max_output_bytes {
                    let message = format!("Pi wrote more than {} bytes", options.max_output_bytes);
                    return Err(FailureKind::Limit.because(message));
                }
            }
            match output {
                // Line by line, so that a stray one does not take the records before it along.
                Output::Stdout(bytes) => {
                    for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                        self.log.send_modify(|log| log.note(piece));
                        for record in records.push(piece)? {
                            self.take(record, options.ui.as_mut())?;
                        }
                    }
                }
                Output::Stderr(bytes) => self.log.send_modify(|log| log.stderr.extend(bytes)),
                Output::Exited(exit) => return records.finish().map(|()| exit),
                _ => {}
            }
        }
        Err(FailureKind::Crashed.because("Pi was killed"))
    }

    fn take(&self, record: Value, ui: Option<&mut MockUi>) -> Result<(), Failure> {
        let Some(event) = self.wire.route(record).map(RpcEvent::new) else { return Ok(()) };
        let request = event.dialog();
        self.log.send_modify(|log| {
            log.events.push(event);
            log.unanswered.extend(request.clone());
        });
        if let (Some(request), Some(ui)) = (request, ui) {
            self.answer(&request, &ui.answer(&request.dialog)?);
        }
        Ok(())
    }

    pub(super) fn answer(&self, request: &DialogRequest, answer: &Value) {
        self.log.send_modify(|log| log.unanswered.retain(|open| open.id != request.id));
        self.wire.answer(&request.id, &request.dialog, answer);
    }

    pub(super) fn log(&self) -> watch::Ref<'_, Log> {
        self.log.borrow()
    }

    /// What `find` finds in the log, as soon as it does; `None` if the log ends first.
    pub(super) async fn until<T>(&self, find: impl Fn(&Log) -> Option<T>) -> Option<T> {
        let mut changes = self.log.subscribe();
        let log = changes.wait_for(|log| log.end.is_some() || find(log).is_some()).await.ok()?;
        find(&log)
    }

    pub(super) async fn exit(&self) -> Option<Exit> {
        self.until(|log| log.end.clone()?.ok()).await
    }

    /// Bounds `work`, which gives `None` if the process ends first.
    pub(super) async fn wait<T>(
        &self,
        awaited: impl FnOnce() -> String,
        work: impl Future<Output = Option<T>>,
    ) -> Result<T, Error> {
        match tokio::time::timeout(self.timeout, work).await {
            Ok(Some(found)) => Ok(found),
            Ok(None) | Err(_) => Err(self.explain(&awaited())),
        }
    }

    pub(super) fn explain(&self, awaited: &str) -> Error {
        let log = self.log();
        let mut failure = match &log.end {
            Some(Err(failure)) => failure.clone(),
            Some(Ok(exit)) => {
                FailureKind::Crashed.because(format!("Pi {exit} during the wait for {awaited}"))
            }
            None => FailureKind::Timeout
                .because(format!("waited {} ms for {awaited}", self.timeout.as_millis())),
        };
        failure.message += &printable(&log.evidence());
        failure.into()
    }
}

impl Log {
    fn note(&mut self, piece: &[u8]) {
        if piece.ends_with(b"\n") {
            self.unfinished.clear();
        } else {
            self.unfinished.extend(piece.iter().take(SHOWN_CHARS - self.unfinished.len()));
        }
    }

    fn evidence(&self) -> String {
        let mut lines = Vec::new();
        for request in &self.unanswered {
            lines.push(format!("a dialog has no answer: {:?}", request.question()));
        }
        for event in &self.events[self.events.len().saturating_sub(SHOWN_EVENTS)..] {
            lines.push(format!("stdout: {}", head(&event.to_string(), 200)));
        }
        if !self.unfinished.is_empty() && self.end.is_none() {
            let start = harness_process::internal::jsonl::quote(&self.unfinished);
            lines.push(format!("stdout, with no line feed yet: {start}"));
        }
        let stderr = &self.stderr[self.stderr.len().saturating_sub(SHOWN_CHARS * 8)..];
        let stderr = tail(String::from_utf8_lossy(stderr).trim(), SHOWN_CHARS);
        lines.extend(stderr.lines().map(|line| format!("stderr: {line}")));
        lines.iter().flat_map(|line| ["\n", line]).collect()
    }
}
