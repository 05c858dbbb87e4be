//! Answers the extensions' HTTP requests.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_core::pattern::Shape;
use harness_core::record::{HttpRequest, Moment};
use harness_core::{Failure, FailureKind, Pattern, Place};
use harness_process::internal::jsonl;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::plug_in::{Consequences, PlugIn};
use crate::scripts::{BRIDGE, Scripts};

/// In base64, a body of this size still fits on a line of the bridge's.
const LARGEST_BODY: usize = 32 << 20;

/// A way for a request to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum HttpFault {
    /// The connection is refused.
    Refused,
    /// The connection breaks, after the reply's status and body if it has any.
    Cut,
    /// The server goes silent, after the reply's status and body if it has any.
    Stall,
}

/// A reply to an extension's HTTP request. By default it has the status 200 and no body.
///
/// ```
/// # use harness_driver::prelude::*;
/// let weather = HttpReply::new().matching(json!({ "url": { "$contains": "/oslo" } })).json(json!({ "sky": "grey" }));
/// let offline = HttpReply::new().fails(HttpFault::Refused);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct HttpReply {
    pattern: Option<Result<Pattern, Failure>>,
    response: Response,
    is_spare: bool,
}

/// What the module is to send.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Response {
    /// There is none if the request fails before it has an answer.
    status: Option<u16>,
    headers: BTreeMap<String, String>,
    chunks: Vec<String>,
    delay_ms: f64,
    fault: Option<HttpFault>,
}

impl HttpReply {
    /// An empty reply.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves only the requests that match a pattern on `method`, `url`, `headers`, `body` and `json`.
    pub fn matching(self, pattern: Value) -> Self {
        Self {
            pattern: Some(Pattern::for_shape(&pattern, &Shape::HTTP_REQUEST).map_err(Into::into)),
            ..self
        }
    }

    /// Sets the status.
    pub fn status(mut self, status: u16) -> Self {
        self.response.status = Some(status);
        self
    }

    /// Sets a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.response.headers.insert(name.to_lowercase(), value.into());
        self
    }

    /// Adds to the body. Each call adds a piece that is sent by itself, as in a stream.
    pub fn body(mut self, text: impl Into<String>) -> Self {
        self.response.chunks.push(text.into());
        self
    }

    /// Makes the body this JSON.
    pub fn json(mut self, json: Value) -> Self {
        self.response
            .headers
            .entry("content-type".to_owned())
            .or_insert("application/json".to_owned());
        self.body(json.to_string())
    }

    /// Waits first, in real time.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.response.delay_ms = delay.as_secs_f64() * 1000.0;
        self
    }

    /// Makes the request fail.
    pub fn fails(mut self, fault: HttpFault) -> Self {
        self.response.fault = Some(fault);
        self
    }

    /// Lets it go unused, for a caller that cannot know whether a request will come.
    #[doc(hidden)]
    pub fn spare(self) -> Self {
        Self { is_spare: true, ..self }
    }

    /// Why no server could send it, if none could.
    pub fn validate(&self) -> Result<(), Failure> {
        let Response { status, headers, chunks, fault, .. } = &self.response;
        let is_bad_name = |name: &str| {
            name.is_empty()
                || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
        };
        let is_bad_value =
            |value: &str| value.chars().any(|c| c != '\t' && (c.is_control() || c > '\u{ff}'));
        let bad_header =
            headers.iter().find(|(name, value)| is_bad_name(name) || is_bad_value(value));
        let problem = match (status, bad_header) {
            (Some(status @ (..200 | 600..)), _) => {
                format!("a reply's status is from 200 to 599, not {status}")
            }
            (_, Some((name, value))) => format!("HTTP cannot carry the header {name:?}: {value:?}"),
            _ if *fault == Some(HttpFault::Refused) && (status.is_some() || !chunks.is_empty()) => {
                "a request that is refused has no status and no body".to_owned()
            }
            _ => return self.pattern.clone().transpose().map(drop),
        };
        Err(FailureKind::Invalid.because(problem))
    }
}

