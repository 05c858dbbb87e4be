//! From one HTTP request to its response.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use harness_core::{Answer, Api, Failure, FailureKind, Fault, ModelRequest, catch_panic};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

use crate::body::Body;
use crate::request::Reader;
use crate::responder::{Incoming, Responder};
use crate::wire::{self, Stream};

const MAX_BODY_MIB: usize = 256;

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
        let route = wire::route(head.uri.path()).filter(|_| head.method == Method::POST);
        let api = route.unwrap_or_default();
        if !self.has_token(&head.headers) {
            return Ok(error(api, StatusCode::UNAUTHORIZED, "Incorrect API key provided."));
        }
        let Some(body) = read(body).await? else {
            let message = format!("a request to the model is larger than {MAX_BODY_MIB} MiB");
            return Ok(self.refuse(api, FailureKind::Limit.because(message)));
        };
        let request = match route {
            Some(api) => {
                self.reader.lock().unwrap_or_else(PoisonError::into_inner).read(api, &body)
            }
            None => Err(format!("there is no `{} {}`", head.method, head.uri.path())),
        };
        drop(body);
        let answer = match request {
            Ok(request) => self.answer(Incoming { request, api, headers: head.headers }).await?,
            Err(why) => {
                let message = format!("a provider would refuse the request: {why}");
                return Ok(self.refuse(api, FailureKind::Protocol.because(message)));
            }
        };
        if !answer.delay.is_zero() {
            tokio::time::sleep(answer.delay).await;
        }
        Ok(self.send(api, &answer, flushed))
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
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
        let events = |finished| {
            let id = self.streams.fetch_add(1, Ordering::Relaxed);
            Stream::new(id, answer, self.settings.chunk_chars, finished).render(api)
        };
        let body = match &answer.fault {
            Some(Fault::Status { status, message }) => {
                return match StatusCode::from_u16(*status) {
                    Ok(code) if (400..600).contains(status) => error(api, code, message),
                    _ => {
                        let message = format!("a fault's status must be 400 to 599, not {status}");
                        self.refuse(api, FailureKind::Invalid.because(message))
                    }
                };
            }
            Some(Fault::Overflow) => return json(StatusCode::BAD_REQUEST, wire::overflow(api)),
            None | Some(Fault::Stall) if answer.hold_open => Body::endless(events(false)),
            None => Body::whole(events(true)),
            Some(Fault::Stall) => Body::broken(events(false), self.settings.stall_for, flushed),
            Some(Fault::Cut) => Body::broken(events(false), Duration::ZERO, flushed),
            Some(fault) => {
                let message = format!("the model server cannot send the fault {fault:?}");
                return self.refuse(api, FailureKind::Invalid.because(message));
            }
        };
        response(StatusCode::OK, "text/event-stream", body)
    }

    fn refuse(&self, api: Api, failure: Failure) -> Response<Body> {
        self.responder.refused(failure);
        error(api, StatusCode::BAD_REQUEST, REFUSAL)
    }
}

/// Whether Pi asks for a compaction or branch summary. Nothing but the wording marks these.
fn is_summary(request: &ModelRequest) -> bool {
    request.tools.is_empty()
        && request.system.starts_with("You are a context summarization assistant.")
}

/// The whole body, or `None` if it is over the cap.
async fn read(body: hyper::body::Incoming) -> Result<Option<bytes::Bytes>, Gone> {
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
        catch_panic("the responder", || answer.as_mut().poll(context)).unwrap_or_else(|failure| {
            responder.refused(failure);
            Answer::fault(Fault::status(400, REFUSAL)).into()
        })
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
