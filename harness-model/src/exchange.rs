//! From one HTTP request to its response.

use std::collections::HashMap;
use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use harness_core::internal::catch_panic;
use harness_core::{Answer, Api, Failure, FailureKind, Fault, ModelRequest};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Request, Response, StatusCode};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

use crate::body::Body;
use crate::request::Reader;
use crate::responder::{Incoming, Responder};
use crate::wire::{self, Stream};

const MAX_BODY_MIB: usize = 256;

/// The header of a request whose answer has been decided already.
pub(crate) const TICKET: &str = "x-pi-harness-ticket";

/// Pi decides from an error's words whether to retry, so the detail goes only in the failure.
const REFUSAL: &str = "The scripted model refused this request. The test's failure says why.";

/// An error that ends the connection with no response.
type Gone = Box<dyn Error + Send + Sync>;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) summary: String,
    pub(crate) stall_for: Duration,
    pub(crate) chunk_chars: Option<usize>,
    pub(crate) token: Option<String>,
}

/// What a server's connections share.
pub(crate) struct Exchange {
    pub(crate) token: String,
    pub(crate) summaries: AtomicUsize,
    settings: Settings,
    responder: Arc<dyn Responder>,
    reader: Mutex<Reader>,
    kept: Mutex<HashMap<String, (Api, Answer)>>,
    streams: AtomicUsize,
    stopped: watch::Receiver<()>,
}

impl Exchange {
    pub(crate) fn new(
        settings: Settings,
        responder: Arc<dyn Responder>,
        stopped: watch::Receiver<()>,
    ) -> Self {
        Self {
            token: settings
                .token
                .clone()
                .unwrap_or_else(|| format!("harness-{}", uuid::Uuid::new_v4().simple())),
            summaries: AtomicUsize::new(0),
            settings,
            responder,
            reader: Mutex::default(),
            kept: Mutex::default(),
            streams: AtomicUsize::new(0),
            stopped,
        }
    }

