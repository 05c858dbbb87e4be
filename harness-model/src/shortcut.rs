//! Takes requests that came by some other way than the socket.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use hyper::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::exchange::{Exchange, TICKET};
use crate::server::ModelServer;

/// A [`ModelServer`] without HTTP, which is a fifth of a short session.
#[derive(Clone)]
pub struct Shortcut {
    /// The scheme, address and port that it stands in for.
    pub origin: String,
    /// Weak, since a responder may hold its server's shortcut.
    exchange: Weak<Exchange>,
}

/// A `POST`.
#[derive(Deserialize, schemars::JsonSchema)]
pub struct Post {
    path: String,
    headers: BTreeMap<String, String>,
    body: String,
}

/// What the client is to do.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Take this as the whole event stream.
    Events(String),
    /// Post again over HTTP with these headers added. A fault, a delay or an open stream is only
    /// real on a real connection.
    Repost(BTreeMap<&'static str, String>),
}

impl Shortcut {
    /// The shortcut to `server`.
    pub fn to(server: &ModelServer) -> Self {
        Self {
            origin: format!("http://{}", server.address),
            exchange: Arc::downgrade(&server.exchange),
        }
    }

    /// Answers as the server would.
    pub async fn post(&self, post: Post) -> Outcome {
        // What cannot be answered here gets its refusal from the socket.
        self.answer(post).await.unwrap_or_else(|| Outcome::Repost(BTreeMap::new()))
    }

    async fn answer(&self, Post { path, headers, body }: Post) -> Option<Outcome> {
        let headers = headers.into_iter().map(|(name, value)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        });
        let headers = headers.collect::<Option<_>>()?;
        let exchange = self.exchange.upgrade().filter(|exchange| exchange.has_token(&headers))?;
        let decided = exchange.decide("POST", &path, headers, body.into()).await.ok()?;
        Some(if decided.is_plain() {
            let (words, rest) = exchange.events(&decided);
            Outcome::Events(words + &rest)
        } else {
            Outcome::Repost([(TICKET, exchange.keep(decided))].into())
        })
    }
}
