//! Answers, as each API streams them.

use std::time::{Duration, Instant};

use harness_model::{AnswerCall, Usage};

use super::client::{Response, post};
use super::*;

async fn full_answer(api: Api) -> Response {
    let calls = ["a", "b"].map(|id| AnswerCall::new(id, "read", json!({ "path": id })));
    let mut answer = Answer::calls(calls);
    answer.thinking = Some("Hm.".to_owned());
    answer.text = Some("Reading.".to_owned());
    answer.usage = Some(Usage::new(70, 7));
    let mut request = prompt(api, "Hi");
    request["stream_options"] = json!({ "include_usage": true });
    let response = post(&serve(answer).await.0, api, &request).await;
    assert_eq!((response.status, response.broken), (200, false));
    for header in ["connection: close", "content-type: text/event-stream"] {
        assert!(response.head.contains(header), "{}", response.head);
    }
    assert_eq!(response.text(api), ["Reading."]);
    response
}

const ARGUMENTS: [&str; 4] = [r#"{"path":"#, r#""a"}"#, r#"{"path":"#, r#""b"}"#];

#[tokio::test]
async fn completions_stream_thinking_text_calls_and_usage() {
    let response = full_answer(Api::OpenAiCompletions).await;
    let delta = |path: &str| response.values("", &format!("/choices/0/delta/{path}"));
    assert_eq!(delta("reasoning_content"), ["Hm."]);
    assert_eq!(delta("tool_calls/0/id"), ["a", "b"]);
    assert_eq!(delta("tool_calls/0/index"), [0, 0, 0, 1, 1, 1]);
    let mut arguments = delta("tool_calls/0/function/arguments");
    arguments.retain(|piece| piece != "");
    assert_eq!(arguments, ARGUMENTS);
    assert_eq!(response.values("", "/choices/0/finish_reason"), ["tool_calls"]);
    let cached = json!({ "cached_tokens": 0, "cache_write_tokens": 0 });
    let usage = json!({ "prompt_tokens": 70, "prompt_tokens_details": cached, "completion_tokens": 7, "total_tokens": 77 });
    assert_eq!(response.values("", "/usage"), [usage]);
    assert!(response.body.ends_with("data: [DONE]\n\n"));
}

#[tokio::test]
async fn anthropic_messages_stream_thinking_text_calls_and_usage() {
    let response = full_answer(Api::AnthropicMessages).await;
    let blocks = response.values("content_block_start", "/content_block/type");
    assert_eq!(blocks, ["thinking", "text", "tool_use", "tool_use"]);
    assert_eq!(response.values("content_block_stop", "/index"), [0, 1, 2, 3]);
    assert_eq!(response.values("", "/delta/thinking"), ["Hm."]);
    assert_eq!(response.values("", "/content_block/id"), ["a", "b"]);
    assert_eq!(response.values("", "/delta/partial_json"), ARGUMENTS);
    assert_eq!(response.values("", "/delta/stop_reason"), ["tool_use"]);
    assert_eq!(response.values("message_start", "/message/usage/input_tokens"), [70]);
    assert_eq!(response.values("message_delta", "/usage/output_tokens"), [7]);
    assert!(response.body.ends_with("event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n"));
}

#[tokio::test]
async fn responses_stream_thinking_text_calls_and_usage() {
    let response = full_answer(Api::OpenAiResponses).await;
    let done = |pointer| response.values("response.output_item.done", pointer);
    assert_eq!(done("/item/type"), ["reasoning", "message", "function_call", "function_call"]);
    assert_eq!(done("/output_index"), [0, 1, 2, 3]);
    assert_eq!(done("/item/call_id"), ["a", "b"]);
    assert_eq!(response.values("response.reasoning_summary_text.delta", "/delta"), ["Hm."]);
    assert_eq!(response.values("response.function_call_arguments.delta", "/delta"), ARGUMENTS);
    assert_eq!(response.values("response.completed", "/response/output"), [json!(done("/item"))]);
    assert_eq!(response.values("response.completed", "/response/usage/total_tokens"), [77]);
}

#[tokio::test]
async fn text_is_cut_between_characters_into_four_deltas_or_as_set() {
    let builder = ModelServer::builder;
    for (builder, text, deltas) in [
        (builder(), "語".repeat(400), vec!["語".repeat(100); 4]),
        (builder().chunk_chars(2), "a語😀".to_owned(), vec!["a語".to_owned(), "😀".to_owned()]),
        (builder().chunk_chars(0), "ab".to_owned(), vec!["a".to_owned(), "b".to_owned()]),
    ] {
        let (server, _) = serve_with(builder, Answer::text(text)).await;
        for api in APIS {
            assert_eq!(post(&server, api, &prompt(api, "Hi")).await.text(api), deltas);
        }
    }
}

#[tokio::test]
async fn an_answer_never_comes_before_its_delay() {
    let (api, mut answer) = (Api::default(), Answer::text("Late."));
    answer.delay = Duration::from_millis(50);
    let ((server, _), before) = (serve(answer.clone()).await, Instant::now());
    assert_eq!(post(&server, api, &prompt(api, "Hi")).await.text(api), ["Late."]);
    assert!(before.elapsed() >= answer.delay);
}

#[tokio::test]
async fn summary_requests_are_answered_without_the_responder() {
    let (server, spy) =
        serve_with(ModelServer::builder().summary("Brief."), Answer::text("No.")).await;
    let system = "You are a context summarization assistant. Read on.";
    let messages =
        json!([{ "role": "system", "content": system }, { "role": "user", "content": "x" }]);
    for api in APIS {
        let mut body = body(api, messages.clone());
        assert_eq!(post(&server, api, &body).await.text(api), ["Brief."]);
        body["tools"] = json!([{ "name": "read" }]);
        assert_eq!(post(&server, api, &body).await.text(api), ["No."]);
    }
    assert_eq!((server.summaries(), spy.seen.lock().unwrap().len()), (3, 3));
}

#[tokio::test]
async fn the_models_file_names_this_server() {
    let (server, _) = serve(Answer::default()).await;
    let url = server.base_url(Api::AnthropicMessages);
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    let model = json!({ "id": "scripted", "reasoning": true, "input": ["text", "image"], "contextWindow": 9000 });
    let provider = json!({
        "baseUrl": format!("{url}/v1"), "api": "openai-responses", "apiKey": server.token(),
        "models": [model],
    });
    let document = server.models_json(Api::OpenAiResponses, Some(9000));
    assert_eq!(document, json!({ "providers": { "harness": provider } }));
}