/// The plug-in.
pub struct HttpMock {
    /// Each reply, and whether it has been used.
    replies: Vec<(HttpReply, bool)>,
    /// The ports of the test's own servers, whose requests are not the extensions'.
    own_ports: Vec<u16>,
    was_asked: bool,
}

/// What the module is told.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bounds {
    own_ports: Vec<u16>,
    largest_body: usize,
}

/// What a connection asks for.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RequestKind {
    Plain,
    /// A change of protocols, as for a WebSocket.
    Upgrade,
    /// A proxy's tunnel.
    Tunnel,
    /// It does not speak HTTP/1.
    Other,
}

impl RequestKind {
    /// Why `response` is no answer to such a request, if it is none. A server may turn down any request.
    fn objection(self, response: Option<&Response>) -> Option<&'static str> {
        let turns_down = response.is_some_and(|response| {
            response.fault.is_some() || (self != Self::Other && response.status >= Some(300))
        });
        match self {
            _ if turns_down => None,
            Self::Plain => None,
            Self::Upgrade => Some(
                "`mockHttp` cannot answer a WebSocket. Serve it from a real server on loopback, or turn it down with `fails` or a `status` from 300",
            ),
            Self::Tunnel => Some(
                "`mockHttp` cannot open a proxy's tunnel. Run the test with no proxy, or turn it down with `fails` or a `status` from 300",
            ),
            Self::Other => Some(
                "`mockHttp` answers only HTTP/1, which this connection did not speak. Serve it from a real server on loopback, or turn it down with `fails`",
            ),
        }
    }
}

/// What the module sees.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Traffic {
    /// A request has arrived, or as much of it as ever will.
    Request {
        kind: RequestKind,
        method: String,
        url: String,
        headers: BTreeMap<String, String>,
        /// In base64. It is empty if it is too large.
        body: String,
        size: usize,
        is_loopback: bool,
    },
    /// The request with this index got this status.
    Answered { index: usize, status: u16 },
}

/// What is to become of a request.
#[derive(Serialize, JsonSchema)]
pub struct Handling {
    /// Its place in the record.
    index: usize,
    /// With none, it goes to the server that it was meant for.
    response: Option<Response>,
}

impl HttpMock {
    pub(crate) fn new(replies: Vec<HttpReply>, own_ports: Vec<u16>) -> Result<Self, Failure> {
        replies.iter().try_for_each(HttpReply::validate)?;
        Ok(Self {
            replies: replies.into_iter().map(|reply| (reply, false)).collect(),
            own_ports,
            was_asked: false,
        })
    }

    /// The body with which `replies` answer each of these requests, if they do so with success.
    pub(crate) fn bodies_for(
        replies: Vec<HttpReply>,
        requests: &[HttpRequest],
    ) -> BTreeMap<String, String> {
        let Ok(mut mock) = Self::new(replies, Vec::new()) else { return BTreeMap::new() };
        let answered = requests
            .iter()
            .filter_map(|request| Some((request, mock.choose(&json!(request), false)?)));
        let succeeded =
            answered.filter(|(_, response)| response.status.is_some_and(|status| status < 300));
        succeeded
            .map(|(request, response)| (request.url.clone(), response.chunks.concat()))
            .collect()
    }

    /// The replies that name the request come before those that name none. They go in order, and the last repeats.
    fn choose(&mut self, request: &Value, is_loopback: bool) -> Option<Response> {
        let those = |wanted: &dyn Fn(Option<&Pattern>) -> bool| -> Vec<usize> {
            (0..self.replies.len())
                .filter(|&at| wanted(self.replies[at].0.pattern.iter().flatten().next()))
                .collect()
        };
        let mut fitting = those(&|pattern| pattern.is_some_and(|pattern| pattern.matches(request)));
        if fitting.is_empty() && !is_loopback {
            fitting = those(&|pattern| pattern.is_none());
        }
        let chosen = *fitting.iter().find(|&&at| !self.replies[at].1).or(fitting.last())?;
        self.replies[chosen].1 = true;
        let mut response = self.replies[chosen].0.response.clone();
        if response.fault.is_none() || !response.chunks.is_empty() {
            response.status.get_or_insert(200);
        }
        Some(response)
    }

