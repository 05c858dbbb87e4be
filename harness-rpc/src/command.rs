//! The commands of Pi's RPC protocol.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value, json};

/// A command for `pi --mode rpc`. The client gives it its `id`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of Pi's `docs/rpc-commands.md`")]
pub enum Command {
    /// Sends a user message or runs a slash command. The response does not wait for the model.
    Prompt {
        message: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(skip_serializing_if = "Option::is_none")]
        streaming_behavior: Option<StreamingBehavior>,
    },
    /// Queues a message for before the next model request.
    Steer {
        message: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// Queues a message for when the agent would otherwise stop.
    FollowUp {
        message: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// Aborts the run.
    Abort,
    /// Removes and returns the queued messages.
    ClearQueue,
    /// Starts a new session.
    NewSession {
        #[serde(skip_serializing_if = "Option::is_none")]
        parent_session: Option<PathBuf>,
    },
    /// Asks for the session's state.
    GetState,
    /// Asks for the conversation.
    GetMessages,
    /// Switches the model.
    SetModel { provider: String, model_id: String },
    /// Switches to the next model.
    CycleModel,
    /// Lists the models.
    GetAvailableModels,
    /// Sets the thinking level, such as `off` or `high`.
    SetThinkingLevel { level: String },
    /// Switches to the next thinking level.
    CycleThinkingLevel,
    /// Lists the thinking levels of the model.
    GetAvailableThinkingLevels,
    /// Sets how steering messages are delivered.
    SetSteeringMode { mode: QueueMode },
    /// Sets how follow-up messages are delivered.
    SetFollowUpMode { mode: QueueMode },
    /// Compacts the context.
    Compact {
        #[serde(skip_serializing_if = "Option::is_none")]
        custom_instructions: Option<String>,
    },
    /// Turns automatic compaction on or off.
    SetAutoCompaction { enabled: bool },
    /// Turns automatic retries on or off.
    SetAutoRetry { enabled: bool },
    /// Gives up a retry that is waiting.
    AbortRetry,
    /// Runs a shell command as the user. No tool hook fires.
    Bash { command: String, exclude_from_context: bool },
    /// Aborts that shell command.
    AbortBash,
    /// Asks for counts, tokens and cost.
    GetSessionStats,
    /// Writes the session as HTML.
    ExportHtml {
        #[serde(skip_serializing_if = "Option::is_none")]
        output_path: Option<PathBuf>,
    },
    /// Loads another session file.
    SwitchSession { session_path: PathBuf },
    /// Starts a new session from an earlier user message.
    Fork { entry_id: String },
    /// Copies the active branch into a new session.
    Clone,
    /// Lists the messages that a fork can start from.
    GetForkMessages,
    /// Asks for the session's entries: all, or those after the entry `since`.
    GetEntries {
        #[serde(skip_serializing_if = "Option::is_none")]
        since: Option<String>,
    },
    /// Asks for the session's entries as a tree.
    GetTree,
    /// Asks for the text of the last assistant message.
    GetLastAssistantText,
    /// Names the session.
    SetSessionName { name: String },
    /// Lists the slash commands.
    GetCommands,
    /// Any other command, with its `type`. See [`Command::raw`].
    #[serde(untagged)]
    Raw(Map<String, Value>),
}

impl Command {
    /// A prompt of plain text.
    pub fn prompt(message: impl Into<String>) -> Self {
        Self::Prompt { message: message.into(), images: Vec::new(), streaming_behavior: None }
    }

    /// A steering message of plain text.
    pub fn steer(message: impl Into<String>) -> Self {
        Self::Steer { message: message.into(), images: Vec::new() }
    }

    /// A follow-up message of plain text.
    pub fn follow_up(message: impl Into<String>) -> Self {
        Self::FollowUp { message: message.into(), images: Vec::new() }
    }

    /// A shell command whose output the model will see.
    pub fn bash(command: impl Into<String>) -> Self {
        Self::Bash { command: command.into(), exclude_from_context: false }
    }

    /// A command of any `kind`, with any fields.
    ///
    /// ```
    /// # use harness_rpc::{Command, json};
    /// let command = Command::raw("set_auto_retry", [("enabled", json!(false))]);
    /// assert_eq!(command.name(), "set_auto_retry");
    /// ```
    pub fn raw<'a>(kind: &'a str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let fields = fields.into_iter().chain([("type", json!(kind))]);
        Self::Raw(fields.map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// Its `type`, such as `get_state`.
    pub fn name(&self) -> String {
        let record = serde_json::to_value(self).unwrap_or_default();
        record["type"].as_str().unwrap_or("command").to_owned()
    }
}

/// An image in a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename = "image", rename_all = "camelCase")]
pub struct Image {
    data: String,
    mime_type: String,
}

impl Image {
    /// An image of this type, such as `image/png`, from its bytes in Base64.
    pub fn new(mime_type: impl Into<String>, base64: impl Into<String>) -> Self {
        Self { data: base64.into(), mime_type: mime_type.into() }
    }
}

/// What becomes of a prompt that arrives during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum StreamingBehavior {
    /// It becomes a steering message.
    Steer,
    /// It becomes a follow-up message.
    FollowUp,
}

/// How queued messages are delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum QueueMode {
    /// All at once.
    All,
    /// One for each turn.
    OneAtATime,
}
