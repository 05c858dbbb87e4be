//! What decides the model's answers.

use std::convert::Infallible;

use async_trait::async_trait;
use harness_core::{Answer, Api, Failure, ModelRequest};
use hyper::HeaderMap;
use tokio::sync::mpsc;

/// Decides what a [`ModelServer`](crate::ModelServer) answers.
#[async_trait]
pub trait Responder: Send + Sync + 'static {
    /// The answer to one request. It runs to its end even if the client leaves meanwhile.
    async fn respond(&self, incoming: Incoming) -> Answer;

    /// The server refused a request that had the right key, before the client learns of it.
    ///
    /// The kind is `Protocol` or `Limit` for a bad request, `Panic` if [`respond`](Self::respond)
    /// panicked, and `Invalid` if its answer cannot be sent.
    fn refused(&self, _failure: Failure) {}
}

/// A request that a real provider would accept.
#[derive(Debug)]
#[non_exhaustive]
pub struct Incoming {
    /// The request, in the same form for every API.
    pub request: ModelRequest,
    /// The API that it came by.
    pub api: Api,
    pub(crate) headers: HeaderMap,
    /// Weak, so that a responder which keeps its requests does not keep their answers open.
    pub(crate) holds: mpsc::WeakSender<Infallible>,
}

/// Keeps an answer open after its words, until this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Hold {
    _sender: Option<mpsc::Sender<Infallible>>,
}

impl Incoming {
    /// Holds this request's answer open after its words. Its calls and its end follow once the result is dropped.
    pub fn hold(&self) -> Hold {
        Hold { _sender: self.holds.upgrade() }
    }

    /// The value of an HTTP header, whatever the case of `name`.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