    /// The reply to a request. With none, it goes to the real server on loopback.
    fn respond(
        &mut self,
        request: &HttpRequest,
        kind: RequestKind,
        is_loopback: bool,
    ) -> Result<Option<Response>, Failure> {
        let response = self.choose(&json!(request), is_loopback);
        let objection = kind.objection(response.as_ref());
        match response {
            None if is_loopback && kind != RequestKind::Other => Ok(None),
            Some(response) if objection.is_none() => Ok(Some(response)),
            _ => Err(self.unmocked(request, objection)),
        }
    }

    fn unmocked(&self, request: &HttpRequest, objection: Option<&str>) -> Failure {
        let mut message =
            format!("no reply of `mockHttp` serves {} {}", request.method, request.url);
        message.extend(objection.map(|objection| format!("\n{objection}")));
        for (index, (reply, _)) in self.replies.iter().enumerate() {
            if let Some(Err(mismatch)) =
                reply.pattern.iter().flatten().next().map(|pattern| pattern.check(&json!(request)))
            {
                message += &format!("\nreply {index}: {}", mismatch.failure("the request").message);
            }
        }
        FailureKind::UnmockedRequest.because(message).at(Place::HttpMock)
    }
}

impl PlugIn for HttpMock {
    const NAME: &str = "http";
    const MODULE: (&'static Scripts, &'static str) = (&BRIDGE, "plug-ins/http.mjs");
    type Settings = Bounds;
    type Command = ();
    type Fact = Traffic;
    type Answer = Handling;

    fn settings(&self) -> Bounds {
        Bounds { own_ports: self.own_ports.clone(), largest_body: LARGEST_BODY }
    }

    fn on_fact(&mut self, traffic: Traffic, run: &mut Consequences<()>) -> Handling {
        let (mut request, index) = (HttpRequest::default(), run.record.http.len());
        let (kind, size, is_loopback) = match traffic {
            Traffic::Answered { index, status } => {
                run.record
                    .http
                    .get_mut(index)
                    .into_iter()
                    .for_each(|request| request.status = Some(status));
                return Handling { index, response: None };
            }
            Traffic::Request { kind, method, url, mut headers, body, size, is_loopback } => {
                headers.retain(|name, _| !name.starts_with("x-pi-harness-"));
                let body = BASE64_STANDARD.decode(body).unwrap_or_default();
                request.body = String::from_utf8_lossy(&body).into_owned();
                request.json = jsonl::parse(request.body.as_bytes()).unwrap_or_default();
                (request.method, request.url, request.headers) = (method, url, headers);
                (kind, size, is_loopback)
            }
        };
        let response = if size > LARGEST_BODY {
            Err(FailureKind::Limit.because(format!(
                "the body of {} {} has {size} bytes, and `mockHttp` takes at most {} MiB",
                request.method,
                request.url,
                LARGEST_BODY >> 20
            )))
        } else {
            self.respond(&request, kind, is_loopback)
        };
        let response = response.unwrap_or_else(|failure| {
            run.failures.push(failure);
            Some(Response { fault: Some(HttpFault::Refused), ..Response::default() })
        });
        self.was_asked |= response.is_some();
        run.record.http.push(request);
        run.record.timeline.push(Moment::Http(index));
        Handling { index, response }
    }

    fn leftovers(&self) -> Vec<Failure> {
        let unused = FailureKind::UnusedMock
            .because("`mockHttp` has replies, and no request came for any")
            .at(Place::HttpMock);
        Vec::from_iter(
            (self.replies.iter().any(|(reply, _)| !reply.is_spare) && !self.was_asked)
                .then_some(unused),
        )
    }
}