    /// Runs `work` until it ends or the server is dropped.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<Option<T>> {
        let mut stopped = self.stopped.clone();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = stopped.changed() => None,
                output = work => Some(output),
            }
        })
    }

    pub(crate) async fn handle(
        &self,
        request: Request<hyper::body::Incoming>,
        flushed: Arc<Notify>,
    ) -> Result<Response<Body>, Gone> {
        let (head, body) = request.into_parts();
        let api = wire::route(head.uri.path()).unwrap_or_default();
        if !self.has_token(&head.headers) {
            return Ok(error(api, StatusCode::UNAUTHORIZED, "Incorrect API key provided."));
        }
        let Some(body) = read(body).await? else {
            let message = format!("a request to the model is larger than {MAX_BODY_MIB} MiB");
            return Ok(self.send(api, &self.refuse(FailureKind::Limit.because(message)), flushed));
        };
        let ticket = head.headers.get(TICKET).and_then(|ticket| ticket.to_str().ok());
        let (api, answer) = match ticket.and_then(|ticket| lock(&self.kept).remove(ticket)) {
            Some(decided) => decided,
            None => self.decide(head.method.as_str(), head.uri.path(), head.headers, body).await?,
        };
        if !answer.delay.is_zero() {
            tokio::time::sleep(answer.delay).await;
        }
        Ok(self.send(api, &answer, flushed))
    }

    /// The answer to a request that has the token.
    pub(crate) async fn decide(
        &self,
        method: &str,
        path: &str,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<(Api, Answer), Gone> {
        let route = wire::route(path).filter(|_| method == "POST");
        let api = route.unwrap_or_default();
        let request = match route {
            Some(api) => lock(&self.reader).read(api, &body),
            None => Err(format!("there is no `{method} {path}`")),
        };
        drop(body);
        let answer = match request {
            Ok(request) => self.answer(Incoming { request, api, headers }).await?,
            Err(why) => self.refuse(
                FailureKind::Protocol
                    .because(format!("a provider would refuse the request: {why}")),
            ),
        };
        Ok((api, answer))
    }

    /// Keeps an answer for the request that brings the returned [`TICKET`].
    pub(crate) fn keep(&self, api: Api, answer: Answer) -> String {
        let ticket = uuid::Uuid::new_v4().to_string();
        lock(&self.kept).insert(ticket.clone(), (api, answer));
        ticket
    }

    pub(crate) fn events(&self, api: Api, answer: &Answer, finished: bool) -> String {
        let id = self.streams.fetch_add(1, Ordering::Relaxed);
        Stream::new(id, answer, self.settings.chunk_chars, finished).render(api)
    }

    pub(crate) fn has_token(&self, headers: &HeaderMap) -> bool {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        [bearer, header("x-api-key")].contains(&Some(self.token.as_str()))
    }

    async fn answer(&self, incoming: Incoming) -> Result<Answer, Gone> {
        if is_summary(&incoming.request) {
            self.summaries.fetch_add(1, Ordering::SeqCst);
            return Ok(Answer::text(&self.settings.summary));
        }
        // In a task of its own, so that a client that leaves cannot stop it halfway.
        let answer = self.spawn(respond(Arc::clone(&self.responder), incoming)).await?;
        answer.ok_or_else(|| "the server has stopped".into())
    }

    fn send(&self, api: Api, answer: &Answer, flushed: Arc<Notify>) -> Response<Body> {
        let events = |finished| self.events(api, answer, finished);
        let invalid = |message: String| {
            self.send(api, &self.refuse(FailureKind::Invalid.because(message)), flushed.clone())
        };
        let body = match &answer.fault {
            Some(Fault::Status { status, message }) => {
                return match StatusCode::from_u16(*status) {
                    Ok(code) if (400..600).contains(status) => error(api, code, message),
                    _ => invalid(format!("a fault's status must be 400 to 599, not {status}")),
                };
            }
            Some(Fault::Overflow) => return json(StatusCode::BAD_REQUEST, wire::overflow(api)),
            None | Some(Fault::Stall) if answer.hold_open => Body::endless(events(false)),
            None => Body::whole(events(true)),
            Some(Fault::Stall) => Body::broken(events(false), self.settings.stall_for, flushed),
            Some(Fault::Cut) => Body::broken(events(false), Duration::ZERO, flushed),
            Some(fault) => {
                return invalid(format!("the model server cannot send the fault {fault:?}"));
            }
        };
        response(StatusCode::OK, "text/event-stream", body)
    }

    fn refuse(&self, failure: Failure) -> Answer {
        refuse(&*self.responder, failure)
    }
}

fn refuse(responder: &dyn Responder, failure: Failure) -> Answer {
    responder.refused(failure);
    Answer::fault(Fault::status(400, REFUSAL))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether Pi asks for a compaction or branch summary. Nothing but the wording marks these.
fn is_summary(request: &ModelRequest) -> bool {
    request.tools.is_empty()
        && request.system.starts_with("You are a context summarization assistant.")
}

/// The whole body, or `None` if it is over the cap.
async fn read(body: hyper::body::Incoming) -> Result<Option<Bytes>, Gone> {
    let cap = MAX_BODY_MIB << 20;
    if body.size_hint().lower() > cap as u64 {
        return Ok(None);
    }
    match Limited::new(body, cap).collect().await {
        Ok(body) => Ok(Some(body.to_bytes())),
        Err(error) if error.is::<LengthLimitError>() => Ok(None),
        Err(error) => Err(error),
    }
}

/// Asks the responder. Its panic must not pass for a broken connection, which Pi would retry.
async fn respond(responder: Arc<dyn Responder>, incoming: Incoming) -> Answer {
    let mut answer = responder.respond(incoming);
    std::future::poll_fn(|context| {
        catch_panic("the responder", || answer.as_mut().poll(context))
            .unwrap_or_else(|failure| refuse(&*responder, failure).into())
    })
    .await
}

fn error(api: Api, status: StatusCode, message: &str) -> Response<Body> {
    json(status, wire::error(api, status.as_u16(), message))
}

fn json(status: StatusCode, body: serde_json::Value) -> Response<Body> {
    response(status, "application/json", Body::whole(body.to_string()))
}

fn response(status: StatusCode, content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    response
}
