//! The items that a record lists.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::first_format;
use super::table::item;
use crate::failure::{Failure, FailureKind};
use crate::pattern::Pattern;
use crate::pattern::Shape::{self, Any, Bool, Like, List, Name, Number, OneOf, Text};

const UI_METHOD: Shape = Like(&[
    "select",
    "confirm",
    "input",
    "editor",
    "custom",
    "notify",
    "onTerminalInput",
    "setStatus",
    "setWorkingMessage",
    "setWorkingVisible",
    "setWorkingIndicator",
    "setHiddenThinkingLabel",
    "setWidget",
    "setFooter",
    "setHeader",
    "setTitle",
    "pasteToEditor",
    "setEditorText",
    "getEditorText",
    "addAutocompleteProvider",
    "setEditorComponent",
    "getEditorComponent",
    "getAllThemes",
    "getTheme",
    "setTheme",
    "getToolsExpanded",
    "setToolsExpanded",
]);

/// How a tool call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

item! {
    /// One tool call and its result.
    ToolCall as TOOL_CALL {
        /// The index in the script of the reply that made the call.
        step: usize => "step", Number;
        /// The id that pairs the call with its result.
        tool_call_id: String => "toolCallId", Text;
        /// The tool.
        tool_name: String => "toolName", Name;
        /// The arguments, as the model sent them.
        input: Value => "input", Any;
        /// How it ended; `None` while it runs.
        outcome: Option<Outcome> => "outcome", OneOf(&["ok", "error", "threw", "blocked", "hookThrew", "rejected"]);
        /// Whether a hook's verdict was to block it.
        blocked: bool => "blocked", Bool;
        /// The reason that the hook gave.
        block_reason: Option<String> => "blockReason", Text;
        /// The result's text blocks, joined by newlines.
        text: String => "text", Text;
        /// The result's content blocks.
        content: Vec<Value> => "content", Any;
        /// The result's details.
        details: Value => "details", Any;
        /// Whether the model was told that the call failed.
        is_error: bool => "isError", Bool;
        /// Whether a mock ran in the tool's place.
        mocked: bool => "mocked", Bool;
        /// For a nested call, the id of the call that made it.
        #[serde(skip_serializing_if = "Option::is_none")]
        parent_tool_call_id: Option<String> => "parentToolCallId", Text;
        /// The partial results that the tool reported, each with `text`, `content` and `details`.
        updates: Vec<Value> => "updates", List(&Shape::Object(&[("text", Text), ("content", Any), ("details", Any)]));
    }
}

impl ToolCall {
    /// The call as `pattern` sees it.
    pub fn document(&self, pattern: &Pattern) -> Value {
        let mut document = serde_json::json!(self);
        first_format::hide_unnamed_additions("toolCalls", &mut document, pattern);
        document
    }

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

item! {
    /// One call of a `ctx.ui` method.
    #[derive(Deserialize)]
    #[serde(default)]
    UiCall as UI_CALL {
        /// The method, such as `select` or `notify`.
        method: String => "method", UI_METHOD;
        /// The arguments in order. A function shows as `"[function]"`.
        args: Vec<Value> => "args", Any;
        /// What the extension got back.
        return_value: Value => "returnValue", Any;
    }
}

item! {
    /// One message of the conversation.
    #[derive(Eq)]
    Message as MESSAGE {
        /// `user`, `assistant`, `toolResult` or `custom`.
        role: String => "role", OneOf(&["user", "assistant", "toolResult", "custom"]);
        /// The text blocks, joined by newlines.
        text: String => "text", Text;
        /// Why an assistant message ended.
        stop_reason: Option<String> => "stopReason", Like(&["stop", "length", "toolUse", "error", "aborted"]);
        /// The error that ended an assistant message.
        error_message: Option<String> => "errorMessage", Text;
        /// The extension's name for a `custom` message.
        #[serde(skip_serializing_if = "Option::is_none")]
        custom_type: Option<String> => "customType", Name;
        /// The details of a `custom` message or of a result.
        #[serde(default, skip_serializing_if = "Value::is_null")]
        details: Value => "details", Any;
    }
}

item! {
    /// An entry that an extension added to the session.
    #[derive(Deserialize)]
    #[serde(default)]
    CustomEntry as CUSTOM_ENTRY {
        /// The extension's name for this kind of entry.
        custom_type: String => "customType", Name;
        /// Its data.
        data: Value => "data", Any;
    }
}

item! {
    /// An error that an extension's handler or renderer threw.
    #[derive(Eq, Deserialize)]
    #[serde(default)]
    ExtensionError as EXTENSION_ERROR {
        /// The extension's path, or `command:NAME`.
        extension: String => "extension", Text;
        /// The event that was being handled.
        event: String => "event", Name;
        /// The error's message.
        error: String => "error", Text;
        /// The JavaScript stack, if what was thrown has one.
        stack: Option<String> => "stack", Text;
    }
}

impl ExtensionError {
    /// The error as `pattern` sees it.
    pub fn document(&self, pattern: &Pattern) -> Value {
        let mut document = serde_json::json!(self);
        first_format::hide_unnamed_additions("extensionErrors", &mut document, pattern);
        document
    }

    /// The failure that this error is when nothing expects it.
    pub fn failure(&self) -> Failure {
        let Self { extension, event, error, stack } = self;
        let thrower = if event.starts_with("render:") { "the renderer" } else { "a handler" };
        let message = format!("{thrower} of `{event}` threw: {error}\nin {extension}");
        FailureKind::ExtensionError.because(message).with_stack(stack.clone())
    }
}

item! {
    /// One call of the fake `pi` or of a stand-in command.
    #[derive(Eq)]
    Spawn as SPAWN {
        /// The command's name.
        command: String => "command", Name;
        /// Its arguments.
        args: Vec<String> => "args", List(&Text);
        /// The directory that it ran in.
        cwd: String => "cwd", Text;
        /// What it was given on standard input.
        stdin: String => "stdin", Text;
        /// The prompt of a fake `pi`.
        task: Option<String> => "task", Text;
        /// The prompt files that a fake `pi` was given, as they were at the time of the call.
        prompt_files: Vec<PromptFile> => "promptFiles", List(&Shape::PROMPT_FILE);
    }
}

item! {
    /// A file that the arguments of a fake `pi` named.
    #[derive(Eq)]
    PromptFile as PROMPT_FILE {
        /// The path, as given.
        path: String => "path", Text;
        /// The content.
        text: String => "text", Text;
    }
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

impl JsonSchema for Event {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "PiEvent".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "One of Pi's raw events.",
            "type": "object",
            "properties": { "type": { "type": "string" } },
            "required": ["type"],
            "additionalProperties": true,
        })
    }
}

/// What a tool or a skill tells the model about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Definition {
    /// `tool` or `skill`.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// A tool's line in the system prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_snippet: Option<String>,
    /// A tool's guidelines in the system prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prompt_guidelines: Vec<String>,
    /// The JSON Schema of a tool's arguments.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub parameters: Value,
}

item! {
    /// Something that an extension published with `pi.events.emit`.
    #[derive(Eq, Deserialize)]
    #[serde(default)]
    BusMessage as BUS_MESSAGE {
        /// The channel.
        channel: String => "channel", Name;
        /// The data, as it was at that moment. A function shows as `"[function]"`.
        data: Value => "data", Any;
    }
}
