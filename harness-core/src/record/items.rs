//! The items that a record lists.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// How a tool call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Outcome {
    /// The tool ran and succeeded.
    Ok,
    /// The tool returned an error.
    Error,
    /// The tool threw.
    Threw,
    /// A `tool_call` hook blocked the call.
    Blocked,
    /// A `tool_call` hook threw.
    HookThrew,
    /// Pi refused the call: the tool is unknown or the arguments are invalid.
    Rejected,
}

impl Outcome {
    /// The name in scenario files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Threw => "threw",
            Self::Blocked => "blocked",
            Self::HookThrew => "hookThrew",
            Self::Rejected => "rejected",
        }
    }
}

/// One tool call and its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolCall {
    /// The index in the script of the reply that made the call.
    pub step: usize,
    /// The id that pairs the call with its result.
    pub tool_call_id: String,
    /// The tool.
    pub tool_name: String,
    /// The arguments, as the model sent them.
    pub input: Value,
    /// How it ended; `None` while it runs.
    pub outcome: Option<Outcome>,
    /// Whether a hook's verdict was to block it.
    pub blocked: bool,
    /// The reason that the hook gave.
    pub block_reason: Option<String>,
    /// The result's text blocks, joined by newlines.
    pub text: String,
    /// The result's content blocks.
    pub content: Vec<Value>,
    /// The result's details.
    pub details: Value,
    /// Whether the model was told that the call failed.
    pub is_error: bool,
    /// Whether a mock ran in the tool's place.
    pub mocked: bool,
}

impl ToolCall {
    /// An error if a hook blocked the call.
    pub fn ensure_not_blocked(&self) -> Result<(), ToolBlocked> {
        if !self.blocked {
            return Ok(());
        }
        let (tool_name, reason) = (self.tool_name.clone(), self.block_reason.clone());
        Err(ToolBlocked { step: self.step, tool_name, reason })
    }
}

/// A hook blocked a call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{tool_name}` was blocked at step {step}: {}", reason.as_deref().unwrap_or("no reason given"))]
#[non_exhaustive]
pub struct ToolBlocked {
    /// The index of the reply that made the call.
    pub step: usize,
    /// The tool.
    pub tool_name: String,
    /// The reason that the hook gave.
    pub reason: Option<String>,
}

/// One call of a `ctx.ui` method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct UiCall {
    /// The method, such as `select` or `notify`.
    pub method: String,
    /// The arguments in order. A function shows as `"[function]"`.
    pub args: Vec<Value>,
    /// What the extension got back.
    pub return_value: Value,
}

/// One message of the conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Message {
    /// `user`, `assistant`, `toolResult` or `custom`.
    pub role: String,
    /// The text blocks, joined by newlines.
    pub text: String,
    /// Why an assistant message ended.
    pub stop_reason: Option<String>,
    /// The error that ended an assistant message.
    pub error_message: Option<String>,
}

/// An entry that an extension added to the session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct CustomEntry {
    /// The extension's name for this kind of entry.
    pub custom_type: String,
    /// Its data.
    pub data: Value,
}

/// An error that an extension's handler threw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ExtensionError {
    /// The extension's path, or `command:NAME`.
    pub extension: String,
    /// The event that was being handled.
    pub event: String,
    /// The error's message.
    pub error: String,
    /// The JavaScript stack, where Pi kept it. Patterns and reports do not see it.
    #[serde(skip_serializing)]
    pub stack: Option<String>,
}

impl ExtensionError {
    /// The failure that this error is when nothing expects it.
    pub fn failure(&self) -> crate::Failure {
        let Self { extension, event, error, .. } = self;
        let message = format!("a handler of `{event}` threw: {error}\nin {extension}");
        crate::FailureKind::ExtensionError.because(message)
    }
}

/// One call of the fake `pi` or of a stand-in command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Spawn {
    /// The command's name.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// The directory that it ran in.
    pub cwd: String,
    /// What it was given on standard input.
    pub stdin: String,
    /// The prompt of a fake `pi`.
    pub task: Option<String>,
    /// The prompt files that a fake `pi` was given, as they were at the time of the call.
    pub prompt_files: Vec<PromptFile>,
}

/// A file that the arguments of a fake `pi` named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PromptFile {
    /// The path, as given.
    pub path: String,
    /// The content.
    pub text: String,
}

/// One of Pi's raw events. Most are never looked at, so it is parsed on demand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    kind: Box<str>,
    json: Arc<str>,
}

impl Event {
    /// An event of this `type`, with its JSON text.
    pub fn new(kind: &str, json: &str) -> Self {
        Self { kind: kind.into(), json: json.into() }
    }

    /// The event's `type`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The whole event. One that nests too deeply to parse keeps its text under `raw`.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.json)
            .unwrap_or_else(|_| serde_json::json!({ "type": self.kind, "raw": self.json }))
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}
