//! Pi's answer to a command.

use harness_core::{Failure, FailureKind};
use serde_json::Value;

/// Pi's answer to one [`Command`](crate::Command).
///
/// Success is only that of the command: a slash command that throws still succeeds, after an
/// `extension_error` event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Response {
    /// The `type` of the command.
    pub command: String,
    /// Whether Pi accepted it.
    pub success: bool,
    /// What it returned, or null.
    pub data: Value,
    /// Why it failed.
    pub error: Option<String>,
}

impl Response {
    pub(crate) fn from_record(mut record: Value) -> Self {
        Self {
            command: record["command"].as_str().unwrap_or_default().to_owned(),
            success: record["success"] == true,
            error: record["error"].as_str().map(str::to_owned),
            data: record.get_mut("data").map(Value::take).unwrap_or_default(),
        }
    }

    pub(crate) fn refusal(command: String, error: String) -> Self {
        Self { command, success: false, data: Value::Null, error: Some(error) }
    }

    /// The data, or an `Expectation` failure with Pi's error.
    pub fn into_data(self) -> Result<Value, Failure> {
        if self.success {
            return Ok(self.data);
        }
        let reason = self.error.as_deref().unwrap_or("Pi gave no reason");
        Err(FailureKind::Expectation.because(format!("`{}` failed: {reason}", self.command)))
    }
}
