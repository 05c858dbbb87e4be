//! Pi's RPC protocol, apart from any process: records in, commands and dialog answers out.

use std::collections::HashMap;

use harness_core::{Dialog, Failure, FailureKind};
use harness_process::Input;
use harness_process::internal::jsonl::{self, Framer};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::command::Command;
use crate::response::Response;

/// Turns Pi's standard output into records: JSON objects with a string `type`, one to a line.
#[derive(Debug, Default)]
pub(crate) struct Records {
    framer: Framer,
}

impl Records {
    /// The records that `chunk` completes.
    pub(crate) fn push(&mut self, chunk: &[u8]) -> Result<Vec<Value>, Failure> {
        self.framer.push(chunk)?.iter().map(|line| record(line)).collect()
    }

    /// Fails if the output ended in the middle of a line.
    pub(crate) fn finish(&mut self) -> Result<(), Failure> {
        match std::mem::take(&mut self.framer).partial() {
            [] => Ok(()),
            rest => Err(FailureKind::Protocol.because(format!(
                "Pi's stdout ends with bytes that are not a whole record: {}",
                jsonl::quote(rest)
            ))),
        }
    }
}

fn record(line: &[u8]) -> Result<Value, Failure> {
    let cause = match jsonl::parse::<Value>(line) {
        Ok(record) if record["type"].is_string() => return Ok(record),
        Ok(_) => "a record is a JSON object with a string `type`".to_owned(),
        Err(error) => format!("it cannot be read as JSON: {error}"),
    };
    let line = jsonl::quote(line);
    Err(FailureKind::Protocol
        .because(format!("Pi's stdout has a line that is not a record: {line}\n{cause}")))
}

/// Sends commands, and pairs them with their responses.
#[derive(Debug)]
pub(crate) struct Wire {
    stdin: Input,
    pending: Mutex<Pending>,
}

#[derive(Debug, Default)]
struct Pending {
    sent: u64,
    waiting: HashMap<String, oneshot::Sender<Response>>,
    closed: bool,
}

impl Wire {
    pub(crate) fn new(stdin: Input) -> Self {
        Self { stdin, pending: Mutex::default() }
    }

    /// Writes the command at once. The future gives `None` if the wire closes before the response.
    pub(crate) fn send(
        &self,
        command: &Command,
    ) -> impl Future<Output = Option<Response>> + Send + use<> {
        let (sender, receiver) = oneshot::channel();
        let mut pending = self.pending();
        match serde_json::to_value(command) {
            _ if pending.closed => {}
            Ok(mut record) => {
                pending.sent += 1;
                let id = format!("harness-{}", pending.sent);
                record["id"] = id.as_str().into();
                pending.waiting.insert(id, sender);
                self.write(&record);
            }
            // A path that is not UTF-8.
            Err(error) => {
                let error = format!("it cannot be written as JSON: {error}");
                let _ = sender.send(Response::refusal(command.name(), error));
            }
        }
        async move { receiver.await.ok() }
    }

    /// Delivers the response to a command that was sent, and hands back any other record.
    pub(crate) fn route(&self, record: Value) -> Option<Value> {
        let id = record["id"].as_str().filter(|_| record["type"] == "response");
        let Some(sender) = id.and_then(|id| self.pending().waiting.remove(id)) else {
            return Some(record);
        };
        let _ = sender.send(Response::from_record(record));
        None
    }

    /// Answers a dialog with a boolean, text, or null to cancel it.
    pub(crate) fn answer(&self, id: &str, dialog: &Dialog, answer: &Value) {
        let (field, value) = match (dialog, answer) {
            (_, Value::Null) => ("cancelled", &Value::Bool(true)),
            (Dialog::Confirm { .. }, _) => ("confirmed", answer),
            _ => ("value", answer),
        };
        self.write(&json!({ "type": "extension_ui_response", "id": id, field: value }));
    }

    /// Fails the sends that wait, and all later ones. It leaves Pi's stdin open.
    pub(crate) fn close(&self) {
        *self.pending() = Pending { closed: true, ..Pending::default() };
    }

    fn write(&self, record: &Value) {
        self.stdin.send(format!("{record}\n"));
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock()
    }
}

/// The id and the question, if the record is a request that Pi waits to have answered.
pub(crate) fn dialog_of(record: &Value) -> Option<(String, Dialog)> {
    let id = record["id"].as_str().filter(|_| record["type"] == "extension_ui_request")?;
    // Pi passes on whatever the extension gave it, and waits even if that is not text.
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let field = |name: &str| record.get(name).filter(|value| !value.is_null()).map(text);
    let title = field("title");
    let dialog = match record["method"].as_str()? {
        "confirm" => Dialog::Confirm { title, message: field("message") },
        "select" => {
            let options = record["options"].as_array().into_iter().flatten();
            Dialog::Select { title, options: options.map(text).collect() }
        }
        "input" => Dialog::Input { title, placeholder: field("placeholder") },
        "editor" => Dialog::Editor { title, prefill: field("prefill") },
        _ => return None,
    };
    Some((id.to_owned(), dialog))
}
