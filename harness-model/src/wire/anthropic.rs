//! Anthropic messages.

use serde_json::{Value, json};

use super::stream::Stream;

pub(super) fn write(stream: &mut Stream<'_>) {
    stream.event(&json!({ "type": "message_start", "message": {
        "id": format!("msg_{}", stream.id), "type": "message", "role": "assistant", "model": stream.form.model,
        "content": [], "stop_reason": null, "stop_sequence": null,
        "usage": { "input_tokens": stream.usage.input, "output_tokens": 0,
            "cache_read_input_tokens": stream.usage.cache_read, "cache_creation_input_tokens": stream.usage.cache_write },
    } }));
    let (answer, mut index) = (stream.answer, 0);
    if let Some(thinking) = &answer.thinking {
        start(stream, index, json!({ "type": "thinking", "thinking": "", "signature": "" }));
        deltas(stream, index, "thinking_delta", "thinking", thinking);
        // Pi sends unsigned thinking back as ordinary text.
        deltas(stream, index, "signature_delta", "signature", "s");
        stop(stream, &mut index);
    }
    if let Some(text) = &answer.text {
        start(stream, index, json!({ "type": "text", "text": "" }));
        deltas(stream, index, "text_delta", "text", text);
    }
    stream.end_words();
    if answer.text.is_some() {
        stop(stream, &mut index);
    }
    for call in &answer.calls {
        let block = json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": {} });
        start(stream, index, block);
        deltas(stream, index, "input_json_delta", "partial_json", &call.arguments.to_string());
        stop(stream, &mut index);
    }
    let reason = match answer.calls[..] {
        _ if answer.truncated => "max_tokens",
        [] => "end_turn",
        _ => "tool_use",
    };
    stream.event(&json!({
        "type": "message_delta",
        "delta": { "stop_reason": reason, "stop_sequence": null },
        "usage": { "output_tokens": stream.usage.output },
    }));
    stream.event(&json!({ "type": "message_stop" }));
}

fn start(stream: &mut Stream<'_>, index: usize, block: Value) {
    stream.event(&json!({ "type": "content_block_start", "index": index, "content_block": block }));
}

fn deltas(stream: &mut Stream<'_>, index: usize, kind: &str, field: &str, text: &str) {
    for piece in stream.deltas(text) {
        let delta = json!({ "type": kind, field: piece });
        stream.event(&json!({ "type": "content_block_delta", "index": index, "delta": delta }));
    }
}

fn stop(stream: &mut Stream<'_>, index: &mut usize) {
    stream.event(&json!({ "type": "content_block_stop", "index": index }));
    *index += 1;
}
