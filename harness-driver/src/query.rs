//! What a test can ask a running Pi.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The state of the session.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SessionState {
    /// The model, as `provider/id`.
    pub model: Option<String>,
    /// The thinking level.
    pub thinking_level: String,
    /// Where the session is saved, or will be once it has an answer.
    pub session_file: Option<PathBuf>,
    /// The session's id.
    pub session_id: String,
    /// The name that the session was given.
    pub session_name: Option<String>,
    /// The system prompt.
    pub system_prompt: String,
    /// The messages in the model's context, without system messages.
    pub message_count: usize,
    /// The tools that the model is offered.
    pub active_tools: Vec<String>,
}

/// A tool that Pi knows.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolInfo {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The JSON Schema of its arguments.
    #[serde(default)]
    pub parameters: Value,
    /// The extension that registered it; `None` for Pi's own.
    pub extension: Option<PathBuf>,
    /// Whether the model is offered it.
    pub active: bool,
}

/// A slash command that an extension registered.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CommandInfo {
    /// Its name, without the slash.
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// The extension.
    pub extension: PathBuf,
}

/// Something that was loaded, and the file that it came from.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resource {
    /// Its name.
    pub name: String,
    /// The file.
    pub path: PathBuf,
}

/// What has been loaded, apart from Pi's own extensions.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Inventory {
    /// The extensions' files.
    pub extensions: Vec<PathBuf>,
    /// Their tools.
    pub tools: Vec<Resource>,
    /// Their commands.
    pub commands: Vec<Resource>,
    /// Skills.
    pub skills: Vec<Resource>,
    /// Prompt templates.
    pub prompts: Vec<Resource>,
    /// Themes.
    pub themes: Vec<Resource>,
}
