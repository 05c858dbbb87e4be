//! OpenAI chat completions.

use serde_json::{Value, json};

use super::stream::Stream;

pub(super) fn write(stream: &mut Stream<'_>) {
    let answer = stream.answer;
    delta(stream, &json!({ "role": "assistant" }));
    for (field, text) in [("reasoning_content", &answer.thinking), ("content", &answer.text)] {
        for piece in stream.deltas(text.as_deref().unwrap_or_default()) {
            delta(stream, &json!({ field: piece }));
        }
    }
    stream.end_words();
    for (index, call) in answer.calls.iter().enumerate() {
        let function = json!({ "name": call.name, "arguments": "" });
        let start =
            json!({ "index": index, "id": call.id, "type": "function", "function": function });
        delta(stream, &json!({ "tool_calls": [start] }));
        for piece in stream.deltas(&call.arguments.to_string()) {
            let more = json!({ "index": index, "function": { "arguments": piece } });
            delta(stream, &json!({ "tool_calls": [more] }));
        }
    }
    let reason = match answer.calls[..] {
        _ if answer.truncated => "length",
        [] => "stop",
        _ => "tool_calls",
    };
    chunk(stream, &format!(r#""choices":[{{"index":0,"delta":{{}},"finish_reason":"{reason}"}}]"#));
    let usage = json!({
        "prompt_tokens": stream.prompt_tokens(),
        "prompt_tokens_details": { "cached_tokens": stream.usage.cache_read, "cache_write_tokens": stream.usage.cache_write },
        "completion_tokens": stream.usage.output,
        "total_tokens": stream.total_tokens(),
    });
    if stream.form.wants_usage {
        chunk(stream, &format!(r#""choices":[],"usage":{usage}"#));
    }
    stream.data("[DONE]");
}

fn delta(stream: &mut Stream<'_>, delta: &Value) {
    chunk(stream, &format!(r#""choices":[{{"index":0,"delta":{delta},"finish_reason":null}}]"#));
}

fn chunk(stream: &mut Stream<'_>, fields: &str) {
    let (id, model) = (stream.id, Value::from(stream.form.model.as_str()));
    stream.data(&format!(
        r#"{{"id":"chatcmpl-{id}","object":"chat.completion.chunk","created":0,"model":{model},{fields}}}"#
    ));
}
