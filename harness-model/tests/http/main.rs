//! The model server, over plain loopback HTTP.
#![allow(clippy::unwrap_used)]

mod client;
mod faults;
mod refusals;
mod requests;
mod script;
mod shortcut;
mod streams;

use std::sync::{Arc, Mutex};

use harness_model::{
    Answer, Api, Failure, Incoming, ModelServer, ModelServerBuilder, Responder, async_trait,
};
use serde_json::{Value, json};

const APIS: [Api; 3] = [Api::OpenAiCompletions, Api::AnthropicMessages, Api::OpenAiResponses];

/// Gives one answer to everything, and keeps what it was told.
#[derive(Default)]
struct Spy {
    answer: Answer,
    seen: Mutex<Vec<Incoming>>,
    refused: Mutex<Vec<Failure>>,
}

#[async_trait]
impl Responder for Spy {
    async fn respond(&self, incoming: Incoming) -> Answer {
        assert!(incoming.request.text() != "panic", "as asked");
        self.seen.lock().unwrap().push(incoming);
        self.answer.clone()
    }

    fn refused(&self, failure: Failure) {
        self.refused.lock().unwrap().push(failure);
    }
}

async fn serve_with(builder: ModelServerBuilder, answer: Answer) -> (ModelServer, Arc<Spy>) {
    let spy = Arc::new(Spy { answer, ..Spy::default() });
    (builder.start(spy.clone()).await.unwrap(), spy)
}

async fn serve(answer: Answer) -> (ModelServer, Arc<Spy>) {
    serve_with(ModelServer::builder(), answer).await
}

fn body(api: Api, messages: Value) -> Value {
    let key = if api == Api::OpenAiResponses { "input" } else { "messages" };
    json!({ "model": "scripted", key: messages, "stream": true })
}

fn prompt(api: Api, text: &str) -> Value {
    body(api, json!([{ "role": "user", "content": text }]))
}
