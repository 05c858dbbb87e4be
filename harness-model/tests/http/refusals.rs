//! Requests that get no answer.

use harness_model::{FailureKind, Fault};

use super::client::{Client, Response, post};
use super::*;

#[track_caller]
fn assert_refused(response: &Response, spy: &Spy, kind: FailureKind, message: &str) {
    let refused = std::mem::take(&mut *spy.refused.lock().unwrap());
    assert!(
        matches!(&refused[..], [one] if one.kind == kind && one.message.contains(message)),
        "{refused:?}"
    );
    let fixed = "The scripted model refused this request. The test's failure says why.";
    assert_eq!((response.status, &response.json()["error"]["message"]), (400, &json!(fixed)));
}

#[tokio::test]
async fn a_request_without_the_token_gets_401_and_reaches_nobody() {
    let ((server, spy), (other, _)) =
        (serve(Answer::default()).await, serve(Answer::default()).await);
    let wrong = other.token();
    for key in [
        "X-None: 1".to_owned(),
        format!("Authorization: Bearer {wrong}"),
        format!("X-Api-Key: {wrong}"),
    ] {
        for path in ["/v1/messages", "/nowhere"] {
            let head = format!("POST {path} HTTP/1.1\r\n{key}\r\nContent-Length: 2");
            assert_eq!(Client::raw(&server, &head, b"{}").await.finish().await.status, 401);
        }
    }
    assert!(spy.seen.lock().unwrap().is_empty() && spy.refused.lock().unwrap().is_empty());
}

#[tokio::test]
async fn calls_and_results_must_pair_up() {
    let (server, spy) = serve(Answer::default()).await;
    let user = json!({ "role": "user", "content": "Hi" });
    let dialects = [
        [
            json!({ "role": "assistant", "tool_calls": [{ "id": "c500" }] }),
            json!({ "role": "tool", "tool_call_id": "c500" }),
        ],
        [
            json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "c500" }] }),
            json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c500" }] }),
        ],
        [
            json!({ "type": "function_call", "call_id": "c500" }),
            json!({ "type": "function_call_output", "call_id": "c500" }),
        ],
    ];
    for (api, [call, result]) in APIS.into_iter().zip(dialects) {
        for (messages, message) in [
            (json!([user, call]), "the tool call `c500` has no result"),
            (json!([user, call, user, result]), "`c500` has no result before message 2"),
            (json!([user, result]), "message 1 is a result for `c500`, but no such call"),
            (json!([user, call, result, result]), "message 3 is a result for `c500`"),
        ] {
            let response = post(&server, api, &body(api, messages)).await;
            assert_refused(&response, &spy, FailureKind::Protocol, message);
        }
        assert_eq!(post(&server, api, &body(api, json!([user, call, result]))).await.status, 200);
    }
    assert_eq!(spy.seen.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn a_malformed_body_is_refused() {
    let (server, spy) = serve(Answer::default()).await;
    for (body, message) in [
        (&b"\xff"[..], "it is not UTF-8"),
        (b"{", "its body is malformed: EOF"),
        (b"{}", "missing field `messages`"),
        (br#"{"stream":true,"messages":"Hi"}"#, "expected a sequence"),
        (br#"{"stream":true,"messages":[]}"#, "it has no messages"),
        (br#"{"messages":[{"role":"user"}]}"#, "this model only streams"),
        (br#"{"stream":true,"messages":[{}]}"#, "a message has no role\nin {}"),
        (br#"{"stream":true,"messages":[{"role":"custom"}]}"#, "unknown role `custom`"),
        (br#"{"stream":true,"messages":[{"type":"odd"}]}"#, "unknown type `odd`"),
        (br#"{"stream":true,"messages":[{"role":"tool"}]}"#, "has no id"),
        (br#"{"stream":true,"messages":[{"role":"user","content":1}]}"#, "expected text or a list"),
        (br#"{"stream":true,"messages":[{"role":"user"}],"tools":[{}]}"#, "a tool has no name"),
    ] {
        let response = Client::post(&server, Api::default(), body).await.finish().await;
        assert_refused(&response, &spy, FailureKind::Protocol, message);
    }
    assert!(spy.seen.lock().unwrap().is_empty());
}

#[tokio::test]
async fn an_unknown_path_and_an_oversized_body_are_refused() {
    let (server, spy) = serve(Answer::default()).await;
    for (target, length, kind, message) in [
        ("POST /v1/embeddings", 0, FailureKind::Protocol, "there is no `POST /v1/embeddings`"),
        ("GET /v1/messages", 0, FailureKind::Protocol, "there is no `GET /v1/messages`"),
        ("POST /v1/messages", (256 << 20) + 1, FailureKind::Limit, "larger than 256 MiB"),
    ] {
        let token = server.token();
        let head = format!("{target} HTTP/1.1\r\nX-Api-Key: {token}\r\nContent-Length: {length}");
        assert_refused(&Client::raw(&server, &head, b"").await.finish().await, &spy, kind, message);
    }
}

#[tokio::test]
async fn a_responder_that_panics_or_gives_an_impossible_status_is_reported() {
    let (api, (server, spy)) =
        (Api::default(), serve(Answer::fault(Fault::status(200, "Fine"))).await);
    let response = post(&server, api, &prompt(api, "panic")).await;
    assert_refused(&response, &spy, FailureKind::Panic, "the responder panicked: as asked");
    let response = post(&server, api, &prompt(api, "Hi")).await;
    assert_refused(&response, &spy, FailureKind::Invalid, "must be 400 to 599, not 200");
}
