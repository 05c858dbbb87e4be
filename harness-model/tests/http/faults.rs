//! Answers that fail or do not end.

use std::time::{Duration, Instant};

use harness_model::Fault;

use super::client::{Client, post};
use super::*;

fn partial(text: &str, fault: Option<Fault>, hold_open: bool) -> Answer {
    let mut answer = Answer::text(text);
    (answer.fault, answer.hold_open) = (fault, hold_open);
    answer
}

#[tokio::test]
async fn a_status_comes_in_the_providers_own_form() {
    let (server, spy) = serve(Answer::fault(Fault::status(503, "Busy"))).await;
    for (api, kind) in APIS.into_iter().zip(["server_error", "api_error", "server_error"]) {
        let response = post(&server, api, &prompt(api, "Hi")).await;
        let error = &response.json()["error"];
        assert_eq!(
            (response.status, [&error["type"], &error["message"]]),
            (503, [&json!(kind), &json!("Busy")])
        );
    }
    assert_eq!(*spy.refused.lock().unwrap(), []);
}

#[tokio::test]
async fn an_overflow_has_the_words_that_pi_looks_for() {
    let (server, _) = serve(Answer::fault(Fault::Overflow)).await;
    let words = ["context_length_exceeded", "prompt is too long", "exceeds the context window"];
    for (api, words) in APIS.into_iter().zip(words) {
        let response = post(&server, api, &prompt(api, "Hi")).await;
        assert!(response.status == 400 && response.body.contains(words), "{}", response.body);
    }
}

#[tokio::test]
async fn a_cut_delivers_the_text_and_breaks_before_the_end() {
    let (server, _) = serve(partial("Half", Some(Fault::Cut), false)).await;
    for api in APIS {
        let response = post(&server, api, &prompt(api, "Hi")).await;
        assert_eq!((response.status, response.broken), (200, true));
        assert_eq!(response.text(api), ["Half"]);
        assert!(response.events().pop().unwrap().to_string().contains("Half"));
    }
}

#[tokio::test]
async fn a_cut_waits_for_more_text_than_the_socket_holds() {
    let (api, length) = (Api::default(), 8 << 20);
    let (server, _) = serve(partial(&"x".repeat(length), Some(Fault::Cut), false)).await;
    let response = post(&server, api, &prompt(api, "Hi")).await;
    assert!(response.broken && response.body.len() > length && response.body.ends_with("\n\n"));
}

#[tokio::test]
async fn a_stall_starts_the_stream_and_breaks_it_after_its_time() {
    let silence = Duration::from_millis(50);
    let builder = ModelServer::builder().stall_for(silence);
    let (server, _) = serve_with(builder, Answer::fault(Fault::Stall)).await;
    for api in APIS {
        let before = Instant::now();
        let response = post(&server, api, &prompt(api, "Hi")).await;
        let opening = if api == Api::OpenAiResponses { 2 } else { 1 };
        assert_eq!(
            (response.status, response.broken, response.events().len()),
            (200, true, opening)
        );
        assert!(before.elapsed() >= silence);
    }
}

#[tokio::test(start_paused = true)]
async fn a_held_stream_sends_one_delta_and_stays_open_until_the_server_is_dropped() {
    let text = "A text that would otherwise take four deltas.";
    for (api, fault) in APIS.into_iter().flat_map(|api| [(api, None), (api, Some(Fault::Stall))]) {
        let (server, _) = serve(partial(text, fault, true)).await;
        let mut client = Client::post(&server, api, prompt(api, "Hi").to_string().as_bytes()).await;
        client.read_until("\n\n\r\n").await;
        for _ in 0..2 {
            tokio::time::sleep(Duration::from_secs(3600)).await;
        }
        assert!(!client.is_closed());
        drop(server);
        let response = client.finish().await;
        assert_eq!((response.text(api), response.broken), (vec![json!(text)], true));
    }
}

#[tokio::test]
async fn a_held_or_stalled_stream_ends_when_the_client_leaves() {
    let api = Api::default();
    for answer in [partial("Half", None, true), partial("Half", Some(Fault::Stall), false)] {
        let (server, _) = serve_with(ModelServer::builder().stall_for(Duration::MAX), answer).await;
        let mut client = Client::post(&server, api, prompt(api, "Hi").to_string().as_bytes()).await;
        client.read_until("Half").await;
        client.leave().await;
        let response = tokio::time::timeout(Duration::from_secs(30), client.finish()).await;
        assert!(response.unwrap().broken);
    }
}

#[tokio::test]
async fn a_client_that_leaves_does_not_stop_the_responder_halfway() {
    /// Meets the test three times before it answers.
    struct Slow(tokio::sync::Barrier);

    #[async_trait]
    impl Responder for Slow {
        async fn respond(&self, _: Incoming) -> Answer {
            self.0.wait().await;
            self.0.wait().await;
            self.0.wait().await;
            Answer::default()
        }
    }

    let (api, slow) = (Api::default(), Arc::new(Slow(tokio::sync::Barrier::new(2))));
    let server = ModelServer::builder().start(slow.clone()).await.unwrap();
    let client = Client::post(&server, api, prompt(api, "Hi").to_string().as_bytes()).await;
    slow.0.wait().await;
    drop(client);
    // A later exchange shows that the server has seen the client go.
    assert_eq!(post(&server, api, &json!({})).await.status, 400);
    slow.0.wait().await;
    tokio::time::timeout(Duration::from_secs(30), slow.0.wait()).await.unwrap();
}
