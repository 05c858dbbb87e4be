//! OpenAI responses.

use harness_core::AnswerCall;
use serde_json::{Value, json};

use super::stream::Stream;

struct Writer<'s, 'a> {
    stream: &'s mut Stream<'a>,
    sequence: usize,
    /// The items that are done.
    output: Vec<Value>,
}

pub(super) fn write(stream: &mut Stream<'_>) {
    let Stream { id, answer, form, usage, .. } = *stream;
    let usage = json!({
        "input_tokens": stream.prompt_tokens(),
        "input_tokens_details": { "cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write },
        "output_tokens": usage.output,
        "output_tokens_details": { "reasoning_tokens": 0 },
        "total_tokens": stream.total_tokens(),
    });
    let mut writer = Writer { stream, sequence: 0, output: Vec::new() };
    let mut response = json!({
        "id": format!("resp_{id}"), "object": "response", "created_at": 0, "model": form.model,
        "status": "in_progress", "output": [],
    });
    writer.event("created", json!({ "response": response }));
    writer.event("in_progress", json!({ "response": response }));
    if let Some(thinking) = &answer.thinking {
        writer.reasoning(format!("rs_{id}"), thinking);
    }
    match &answer.text {
        Some(text) => writer.message(format!("msg_{id}"), text),
        None => writer.stream.end_words(),
    }
    for (index, call) in answer.calls.iter().enumerate() {
        writer.call(format!("fc_{id}_{index}"), call);
    }
    let status = if answer.truncated { "incomplete" } else { "completed" };
    response["status"] = status.into();
    response["incomplete_details"] =
        answer.truncated.then(|| json!({ "reason": "max_output_tokens" })).into();
    response["output"] = std::mem::take(&mut writer.output).into();
    response["usage"] = usage;
    writer.event(status, json!({ "response": response }));
}

impl Writer<'_, '_> {
    fn reasoning(&mut self, id: String, text: &str) {
        let item = self.open(json!({ "type": "reasoning", "id": id, "summary": [] }));
        let part = |text| json!({ "type": "summary_text", "text": text });
        self.on_item(
            &item,
            "reasoning_summary_part.added",
            json!({ "summary_index": 0, "part": part("") }),
        );
        for delta in self.stream.deltas(text) {
            self.on_item(
                &item,
                "reasoning_summary_text.delta",
                json!({ "summary_index": 0, "delta": delta }),
            );
        }
        self.on_item(
            &item,
            "reasoning_summary_text.done",
            json!({ "summary_index": 0, "text": text }),
        );
        self.on_item(
            &item,
            "reasoning_summary_part.done",
            json!({ "summary_index": 0, "part": part(text) }),
        );
        self.close(item, "summary", json!([part(text)]));
    }

    fn message(&mut self, id: String, text: &str) {
        let item = self.open(json!({ "type": "message", "id": id, "role": "assistant", "status": "in_progress", "content": [] }));
        let part = |text| json!({ "type": "output_text", "text": text, "annotations": [] });
        self.on_item(&item, "content_part.added", json!({ "content_index": 0, "part": part("") }));
        for delta in self.stream.deltas(text) {
            self.on_item(
                &item,
                "output_text.delta",
                json!({ "content_index": 0, "delta": delta, "logprobs": [] }),
            );
        }
        self.stream.end_words();
        self.on_item(
            &item,
            "output_text.done",
            json!({ "content_index": 0, "text": text, "logprobs": [] }),
        );
        self.on_item(&item, "content_part.done", json!({ "content_index": 0, "part": part(text) }));
        self.close(item, "content", json!([part(text)]));
    }

    fn call(&mut self, id: String, call: &AnswerCall) {
        let item = self.open(json!({
            "type": "function_call", "id": id, "call_id": call.id,
            "name": call.name, "status": "in_progress", "arguments": "",
        }));
        let arguments = call.arguments.to_string();
        for delta in self.stream.deltas(&arguments) {
            self.on_item(&item, "function_call_arguments.delta", json!({ "delta": delta }));
        }
        self.on_item(
            &item,
            "function_call_arguments.done",
            json!({ "name": call.name, "arguments": arguments }),
        );
        self.close(item, "arguments", arguments.into());
    }

    fn event(&mut self, kind: &str, mut event: Value) {
        event["type"] = format!("response.{kind}").into();
        event["sequence_number"] = self.sequence.into();
        self.sequence += 1;
        self.stream.event(&event);
    }

    fn on_item(&mut self, item: &Value, kind: &str, mut event: Value) {
        event["item_id"] = item["id"].clone();
        event["output_index"] = self.output.len().into();
        self.event(kind, event);
    }

    fn open(&mut self, item: Value) -> Value {
        self.event("output_item.added", json!({ "output_index": self.output.len(), "item": item }));
        item
    }

    fn close(&mut self, mut item: Value, field: &str, value: Value) {
        item[field] = value;
        if let Some(status) = item.get_mut("status") {
            *status = "completed".into();
        }
        self.event("output_item.done", json!({ "output_index": self.output.len(), "item": item }));
        self.output.push(item);
    }
}
