//! What a mocked tool returns.

use std::future::Future;

use serde::Serialize;
use serde_json::{Value, json};

use crate::callback::{Pending, guarded};
use crate::failure::{Failure, Place};

/// The result of a mocked tool. Text converts into one.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct ToolResult {
    content: Vec<Value>,
    details: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<Value>,
    is_error: bool,
    throws: Option<String>,
}

impl ToolResult {
    /// A result of one text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self::content([json!({ "type": "text", "text": text.into() })])
    }

    /// A result of Pi's content blocks, such as text and images.
    pub fn content(blocks: impl IntoIterator<Item = Value>) -> Self {
        let content = blocks.into_iter().collect();
        Self {
            content,
            details: json!({}),
            structured_content: None,
            is_error: false,
            throws: None,
        }
    }

    /// The tool throws an error with this message.
    pub fn throws(message: impl Into<String>) -> Self {
        Self { throws: Some(message.into()), ..Self::content([]) }
    }

    /// Sets the details that hooks and renderers see.
    pub fn details(self, details: Value) -> Self {
        Self { details, ..self }
    }

    /// Sets the data that a script of codemode, or a client of MCP, gets beside the content.
    pub fn structured_content(self, data: Value) -> Self {
        Self { structured_content: Some(data), ..self }
    }

    /// Marks the result as an error.
    pub fn error(self) -> Self {
        Self { is_error: true, ..self }
    }
}

impl From<String> for ToolResult {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for ToolResult {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

type Handler = Box<dyn FnMut(&Value) -> Pending<ToolResult> + Send>;

/// Stands in for one tool's `execute`.
pub struct ToolMock {
    tool: String,
    handler: Handler,
}

impl ToolMock {
    /// A mock of `tool` that answers with the future that `handler` makes from the input.
    pub fn new<F>(
        tool: impl Into<String>,
        mut handler: impl FnMut(&Value) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ToolResult, Failure>> + Send + 'static,
    {
        Self { tool: tool.into(), handler: Box::new(move |input| Box::pin(handler(input))) }
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Calls the handler at once, so that parallel calls are served in call order.
    pub fn call(
        &mut self,
        input: &Value,
    ) -> impl Future<Output = Result<ToolResult, Failure>> + use<> {
        let place = Place::ToolMock(self.tool.clone());
        let pending = guarded(format!("the mock of `{}`", self.tool), || (self.handler)(input));
        async move { pending.await.map_err(|failure| failure.at(place)) }
    }
}

/// The parts of a result, for a mock that is no tool of Pi's: its content, details and whether it is an
/// error, or else what it throws.
pub fn result_parts(result: ToolResult) -> Result<(Vec<Value>, Value, bool), String> {
    let structured = result.structured_content.unwrap_or(result.details);
    result.throws.map_or(Ok((result.content, structured, result.is_error)), Err)
}
