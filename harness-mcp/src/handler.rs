//! Answers MCP's requests as a real server would.

use std::pin::Pin;
use std::sync::Arc;

use harness_core::internal::result_parts;
use harness_core::{Failure, ToolResult};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use crate::tool::{Checks, Declaration, breaches};

/// Answers a call, given the tool's name and the arguments.
pub type Answerer =
    Arc<dyn Fn(String, Value) -> Pin<Box<dyn Future<Output = ToolResult> + Send>> + Send + Sync>;

/// Something that the server turned into an error by itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Refusal {
    /// A call of an unknown tool, or one whose arguments break the tool's schema. It was not answered by the test.
    Call {
        /// The tool's name.
        tool: String,
        /// The arguments.
        input: Value,
    },
    /// The test's answer breaks the tool's `outputSchema`, for this reason.
    Answer(String),
}

/// Hears of each [`Refusal`]. The client gets its error once the future is done.
pub type Watcher = Arc<dyn Fn(Refusal) -> Pin<Box<dyn Future<Output = ()> + Send>> + Send + Sync>;

pub(crate) struct Handler {
    name: String,
    tools: Vec<(Tool, Result<Checks, Failure>)>,
    answer: Answerer,
    watcher: Watcher,
}

impl Handler {
    pub(crate) fn new(
        name: String,
        tools: &[Declaration],
        answer: Answerer,
        watcher: Watcher,
    ) -> Self {
        let tools = tools.iter().map(|tool| (tool.listed(), tool.checks())).collect();
        Self { name, tools, answer, watcher }
    }

    async fn call(&self, tool: String, input: Value) -> Result<CallToolResult, ErrorData> {
        let Some((_, checks)) = self.tools.iter().find(|(listed, _)| listed.name == tool) else {
            let message = format!("this server has no tool {tool}");
            (self.watcher)(Refusal::Call { tool, input }).await;
            return Err(ErrorData::invalid_params(message, None));
        };
        let checks = checks
            .as_ref()
            .map_err(|flaw| ErrorData::internal_error(flaw.message.clone(), None))?;
        if let Some(breaches) = breaches(&checks.input, &input) {
            let message = format!("the arguments of {tool} break its inputSchema: {breaches}");
            (self.watcher)(Refusal::Call { tool, input }).await;
            // MCP makes this an error of the tool's and not of the protocol's, so that a model can correct itself.
            return failed(&message);
        }
        let (content, details, is_error) =
            result_parts((self.answer)(tool.clone(), input).await)
                .map_err(|thrown| ErrorData::internal_error(thrown, None))?;
        let schema = checks.output.as_ref().filter(|_| !is_error);
        if let Some(breaches) = schema.and_then(|schema| breaches(schema, &details)) {
            let message = format!(
                "the structured content that the mock of {tool} gave breaks its outputSchema: {breaches}"
            );
            (self.watcher)(Refusal::Answer(message.clone())).await;
            return failed(&message);
        }
        let structured = Some(details).filter(|details| schema.is_some() || *details != json!({}));
        read(json!({ "content": content, "structuredContent": structured, "isError": is_error }))
    }
}

fn failed(message: &str) -> Result<CallToolResult, ErrorData> {
    read(json!({ "content": [{ "type": "text", "text": message }], "isError": true }))
}

fn read(written: Value) -> Result<CallToolResult, ErrorData> {
    let mut result: CallToolResult = serde_json::from_value(written).map_err(|error| {
        ErrorData::internal_error(format!("the mock's result is not one of MCP's: {error}"), None)
    })?;
    result.structured_content.take_if(|content| content.is_null());
    Ok(result)
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(&self.name, "1.0.0"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|(tool, _)| tool.clone()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = call.arguments.unwrap_or_default().into();
        self.call(call.name.into_owned(), input).await.map(Into::into)
    }
}
