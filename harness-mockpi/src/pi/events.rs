//! The events of `pi --mode json` for an answer in words.

use serde_json::{Value, json};

/// Fixed, so that the output is the same in every run.
const MILLISECONDS: u64 = 1_767_225_600_000;
const TIMESTAMP: &str = "2026-01-01T00:00:00.000Z";

pub(super) struct Conversation<'a> {
    /// Whether it is Pi 1 or later, which has a system message and a few more fields.
    modern: bool,
    provider: &'a str,
    model: &'a str,
    cwd: &'a str,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(version: &str, model: Option<&'a str>, cwd: &'a str) -> Self {
        let model = model.unwrap_or("fake");
        let (provider, model) = model.split_once('/').unwrap_or(("harness", model));
        Self { modern: !version.starts_with("0."), provider, model, cwd }
    }

    /// The header, then a run for each prompt.
    pub(super) fn events(&self, prompts: &[String], answer: &str) -> Vec<Value> {
        let id = uuid::Uuid::new_v4().to_string();
        let mut events = vec![json!({
            "type": "session", "version": 3, "id": id, "timestamp": TIMESTAMP, "cwd": self.cwd,
        })];
        for (index, prompt) in prompts.iter().enumerate() {
            let system = (self.modern && index == 0).then(|| self.system());
            let user =
                json!({ "role": "user", "content": text(prompt), "timestamp": MILLISECONDS });
            self.run(&mut events, system.into_iter().chain([user]).collect(), answer);
        }
        events
    }

    fn run(&self, events: &mut Vec<Value>, mut messages: Vec<Value>, answer: &str) {
        events.extend([json!({ "type": "agent_start" }), json!({ "type": "turn_start" })]);
        for message in &messages {
            let both = ["message_start", "message_end"];
            events.extend(both.map(|kind| json!({ "type": kind, "message": message })));
        }
        let mut assistant = json!({
            "role": "assistant", "content": [], "api": "openai-completions",
            "provider": self.provider, "model": self.model, "usage": usage(0, 0),
            "stopReason": "pending", "timestamp": MILLISECONDS,
        });
        events.push(json!({ "type": "message_start", "message": assistant }));

        let mut settled = json!({ "type": "agent_settled" });
        assistant["content"] = text(answer);
        assistant["usage"] = usage(10, 5);
        assistant["usage"]["reasoning"] = 0.into();
        assistant["stopReason"] = "stop".into();
        assistant["responseId"] = "fake".into();
        assistant["rawStopReason"] = "stop".into();
        if self.modern {
            assistant["usage"]["cost"]["totalFromProvider"] = false.into();
            assistant["durationMs"] = 0.into();
            assistant["thinkingLevel"] = "off".into();
            settled["aborted"] = false.into();
        }
        let updates = [
            json!({ "type": "text_start", "contentIndex": 0 }),
            json!({ "type": "text_delta", "contentIndex": 0, "delta": answer }),
            json!({ "type": "text_end", "contentIndex": 0, "content": answer }),
        ];
        events.extend(updates.map(|update| {
            json!({
                "type": "message_update", "usage": assistant["usage"],
                "assistantMessageEvent": update,
            })
        }));
        events.push(json!({ "type": "message_end", "message": assistant }));
        events.push(json!({ "type": "turn_end", "message": assistant, "toolResults": [] }));
        messages.push(assistant);
        events.push(json!({ "type": "agent_end", "messages": messages, "willRetry": false }));
        events.push(settled);
    }

    fn system(&self) -> Value {
        let sections = json!({
            "preamble": "You are a fake Pi.",
            "model": format!("<model>\n{}\n</model>", self.model),
            "cwd": format!("<cwd>\n{}\n</cwd>", self.cwd),
        });
        json!({ "role": "system", "content": "", "sections": sections, "timestamp": MILLISECONDS })
    }
}

fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

fn usage(input: u64, output: u64) -> Value {
    json!({
        "input": input, "output": output, "cacheRead": 0, "cacheWrite": 0,
        "totalTokens": input + output,
        "cost": { "input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0 },
    })
}
