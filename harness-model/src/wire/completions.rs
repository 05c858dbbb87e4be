//! OpenAI chat completions.

use serde_json::{Value, json};

use super::Stream;
use crate::MODEL;

pub(super) fn write(stream: &mut Stream<'_>) {
    delta(stream, &json!({ "role": "assistant" }));
    for (field, text) in [("reasoning_content", stream.thinking), ("content", stream.text)] {
        for piece in stream.deltas(text.unwrap_or_default()) {
            delta(stream, &json!({ field: piece }));
        }
    }
    if !stream.finished {
        return;
    }
    for (index, call) in stream.calls.iter().enumerate() {
        let function = json!({ "name": call.name, "arguments": "" });
        let start =
            json!({ "index": index, "id": call.id, "type": "function", "function": function });
        delta(stream, &json!({ "tool_calls": [start] }));
        for piece in stream.deltas(&call.arguments.to_string()) {
            let more = json!({ "index": index, "function": { "arguments": piece } });
            delta(stream, &json!({ "tool_calls": [more] }));
        }
    }
    let reason = if stream.calls.is_empty() { "stop" } else { "tool_calls" };
    chunk(stream, &format!(r#""choices":[{{"index":0,"delta":{{}},"finish_reason":"{reason}"}}]"#));
    let usage = json!({
        "prompt_tokens": stream.usage.input,
        "completion_tokens": stream.usage.output,
        "total_tokens": stream.total_tokens(),
    });
    chunk(stream, &format!(r#""choices":[],"usage":{usage}"#));
    stream.data("[DONE]");
}

fn delta(stream: &mut Stream<'_>, delta: &Value) {
    chunk(stream, &format!(r#""choices":[{{"index":0,"delta":{delta},"finish_reason":null}}]"#));
}

fn chunk(stream: &mut Stream<'_>, fields: &str) {
    let id = stream.id;
    stream.data(&format!(
        r#"{{"id":"chatcmpl-{id}","object":"chat.completion.chunk","created":0,"model":"{MODEL}",{fields}}}"#
    ));
}
