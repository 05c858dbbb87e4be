//! The builder's methods for what stands in at Pi's edge.

use std::future::{Future, ready};
use std::sync::Arc;

use harness_core::playbook::Child;
use harness_core::{MockUi, ModelRequest, Reply, ToolMock, ToolResult};
use harness_process::Overlay;
use serde_json::Value;

use super::Builder;
use crate::mcp::McpServer;
use crate::plug_ins::http::HttpReply;

impl<T> Builder<T> {
    /// Mocks a tool with a closure from its input to text or a [`ToolResult`].
    ///
    /// Only `execute` is replaced: Pi still validates the input and fires every hook. The tool may
    /// be registered at any time, but the test fails if it never is.
    pub fn mock_tool<R: Into<ToolResult>>(
        self,
        tool: impl Into<String>,
        mut run: impl FnMut(&Value) -> R + Send + 'static,
    ) -> Self {
        self.tool_mock(ToolMock::new(tool, move |input| ready(Ok(run(input).into()))))
    }

    /// Mocks a tool with fixed text or a fixed [`ToolResult`].
    pub fn mock_tool_result(self, tool: impl Into<String>, result: impl Into<ToolResult>) -> Self {
        let result = result.into();
        self.mock_tool(tool, move |_| result.clone())
    }

    /// Mocks a tool with an async closure. Parallel calls run at the same time.
    pub fn mock_tool_async<F>(
        self,
        tool: impl Into<String>,
        mut run: impl FnMut(Value) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output: Into<ToolResult>> + Send + 'static,
    {
        self.tool_mock(ToolMock::new(tool, move |input| {
            let running = run(input.clone());
            async { Ok(running.await.into()) }
        }))
    }

    /// Adds a mock that may fail the test. A later mock of the same tool replaces an earlier one.
    pub fn tool_mock(self, mock: ToolMock) -> Self {
        self.with(|setup| {
            setup.tool_mocks.retain(|other| other.tool() != mock.tool());
            setup.tool_mocks.push(mock);
        })
    }

    /// Answers the extensions' HTTP requests, and keeps them all on this machine, even with no reply.
    ///
    /// A request to loopback goes through unless a reply's pattern names it.
    pub fn mock_http(self, replies: impl IntoIterator<Item = HttpReply>) -> Self {
        self.with(|setup| setup.http.get_or_insert_default().extend(replies))
    }

    /// Starts an MCP server, and enters it in Pi's `mcp.json`.
    pub fn mock_mcp(self, server: McpServer) -> Self {
        self.with(|setup| {
            setup.mcp.retain(|other| other.name != server.name);
            setup.mcp.push(server);
        })
    }

    /// Answers dialogs.
    pub fn mock_ui(self, ui: MockUi) -> Self {
        self.with(|setup| setup.ui = ui)
    }

    /// In `tui` mode, leaves dialogs on the screen to be answered with keys.
    pub fn leave_dialogs(self) -> Self {
        self.with(|setup| setup.leave_dialogs = true)
    }

    /// Adds the script of a real child agent.
    pub fn child(self, child: Child) -> Self {
        self.with(|setup| setup.children.push(child))
    }

    /// Answers every request that the script has no reply for, whoever makes it, instead of failing.
    ///
    /// This is for running extensions that the caller knows nothing about. Such an extension may
    /// also switch to a provider that is out of reach, so a failed answer is no failure either.
    pub fn improvise(self, reply: impl FnMut(&ModelRequest) -> Reply + Send + 'static) -> Self {
        self.with(|setup| setup.improviser = Some(Box::new(reply)))
    }

    /// Puts a fake `pi` or a stand-in command, from `harness-mockpi`, in the way of the real one.
    pub fn overlay(self, overlay: &(impl Overlay + Clone)) -> Self {
        self.with(|setup| setup.overlays.push(Arc::new(overlay.clone())))
    }
}
