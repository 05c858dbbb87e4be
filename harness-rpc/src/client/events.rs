//! Events, and the dialogs among them.

use std::ops::Deref;
use std::sync::Arc;

use harness_core::Dialog;
use serde_json::Value;

use crate::wire::dialog_of;

/// A record from Pi that is not the response to a command. It dereferences to its JSON, so an event
/// of a later Pi loses nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct RpcEvent(Arc<Value>);

impl RpcEvent {
    pub(super) fn new(record: Value) -> Self {
        Self(Arc::new(record))
    }

    /// Its `type`, such as `agent_start`.
    pub fn kind(&self) -> &str {
        self.0["type"].as_str().unwrap_or_default()
    }

    /// The dialog, if this is one that Pi waits to have answered.
    pub fn dialog(&self) -> Option<DialogRequest> {
        dialog_of(self).map(|(id, dialog)| DialogRequest { id, dialog })
    }
}

impl Deref for RpcEvent {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

/// An extension's question, to give to [`RpcClient::answer`](crate::RpcClient::answer).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DialogRequest {
    /// Pi's id for it.
    pub id: String,
    /// What is asked.
    pub dialog: Dialog,
}

impl DialogRequest {
    /// The title, and on a second line the message of a `confirm`.
    pub fn question(&self) -> String {
        let parts = match &self.dialog {
            Dialog::Confirm { title, message } => vec![title, message],
            Dialog::Select { title, .. }
            | Dialog::Input { title, .. }
            | Dialog::Editor { title, .. } => vec![title],
            _ => Vec::new(),
        };
        let parts = parts.into_iter().filter_map(Option::as_deref).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("\n")
    }

    /// Refuses an answer that no user could give. Pi itself would pass it on.
    pub(crate) fn check(&self, answer: &Value) -> Result<(), String> {
        let wanted = match (&self.dialog, answer) {
            (_, Value::Null) | (Dialog::Confirm { .. }, Value::Bool(_)) => return Ok(()),
            (Dialog::Confirm { .. }, _) => "true or false".to_owned(),
            (Dialog::Select { options, .. }, _) if !options.iter().any(|text| answer == text) => {
                format!("one of {options:?}")
            }
            (_, Value::String(_)) => return Ok(()),
            _ => "text".to_owned(),
        };
        Err(format!("the dialog {:?} takes {wanted}, not {answer}", self.question()))
    }
}
