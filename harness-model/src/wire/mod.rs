//! What each API's responses look like.

mod anthropic;
mod completions;
mod responses;
mod stream;

use harness_core::{Answer, Api};
use serde_json::{Value, json};

pub(crate) use stream::Form;
use stream::Stream;

/// The provider that `path` names, if it does, and the API that is served there.
pub(crate) fn route(path: &str) -> Option<(Option<&str>, Api)> {
    let named =
        path.strip_prefix("/as/").and_then(|rest| rest.find('/').map(|end| rest.split_at(end)));
    let api = match named.map_or(path, |(_, rest)| rest) {
        "/v1/chat/completions" => Api::OpenAiCompletions,
        // Anthropic's clients add the version themselves, even to the address that OpenAI's take.
        "/v1/messages" | "/v1/v1/messages" => Api::AnthropicMessages,
        "/v1/responses" => Api::OpenAiResponses,
        _ => return None,
    };
    Some((named.map(|(provider, _)| provider), api))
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

/// An answer as server-sent events: those up to the last delta of its text, and the rest.
///
/// `id` is unique within a server.
pub(crate) fn events(
    id: usize,
    form: &Form,
    answer: &Answer,
    chunk_chars: Option<usize>,
) -> (String, String) {
    let mut stream = Stream::new(id, form, answer, chunk_chars);
    match form.api {
        Api::AnthropicMessages => anthropic::write(&mut stream),
        Api::OpenAiResponses => responses::write(&mut stream),
        _ => completions::write(&mut stream),
    }
    (stream.words, stream.events)
}
