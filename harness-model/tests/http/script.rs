//! The ready responder.

use harness_model::{Reply, Script, calls, says};

use super::client::post;
use super::*;

/// The status of each prompt's response, and the script's verdict.
async fn play(replies: Vec<Reply>, prompts: &[&str]) -> (Vec<u16>, String) {
    let (api, script) = (Api::default(), Arc::new(Script::new(replies)));
    let server = ModelServer::builder().start(script.clone()).await.unwrap();
    let mut statuses = Vec::new();
    for text in prompts {
        statuses.push(post(&server, api, &prompt(api, text)).await.status);
    }
    assert_eq!(script.requests().iter().map(|request| request.text()).collect::<Vec<_>>(), prompts);
    let verdict = || script.verify().err().map(|error| error.to_string()).unwrap_or_default();
    assert_eq!(verdict(), verdict());
    (statuses, verdict())
}

#[tokio::test]
async fn a_script_that_is_used_up_passes() {
    let replies = vec![says("A").sees(json!({ "text": "one" })), calls("read", json!({}))];
    assert_eq!(play(replies, &["one", "two"]).await, (vec![200, 200], String::new()));
}

#[tokio::test]
async fn a_script_fails_for_each_thing_that_it_could_not_do() {
    let unchecked = calls("read", json!({})).expect(json!({ "outcome": "ok" }));
    for (replies, status, message) in [
        (vec![], 400, "playbook-exhausted: the model was asked for step 0"),
        (vec![says("A"), says("B")], 200, "playbook-unconsumed at step 1"),
        (
            vec![says("A").sees(json!({ "text": "two" }))],
            400,
            "expectation at step 0: the request's text",
        ),
        (vec![says("A").abort()], 400, "invalid: a model alone has no user"),
        (vec![unchecked], 200, "expectation at step 0: the call of `read` never got a result"),
    ] {
        let (statuses, verdict) = play(replies, &["one"]).await;
        assert!(statuses == [status] && verdict.starts_with(message), "{statuses:?} {verdict}");
    }
}

#[tokio::test]
async fn a_refused_request_fails_the_script() {
    let script = Arc::new(Script::new([]));
    let server = ModelServer::builder().start(script.clone()).await.unwrap();
    post(&server, Api::default(), &json!({})).await;
    assert!(
        script.verify().unwrap_err().to_string().starts_with("protocol: a provider would refuse")
    );
}
