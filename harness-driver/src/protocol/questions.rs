//! What the bridge asks the engine.

use harness_core::{Dialog, ToolResult};
use harness_model::internal::{Outcome, Post};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Something that the bridge is waiting to be told.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Question {
    /// The result of a mocked tool.
    Mock { tool: String, input: Value },
    /// The user's answer to a dialog.
    Dialog(Dialog),
    /// The scripted model's answer to a request that skips HTTP.
    Model(Post),
    /// The parent is about to ask this model, whose provider may drop the header that says so.
    Asking { model: String },
    /// One of a plug-in's own questions.
    PlugIn { name: String, question: Value },
}

/// The answer to each question.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct Answers {
    mock: ToolResult,
    dialog: Value,
    model: Outcome,
    asking: (),
    plug_in: Value,
}
