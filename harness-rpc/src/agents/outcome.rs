//! An agent's result, from the events of its Pi.

use std::collections::HashMap;

use harness_agents::AgentResult;
use harness_process::Exit;

use crate::RpcEvent;
use crate::session_log::text_of;

pub(super) fn result(events: &[RpcEvent], exit: Exit) -> AgentResult {
    let mut messages = events.iter().filter(|event| event.kind() == "message_end");
    let last = messages.rfind(|event| event["message"]["role"] == "assistant");
    let last = last.map(|event| &event["message"]);
    let failed =
        last.filter(|last| matches!(last["stopReason"].as_str(), Some("error" | "aborted")));
    let thrown = events.iter().find(|event| event.kind() == "extension_error");

    let result = if let Some(message) = failed {
        AgentResult::failure(message["errorMessage"].as_str().unwrap_or("the run was aborted"))
    } else if let Some(event) = thrown {
        let error = event["error"].as_str().unwrap_or("no message");
        AgentResult::failure(format!("an extension threw: {error}"))
    } else if !exit.success() {
        AgentResult::failure(format!("Pi {exit}"))
    } else {
        AgentResult::success(last.map(text_of).unwrap_or_default())
    };
    result.with_files(files_modified(events))
}

/// The paths of the `write` and `edit` calls that succeeded, as the model gave them.
fn files_modified(events: &[RpcEvent]) -> Vec<&str> {
    let (mut started, mut files) = (HashMap::new(), Vec::new());
    for event in events {
        let id = event["toolCallId"].as_str();
        match (event.kind(), event["toolName"].as_str()) {
            ("tool_execution_start", Some("write" | "edit")) => {
                started.insert(id, event["args"]["path"].as_str());
            }
            ("tool_execution_end", _) => {
                let path = started.remove(&id).flatten();
                let path = path.filter(|path| event["isError"] != true && !files.contains(path));
                files.extend(path);
            }
            _ => {}
        }
    }
    files
}
