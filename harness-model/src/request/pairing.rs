//! The rule that every provider enforces: each tool call is directly followed by its one result.

use std::sync::Arc;

use harness_core::record::RequestMessage;

use super::part::TOOL_RESULT;

pub(super) fn check(messages: &[Arc<RequestMessage>]) -> Result<(), String> {
    let mut open: Vec<&String> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        if message.role == TOOL_RESULT {
            for id in &message.call_ids {
                let Some(at) = open.iter().position(|call| *call == id) else {
                    return Err(format!(
                        "message {index} is a result for `{id}`, but no such call is waiting for one"
                    ));
                };
                open.remove(at);
            }
        } else if let Some(id) = open.first() {
            return Err(format!("the tool call `{id}` has no result before message {index}"));
        } else {
            open.extend(&message.call_ids);
        }
    }
    open.first().map_or(Ok(()), |id| Err(format!("the tool call `{id}` has no result")))
}
