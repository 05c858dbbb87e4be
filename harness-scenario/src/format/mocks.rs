//! The keys of the mocks.

use harness_document::{At, Node};
use harness_driver::HttpFault;
use schemars::JsonSchema;
use serde::Deserialize;

use super::forms::{Map, OneOrMany, Text};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ToolResult")]
pub(crate) struct ResultKeys {
    /// Text, or a list of Pi's content blocks.
    pub content: Option<Node>,
    /// What hooks and renderers see.
    pub details: Option<Node>,
    /// What a script of codemode, or a client of MCP, gets beside the content.
    pub structured_content: Option<Node>,
    /// Marks the result as an error.
    #[serde(default)]
    pub is_error: bool,
    /// The tool throws this message instead.
    pub throws: Option<Text>,
}

/// Each takes an answer, `null` to cancel, or a list of these in which the last repeats.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Answers")]
#[expect(dead_code, reason = "the answers are lowered from their nodes, with their keys' places")]
pub(crate) struct AnswerKeys {
    /// The default is true.
    pub confirm: Option<Node>,
    /// An index or an option's text. The default is 0.
    pub select: Option<Node>,
    /// The default is empty text.
    pub input: Option<Node>,
    /// The default is empty text.
    pub editor: Option<Node>,
    /// What `ctx.ui.custom` gives in `session` and `tui` mode, in place of showing its component.
    pub custom: Option<Node>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "PiReply")]
pub(crate) struct PiReplyKeys {
    /// A pattern on the spawn; the reply serves only those that match.
    #[serde(rename = "match")]
    #[schemars(extend("x-pattern" = true))]
    pub pattern: Option<Node>,
    /// The child's answer. The default echoes its task.
    pub output: Option<Text>,
    /// Events to print in place of the answer.
    pub jsonl: Option<At<Vec<Node>>>,
    /// Written to standard error.
    pub stderr: Option<Text>,
    /// The default is 0.
    #[serde(default)]
    pub exit_code: u8,
    /// How long it waits first.
    pub delay_ms: Option<u64>,
    /// The same as `delayMs`.
    pub delay: Option<At<u64>>,
    /// Files that it writes, by path.
    pub write_files: Option<At<Map<Text>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "CommandReply")]
pub(crate) struct CommandReplyKeys {
    /// A pattern on the spawn; the reply serves only those that match.
    #[serde(rename = "match")]
    #[schemars(extend("x-pattern" = true))]
    pub pattern: Option<Node>,
    /// Written to standard output.
    pub stdout: Option<Text>,
    /// Written to standard error.
    pub stderr: Option<Text>,
    /// The default is 0.
    #[serde(default)]
    pub exit_code: u8,
    /// How long it waits first.
    pub delay_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "HttpReply")]
pub(crate) struct HttpReplyKeys {
    /// A pattern on the request; the reply serves only those that match.
    #[serde(rename = "match")]
    #[schemars(extend("x-pattern" = true))]
    pub pattern: Option<Node>,
    /// The default is 200.
    pub status: Option<u16>,
    /// The response's headers.
    pub headers: Option<At<Map<Text>>>,
    /// The body, or a list of pieces that are sent one by one.
    #[schemars(with = "Option<OneOrMany<Text>>")]
    pub body: Option<Node>,
    /// A body of JSON.
    pub json: Option<Node>,
    /// How long the server waits first.
    pub delay_ms: Option<u64>,
    /// How the request fails.
    pub fails: Option<HttpFault>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "McpServer")]
pub(crate) struct McpServerKeys {
    /// How its tools reach the model, in the words of Pi's `mcp.json`, such as `direct`.
    pub exposure: Option<Text>,
    /// Its tools, by name.
    #[serde(default)]
    pub tools: Map<At<McpToolKeys>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "McpTool")]
pub(crate) struct McpToolKeys {
    /// The default is its name.
    pub description: Option<Text>,
    /// The JSON Schema of its arguments. The default takes any object.
    pub input_schema: Option<At<Map<Node>>>,
    /// The JSON Schema of its structured content. A result that breaks it fails the test.
    pub output_schema: Option<At<Map<Node>>>,
    /// Its `title`, `readOnlyHint`, `destructiveHint`, `idempotentHint` and `openWorldHint`.
    pub annotations: Option<At<Map<Node>>>,
    /// What it returns, as in `mockTools`.
    #[schemars(with = "OneOrMany<MockResult>")]
    pub result: Node,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
pub(super) enum MockResult {
    Text(Text),
    Result(ResultKeys),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
pub(super) enum MockUi {
    Answers(AnswerKeys),
    Off(bool),
}
