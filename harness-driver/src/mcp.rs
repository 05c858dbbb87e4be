//! Describes mock MCP servers.

use std::future::ready;

use harness_core::{Failure, ToolMock, ToolResult};
use harness_mcp::{Declaration, Listing};
use serde_json::{Map, Value};

/// A real MCP server on loopback, whose tools the test answers.
///
/// ```
/// # use harness_driver::prelude::*;
/// let find = McpTool::new("find", |input| format!("about {}", input["topic"]));
/// let wiki = McpServer::new("wiki").exposure("direct").tool(find.description("Finds a page"));
/// ```
#[must_use]
pub struct McpServer {
    pub(crate) name: String,
    pub(crate) exposure: Option<String>,
    pub(crate) tools: Vec<McpTool>,
}

/// A tool of an [`McpServer`].
#[must_use]
pub struct McpTool {
    pub(crate) listing: Declaration,
    pub(crate) mock: ToolMock,
}

impl McpServer {
    /// A server with no tools.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), exposure: None, tools: Vec::new() }
    }

    /// Sets how its tools reach the model, in the words of Pi's `mcp.json`, such as `direct`.
    pub fn exposure(self, exposure: impl Into<String>) -> Self {
        Self { exposure: Some(exposure.into()), ..self }
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: McpTool) -> Self {
        self.tools.push(tool);
        self
    }
}

impl McpTool {
    /// A tool that takes any object, and answers with text or a [`ToolResult`].
    pub fn new<R: Into<ToolResult>>(
        name: impl Into<String>,
        mut run: impl FnMut(&Value) -> R + Send + 'static,
    ) -> Self {
        ToolMock::new(name, move |input| ready(Ok::<_, Failure>(run(input).into()))).into()
    }

    /// Sets its description.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.listing.listing.description = description.into();
        self
    }

    /// Sets the JSON Schema of its arguments. A call that breaks it gets an error, and does not reach the mock.
    pub fn input_schema(mut self, schema: Map<String, Value>) -> Self {
        self.listing.listing.input_schema = schema;
        self
    }

    /// Sets the JSON Schema of its structured content. A result that breaks it fails the test.
    pub fn output_schema(mut self, schema: Map<String, Value>) -> Self {
        self.listing.output_schema = Some(schema);
        self
    }

    /// Sets its `title` and its hints, such as `readOnlyHint`.
    pub fn annotations(mut self, annotations: Map<String, Value>) -> Self {
        self.listing.annotations = Some(annotations);
        self
    }

    /// Why no server could list it or check its calls, if none could.
    pub fn validate(&self) -> Result<(), Failure> {
        self.listing.validate()
    }
}

/// A tool whose mock may wait, or fail the test.
impl From<ToolMock> for McpTool {
    fn from(mock: ToolMock) -> Self {
        let input_schema = Map::from_iter([("type".to_owned(), "object".into())]);
        Self {
            listing: Listing {
                name: mock.tool().to_owned(),
                description: mock.tool().to_owned(),
                input_schema,
            }
            .into(),
            mock,
        }
    }
}
