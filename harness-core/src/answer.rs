//! What the model sends back for one request, whatever the API.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The provider APIs that the scripted model speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Api {
    /// OpenAI chat completions.
    #[default]
    #[serde(rename = "openai-completions")]
    OpenAiCompletions,
    /// Anthropic messages.
    #[serde(rename = "anthropic-messages")]
    AnthropicMessages,
    /// OpenAI responses.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
}

/// A way for the model to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// An HTTP error. Pi retries 429 and 5xx.
    Status {
        /// The HTTP status.
        status: u16,
        /// The message in the error's body.
        message: String,
    },
    /// The connection breaks in the middle of the stream.
    Cut,
    /// The stream starts and then goes silent.
    Stall,
    /// The provider says that the context is too long.
    Overflow,
}

impl Fault {
    /// An HTTP error.
    pub fn status(status: u16, message: impl Into<String>) -> Self {
        Self::Status { status, message: message.into() }
    }
}

/// Token counts that the model reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read.
    pub input: u64,
    /// Tokens written.
    pub output: u64,
    /// Tokens read from the provider's cache, beyond `input`.
    pub cache_read: u64,
    /// Tokens written to that cache, beyond `input`.
    pub cache_write: u64,
}

impl Usage {
    /// These counts.
    pub fn new(input: u64, output: u64) -> Self {
        Self { input, output, ..Self::default() }
    }

    /// The same, with these counts for the provider's cache.
    #[must_use]
    pub fn cached(self, cache_read: u64, cache_write: u64) -> Self {
        Self { cache_read, cache_write, ..self }
    }
}

/// One tool call in an [`Answer`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnswerCall {
    /// The id that the result will carry.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments.
    pub arguments: Value,
}

impl AnswerCall {
    /// A call of `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self { id: id.into(), name: name.into(), arguments }
    }
}

/// A reply with nothing left to decide, ready to be streamed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Reasoning, sent first.
    pub thinking: Option<String>,
    /// Text, sent before any call.
    pub text: Option<String>,
    /// Tool calls.
    pub calls: Vec<AnswerCall>,
    /// The usage to report.
    pub usage: Option<Usage>,
    /// How long to wait before the first byte.
    pub delay: Duration,
    /// Fail instead of finishing.
    pub fault: Option<Fault>,
    /// Send the text in one piece, then keep the stream open until the client leaves.
    pub hold_open: bool,
    /// End as an answer that reached the limit on tokens.
    pub truncated: bool,
    /// Further headers of the response.
    pub headers: Vec<(String, String)>,
}

impl Answer {
    /// An answer in words.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// An answer that calls tools.
    pub fn calls(calls: impl IntoIterator<Item = AnswerCall>) -> Self {
        Self { calls: calls.into_iter().collect(), ..Self::default() }
    }

    /// An answer that fails.
    pub fn fault(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}
