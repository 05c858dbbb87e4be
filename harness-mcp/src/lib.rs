//! A real MCP server on a loopback port, whose tools a test answers.
//!
//! Tests use it through a builder's `mock_mcp`.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;

use harness_core::ToolResult;
use harness_core::internal::result_parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// What a tool says about itself.
#[derive(Clone, Debug)]
pub struct Listing {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Map<String, Value>,
}

/// Answers a call, given the tool's name and the arguments.
pub type Answerer =
    Arc<dyn Fn(String, Value) -> Pin<Box<dyn Future<Output = ToolResult> + Send>> + Send + Sync>;

/// A server's address, which a client's settings may need before the server can answer.
pub struct Port {
    listener: TcpListener,
    /// The port's number.
    pub number: u16,
}

/// A server that is answering. Dropping it stops it and its connections.
pub struct Server {
    _accepting: JoinSet<()>,
}

impl Port {
    /// Takes a free port.
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { number: listener.local_addr()?.port(), listener })
    }

    /// The URL for a client of streamable HTTP.
    pub fn url(&self) -> String {
        format!("http://{}:{}/mcp", Ipv4Addr::LOCALHOST, self.number)
    }

    /// Begins to answer, on the current tokio runtime.
    pub fn serve(self, name: String, tools: Vec<Listing>, answer: Answerer) -> Server {
        let tools = tools
            .into_iter()
            .map(|tool| Tool::new(tool.name, tool.description, tool.input_schema))
            .collect();
        let handler = Handler { name, tools, answer };
        // With no sessions and no open streams, a client has nothing to leave behind.
        let mut config = StreamableHttpServerConfig::default();
        (config.legacy_session_mode, config.json_response) = (false, true);
        let service = StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::new(NeverSessionManager::default()),
            config,
        );
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = self.listener.accept().await {
                let service = service.clone();
                connections.spawn(async move {
                    let respond = service_fn(|request| async {
                        Ok::<_, Infallible>(service.handle(request).await)
                    });
                    http1::Builder::new()
                        .keep_alive(false)
                        .serve_connection(TokioIo::new(stream), respond)
                        .await
                });
            }
        });
        Server { _accepting: accepting }
    }
}

#[derive(Clone)]
struct Handler {
    name: String,
    tools: Vec<Tool>,
    answer: Answerer,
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
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result =
            (self.answer)(call.name.into_owned(), call.arguments.unwrap_or_default().into()).await;
        let (content, details, is_error) =
            result_parts(result).map_err(|thrown| ErrorData::internal_error(thrown, None))?;
        let structured = Some(details).filter(|details| *details != json!({}));
        let written =
            json!({ "content": content, "structuredContent": structured, "isError": is_error });
        let mut result: CallToolResult = serde_json::from_value(written).map_err(|error| {
            ErrorData::internal_error(
                format!("the mock's result is not one of MCP's: {error}"),
                None,
            )
        })?;
        result.structured_content.take_if(|content| content.is_null());
        Ok(result.into())
    }
}
