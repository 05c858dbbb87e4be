//! What each API's responses look like.

mod anthropic;
mod completions;
mod responses;

use harness_core::{Answer, AnswerCall, Api, Usage};
use serde_json::{Value, json};

/// The API that is served at `path`.
pub(crate) fn route(path: &str) -> Option<Api> {
    match path {
        "/v1/chat/completions" => Some(Api::OpenAiCompletions),
        "/v1/messages" => Some(Api::AnthropicMessages),
        "/v1/responses" => Some(Api::OpenAiResponses),
        _ => None,
    }
}

/// The body of an HTTP error.
pub(crate) fn error(api: Api, status: u16, message: &str) -> Value {
    let anthropic = api == Api::AnthropicMessages;
    let kind = match status {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 if anthropic => "overloaded_error",
        500.. if anthropic => "api_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    if anthropic {
        json!({ "type": "error", "error": { "type": kind, "message": message } })
    } else {
        json!({ "error": { "message": message, "type": kind, "param": null, "code": null } })
    }
}

/// The body of the 400 that says that the context is too long.
pub(crate) fn overflow(api: Api) -> Value {
    if api == Api::AnthropicMessages {
        return error(api, 400, "prompt is too long: 213462 tokens > 128000 maximum");
    }
    let mut body = error(api, 400, "Your input exceeds the context window of this model.");
    body["error"]["code"] = "context_length_exceeded".into();
    body
}

/// One answer on its way to becoming server-sent events.
pub(crate) struct Stream<'a> {
    /// Unique within a server.
    id: usize,
    thinking: Option<&'a str>,
    text: Option<&'a str>,
    calls: &'a [AnswerCall],
    usage: Usage,
    chunk_chars: Option<usize>,
    /// Otherwise the events stop after the text's last delta.
    finished: bool,
    events: String,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(
        id: usize,
        answer: &'a Answer,
        chunk_chars: Option<usize>,
        finished: bool,
    ) -> Self {
        Self {
            id,
            thinking: answer.thinking.as_deref(),
            text: answer.text.as_deref(),
            calls: &answer.calls,
            // Small and constant, so that no conversation is compacted by accident.
            usage: answer.usage.unwrap_or(Usage::new(10, 5)),
            chunk_chars: if answer.hold_open { Some(usize::MAX) } else { chunk_chars },
            finished,
            events: String::new(),
        }
    }

    pub(crate) fn render(mut self, api: Api) -> String {
        match api {
            Api::AnthropicMessages => anthropic::write(&mut self),
            Api::OpenAiResponses => responses::write(&mut self),
            _ => completions::write(&mut self),
        }
        self.events
    }

    fn total_tokens(&self) -> u64 {
        self.usage.input.saturating_add(self.usage.output)
    }

    fn deltas<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let chars = self.chunk_chars.unwrap_or_else(|| text.chars().count().div_ceil(4).max(8));
        std::iter::from_fn(move || {
            let end = text.char_indices().nth(chars).map_or(text.len(), |(end, _)| end);
            let delta;
            (delta, text) = text.split_at(end);
            (!delta.is_empty()).then_some(delta)
        })
    }

    fn data(&mut self, data: &str) {
        self.events.extend(["data: ", data, "\n\n"]);
    }

    /// An event that is named after its `type`.
    fn event(&mut self, event: &Value) {
        self.events.extend(["event: ", event["type"].as_str().unwrap_or_default(), "\n"]);
        self.data(&event.to_string());
    }
}
