//! Requests that come without HTTP.

use harness_model::Fault;

use super::client::Client;
use super::*;

const PATH: &str = "/v1/chat/completions";

async fn ask(server: &ModelServer, key: &str, body: &Value) -> Value {
    let headers = json!({ "authorization": format!("Bearer {key}") });
    let post = json!({ "path": PATH, "headers": headers, "body": body.to_string() });
    json!(
        harness_model::internal::Shortcut::to(server)
            .post(serde_json::from_value(post).unwrap())
            .await
    )
}

async fn repost(server: &ModelServer, outcome: &Value) -> client::Response {
    let ticket = outcome["repost"]["x-pi-harness-ticket"].as_str().unwrap();
    let head = format!(
        "POST {PATH} HTTP/1.1\r\nAuthorization: Bearer {}\r\nx-pi-harness-ticket: {ticket}\r\nContent-Length: 2",
        server.token()
    );
    Client::raw(server, &head, b"{}").await.finish().await
}

#[tokio::test]
async fn a_plain_answer_comes_whole() {
    let (server, spy) = serve(Answer::text("Hello")).await;
    let outcome = ask(&server, server.token(), &prompt(Api::OpenAiCompletions, "Hi")).await;
    let events = outcome["events"].as_str().unwrap();
    assert!(events.contains("Hello") && events.ends_with("data: [DONE]\n\n"), "{events}");
    assert_eq!(spy.seen.lock().unwrap()[0].request.text(), "Hi");
}

#[tokio::test]
async fn a_fault_is_decided_once_and_sent_over_the_socket() {
    let (server, spy) = serve(Answer::fault(Fault::status(503, "Busy"))).await;
    let outcome = ask(&server, server.token(), &prompt(Api::OpenAiCompletions, "Hi")).await;
    assert_eq!(repost(&server, &outcome).await.status, 503);
    assert_eq!(spy.seen.lock().unwrap().len(), 1);
    assert_eq!(repost(&server, &outcome).await.status, 400, "a ticket serves once");
}

#[tokio::test]
async fn a_malformed_request_is_a_failure_as_it_is_over_http() {
    let (server, spy) = serve(Answer::text("Hello")).await;
    let outcome = ask(&server, server.token(), &json!([])).await;
    assert_eq!(repost(&server, &outcome).await.status, 400);
    let refused = spy.refused.lock().unwrap();
    assert_eq!(refused.len(), 1);
    assert!(refused[0].message.starts_with("a provider would refuse the request"), "{refused:?}");
}

#[tokio::test]
async fn a_wrong_key_gets_no_answer() {
    let (server, spy) = serve(Answer::text("Hello")).await;
    let outcome = ask(&server, "wrong", &prompt(Api::OpenAiCompletions, "Hi")).await;
    assert_eq!(outcome, json!({ "repost": {} }));
    assert!(spy.seen.lock().unwrap().is_empty());
}
