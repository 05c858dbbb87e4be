//! What a test can have beside its sessions: a fake `pi`, and an MCP server.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness_core::{Failure, FailureKind, ToolResult};
use harness_mcp::{Answerer, Declaration, Listing, Port, Refusal, Watcher};
use harness_mockpi::PiReply;
use harness_mockpi::internal::printing;
use harness_scenario::internal::{Caller, Wanted};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::Client;
use crate::protocol::McpListing;

const REPLY_KEYS: [&str; 6] = ["output", "exitCode", "stderr", "delay", "jsonl", "writeFiles"];

/// A reply of the fake `pi`, as pi-test-harness writes one.
pub(crate) fn pi_reply(mut keys: Map<String, Value>) -> Result<PiReply, Failure> {
    let unknown: Vec<_> =
        keys.keys().map(String::as_str).filter(|key| !REPLY_KEYS.contains(key)).collect();
    if !unknown.is_empty() {
        let (unknown, valid) = (unknown.join(", "), REPLY_KEYS.join(", "));
        return Err(FailureKind::Invalid
            .because(format!("Unknown MockPiCall key(s): {unknown}. Valid keys: {valid}")));
    }
    if let Some(Value::String(text)) = keys.get_mut("stderr").filter(|text| *text != "") {
        text.push('\n');
    }
    // An item that is text is a raw line, so that a test can send one that is no event.
    let line = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned) + "\n";
    let printed =
        keys.get("jsonl").and_then(Value::as_array).map(|items| items.iter().map(line).collect());
    let reply = PiReply::deserialize(keys)
        .map_err(|error| FailureKind::Invalid.because(format!("in a MockPiCall, {error}")))?;
    Ok(printed.into_iter().fold(reply, printing))
}

/// What the function behind an MCP server returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct McpResult {
    content: Vec<Value>,
    structured_content: Option<Value>,
    is_error: Option<bool>,
}

/// Starts a server whose calls go to a function of the client's, and gives its URL too.
pub(crate) async fn mcp_server(
    client: Arc<Client>,
    name: String,
    tools: BTreeMap<String, McpListing>,
    function: u64,
) -> Result<(harness_mcp::Server, String), Failure> {
    let port = Port::open().await.map_err(|error| {
        FailureKind::Setup.because(format!("cannot listen on a loopback port: {error}"))
    })?;
    let tools: Vec<_> = tools.into_iter().map(declaration).collect::<Result<_, _>>()?;
    let listener = client.clone();
    // The third argument says that the function is only to note the call.
    let watcher: Watcher = Arc::new(move |refusal| match refusal {
        Refusal::Call { tool, input } => {
            let noted =
                listener.call(function, vec![tool.into(), input, true.into()], Wanted::Nothing);
            Box::pin(async { drop(noted.await) })
        }
        _ => Box::pin(async {}),
    });
    let answer: Answerer = Arc::new(move |tool, input| {
        let called = client.call(function, vec![tool.into(), input], Wanted::ToolResult);
        Box::pin(async {
            called
                .await
                .map_err(|failure| failure.message)
                .and_then(tool_result)
                .unwrap_or_else(ToolResult::throws)
        })
    });
    let url = port.url();
    Ok((port.serve_declared(name, &tools, answer, watcher), url))
}

fn declaration((name, listing): (String, McpListing)) -> Result<Declaration, Failure> {
    let McpListing { description, input_schema, output_schema, annotations } = listing;
    let mut declaration = Declaration::from(Listing { name, description, input_schema });
    (declaration.output_schema, declaration.annotations) = (output_schema, annotations);
    declaration.validate()?;
    Ok(declaration)
}

fn tool_result(returned: Value) -> Result<ToolResult, String> {
    if let Some(message) = returned["throws"].as_str() {
        return Err(message.to_owned());
    }
    let McpResult { content, structured_content, is_error } = serde_json::from_value(returned)
        .map_err(|error| format!("the fixture's result is not one of MCP's: {error}"))?;
    let result = structured_content
        .into_iter()
        .fold(ToolResult::content(content), ToolResult::structured_content);
    Ok(if is_error == Some(true) { result.error() } else { result })
}
