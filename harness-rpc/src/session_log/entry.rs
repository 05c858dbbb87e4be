//! One line of a session log.

use std::ops::Deref;

use harness_core::record::{CustomEntry, Message};
use serde_json::Value;

/// One line of a session log. It dereferences to its JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct LogEntry {
    pub(super) line: usize,
    pub(super) json: Value,
}

impl LogEntry {
    /// Its line in the file, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its `type`, such as `message` or `compaction`.
    pub fn kind(&self) -> &str {
        self["type"].as_str().unwrap_or_default()
    }

    /// Its id. That of the header is the session's.
    pub fn id(&self) -> Option<&str> {
        self["id"].as_str()
    }

    /// The id of the entry that it follows.
    pub fn parent_id(&self) -> Option<&str> {
        self["parentId"].as_str()
    }

    /// When it was written, in ISO 8601.
    pub fn timestamp(&self) -> Option<&str> {
        self["timestamp"].as_str()
    }

    /// The message, if it is one. An extension's has the role `custom`.
    pub fn message(&self) -> Option<Message> {
        let (role, body) = match self.kind() {
            "message" => (self["message"]["role"].as_str()?, &self["message"]),
            "custom_message" => ("custom", &self.json),
            _ => return None,
        };
        let mut message = Message::default();
        message.role = role.to_owned();
        message.text = text_of(body);
        message.stop_reason = body["stopReason"].as_str().map(str::to_owned);
        message.error_message = body["errorMessage"].as_str().map(str::to_owned);
        Some(message)
    }

    /// What an extension appended, if it is that.
    pub fn custom(&self) -> Option<CustomEntry> {
        let custom_type = self["customType"].as_str().filter(|_| self.kind() == "custom")?;
        let mut entry = CustomEntry::default();
        entry.custom_type = custom_type.to_owned();
        entry.data = self["data"].clone();
        Some(entry)
    }
}

impl Deref for LogEntry {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

/// A tool call in a session log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoggedCall {
    /// The line of the assistant message that made it.
    pub line: usize,
    /// The id that pairs it with its result.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments.
    pub input: Value,
    /// Its result, unless the log ends first.
    pub result: Option<LoggedResult>,
}

/// The result of a [`LoggedCall`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoggedResult {
    /// The text blocks, joined by newlines.
    pub text: String,
    /// The content blocks.
    pub content: Vec<Value>,
    /// The details, or null.
    pub details: Value,
    /// Whether the model was told that the call failed.
    pub is_error: bool,
}

/// The content blocks of one of Pi's messages.
pub(super) fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

/// The text of one of Pi's messages.
pub(crate) fn text_of(message: &Value) -> String {
    let texts = blocks(message).iter().filter(|block| block["type"] == "text");
    let texts = texts.map(|block| &block["text"]).chain([&message["content"]]);
    texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}
