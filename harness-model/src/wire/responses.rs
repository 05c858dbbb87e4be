//! OpenAI responses.

use serde_json::{Value, json};

use super::Stream;
use crate::MODEL;

struct Writer<'s, 'a> {
    stream: &'s mut Stream<'a>,
    sequence: usize,
    /// The items that are done.
    output: Vec<Value>,
}

pub(super) fn write(stream: &mut Stream<'_>) {
    let Stream { id, thinking, text, calls, usage, finished, .. } = *stream;
    let total = stream.total_tokens();
    let mut writer = Writer { stream, sequence: 0, output: Vec::new() };
    let mut response = json!({
        "id": format!("resp_{id}"), "object": "response", "created_at": 0, "model": MODEL,
        "status": "in_progress", "output": [],
    });
    writer.event(json!({ "type": "response.created", "response": response }));
    if let Some(thinking) = thinking {
        let item = json!({ "type": "reasoning", "id": format!("rs_{id}"), "summary": [] });
        writer.open(&item);
        writer.deltas(&item, "reasoning_summary_text", Some("summary_index"), thinking);
        writer.close(item, "summary", json!([{ "type": "summary_text", "text": thinking }]));
    }
    if let Some(text) = text {
        let item = json!({
            "type": "message", "id": format!("msg_{id}"), "role": "assistant",
            "status": "in_progress", "content": [],
        });
        let part = |text| json!({ "type": "output_text", "text": text, "annotations": [] });
        writer.open(&item);
        writer.event(json!({
            "type": "response.content_part.added", "item_id": item["id"],
            "output_index": writer.output.len(), "content_index": 0, "part": part(""),
        }));
        writer.deltas(&item, "output_text", Some("content_index"), text);
        if finished {
            writer.close(item, "content", json!([part(text)]));
        }
    }
    if !finished {
        return;
    }
    for (index, call) in calls.iter().enumerate() {
        let item = json!({
            "type": "function_call", "id": format!("fc_{id}_{index}"), "call_id": call.id,
            "name": call.name, "status": "in_progress", "arguments": "",
        });
        let arguments = call.arguments.to_string();
        writer.open(&item);
        writer.deltas(&item, "function_call_arguments", None, &arguments);
        writer.close(item, "arguments", arguments.into());
    }
    response["status"] = "completed".into();
    response["output"] = std::mem::take(&mut writer.output).into();
    response["usage"] = json!({ "input_tokens": usage.input, "output_tokens": usage.output, "total_tokens": total });
    writer.event(json!({ "type": "response.completed", "response": response }));
}

impl Writer<'_, '_> {
    fn event(&mut self, mut event: Value) {
        event["sequence_number"] = self.sequence.into();
        self.sequence += 1;
        self.stream.event(&event);
    }

    fn open(&mut self, item: &Value) {
        let at = self.output.len();
        self.event(
            json!({ "type": "response.output_item.added", "output_index": at, "item": item }),
        );
    }

    fn deltas(&mut self, item: &Value, kind: &str, part_index: Option<&str>, text: &str) {
        for piece in self.stream.deltas(text) {
            let mut event = json!({
                "type": format!("response.{kind}.delta"), "item_id": item["id"],
                "output_index": self.output.len(), "delta": piece,
            });
            if let Some(field) = part_index {
                event[field] = 0.into();
            }
            self.event(event);
        }
    }

    fn close(&mut self, mut item: Value, field: &str, value: Value) {
        item[field] = value;
        if let Some(status) = item.get_mut("status") {
            *status = "completed".into();
        }
        let at = self.output.len();
        self.event(
            json!({ "type": "response.output_item.done", "output_index": at, "item": item }),
        );
        self.output.push(item);
    }
}
