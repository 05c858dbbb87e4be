//! Requests, as the responder sees them.

use harness_model::RequestMessage;

use super::client::{Client, post};
use super::*;

/// One conversation, as a client of `api` sends it.
fn conversation(api: Api) -> Value {
    let text = |kind: &str, text: &str| json!({ "type": kind, "text": text });
    match api {
        Api::AnthropicMessages => json!({
            "messages": [
                { "role": "user", "content": [text("text", "One"), { "type": "image" }, text("text", "Two")] },
                { "role": "assistant", "content": [
                    { "type": "thinking", "thinking": "Hm" }, text("text", "Reading"),
                    { "type": "tool_use", "id": "a", "input": { "text": 1 } }, { "type": "tool_use", "id": "b" },
                ] },
                { "role": "system", "content": [text("text", "Later")] },
                { "role": "user", "content": [
                    { "type": "tool_result", "tool_use_id": "b", "content": "B" },
                    { "type": "tool_result", "tool_use_id": "a", "content": [text("text", "A")] },
                    text("text", "Next"),
                ] },
            ],
            "system": [text("text", "First")], "tools": [{ "name": "read" }], "stream": true,
        }),
        Api::OpenAiResponses => json!({
            "instructions": "First",
            "input": [
                { "role": "user", "content": [text("input_text", "One"), text("input_text", "Two")] },
                { "type": "reasoning", "content": [text("reasoning_text", "Hm")] },
                { "type": "message", "role": "assistant", "content": [text("output_text", "Reading")] },
                { "type": "function_call", "id": "fc_1", "call_id": "a" },
                { "type": "function_call", "id": "fc_2", "call_id": "b" },
                { "type": "function_call_output", "call_id": "b", "output": "B" },
                { "type": "function_call_output", "call_id": "a", "output": [text("input_text", "A")] },
                { "role": "developer", "content": "Later" },
                { "role": "user", "content": "Next" },
            ],
            "tools": [{ "type": "function", "name": "read" }], "stream": true,
        }),
        _ => json!({
            "tools": [{ "type": "function", "function": { "name": "read" } }], "stream": true,
            "messages": [
                { "role": "system", "content": "First" },
                { "role": "user", "content": [text("text", "One"), text("text", "Two")] },
                { "role": "assistant", "content": "Reading", "tool_calls": [{ "id": "a" }, { "id": "b" }] },
                { "role": "tool", "tool_call_id": "b", "content": "B" },
                { "role": "tool", "tool_call_id": "a", "content": "A" },
                { "role": "developer", "content": "Later" },
                { "role": "user", "content": "Next" },
            ],
        }),
    }
}

#[tokio::test]
async fn one_conversation_reads_the_same_on_every_api() {
    let (server, spy) = serve(Answer::default()).await;
    let expected = [
        ("user", "One\nTwo", &[][..]),
        ("assistant", "Reading", &["a", "b"]),
        ("toolResult", "B", &["b"]),
        ("toolResult", "A", &["a"]),
        ("user", "Next", &[]),
    ]
    .map(|(role, text, ids)| {
        Arc::new(RequestMessage::new(role, text, ids.iter().map(|&id| id.into()).collect()))
    });
    for api in APIS {
        let body = conversation(api);
        for text in [format!("{body}"), format!("{body:#}")] {
            assert_eq!(
                Client::post(&server, api, text.as_bytes()).await.finish().await.status,
                200
            );
            let incoming = spy.seen.lock().unwrap().pop().unwrap();
            let request = &incoming.request;
            assert_eq!(request.messages, expected, "{api:?}");
            assert_eq!((incoming.api, &*request.system), (api, "First\n\nLater"));
            assert_eq!(
                (&request.tools, request.payload()),
                (&vec!["read".to_owned()], body.clone())
            );
            assert_eq!(incoming.header("Content-Length"), Some(text.len().to_string().as_str()));
            assert_eq!(incoming.header("x-absent"), None);
        }
    }
}

#[tokio::test]
async fn what_requests_repeat_is_stored_once() {
    for api in APIS {
        let (server, spy) = serve(Answer::default()).await;
        for turn in 0..2 {
            let mut body = conversation(api);
            body["user"] = turn.into();
            post(&server, api, &body).await;
        }
        let seen = spy.seen.lock().unwrap();
        let (first, second) = (&seen[0].request, &seen[1].request);
        assert!(Arc::ptr_eq(&first.system, &second.system) && first.messages.len() == 5);
        assert!(first.messages.iter().zip(&second.messages).all(|(a, b)| Arc::ptr_eq(a, b)));
        assert_eq!([&first.payload()["user"], &second.payload()["user"]], [0, 1]);
    }
}

#[tokio::test]
async fn odd_but_valid_bodies_are_read() {
    let (server, spy) = serve(Answer::default()).await;
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for (input, text) in [
        (r#"[{"role":"user","content":"a\ud83d"}]"#.to_owned(), "a\u{fffd}"),
        (r#""A bare prompt""#.to_owned(), "A bare prompt"),
        (format!(r#"[{{"role":"user","content":"Deep","extra":{deep}}}]"#), "Deep"),
    ] {
        let body = format!(r#"{{"stream":true,"tools":null,"input":{input}}}"#);
        Client::post(&server, Api::OpenAiResponses, body.as_bytes()).await.finish().await;
        assert_eq!(spy.seen.lock().unwrap().pop().unwrap().request.text(), text);
    }
}
