//! From one HTTP request to its response.

use std::collections::HashMap;
use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use harness_core::internal::catch_panic;
use harness_core::{Answer, Api, Failure, FailureKind, Fault, ModelRequest};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Request, Response, StatusCode};
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinHandle;

use crate::PROVIDER;
use crate::body::Body;
use crate::request::Reader;
use crate::responder::{Incoming, Responder};
use crate::wire::{self, Form};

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

/// An answer that has yet to be sent.
pub(crate) struct Decided {
    pub(crate) form: Form,
    pub(crate) answer: Answer,
    /// Closes when nothing holds the answer open any more.
    held: Option<mpsc::Receiver<Infallible>>,
}

impl Decided {
    fn new(api: Api, answer: Answer) -> Self {
        Self { form: Form { api, ..Form::default() }, answer, held: None }
    }

    /// Whether it is no more than a whole stream, sent at once.
    pub(crate) fn is_plain(&self) -> bool {
        let Answer { fault, hold_open, delay, headers, .. } = &self.answer;
        fault.is_none()
            && !hold_open
            && delay.is_zero()
            && headers.is_empty()
            && self.held.is_none()
    }
}

/// What a server's connections share.
pub(crate) struct Exchange {
    pub(crate) token: String,
    pub(crate) summaries: AtomicUsize,
    settings: Settings,
    responder: Arc<dyn Responder>,
    reader: Mutex<Reader>,
    kept: Mutex<HashMap<String, Decided>>,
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
            token: settings.token.clone().unwrap_or_else(random_token),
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
        let api = wire::route(head.uri.path()).unwrap_or_default().1;
        if !self.has_token(&head.headers) {
            return Ok(error(api, StatusCode::UNAUTHORIZED, "Incorrect API key provided."));
        }
        let Some(body) = read(body).await? else {
            let message = format!("a request to the model is larger than {MAX_BODY_MIB} MiB");
            return Ok(self.send(
                Decided::new(api, self.refuse(FailureKind::Limit.because(message))),
                flushed,
            ));
        };
        let ticket = head.headers.get(TICKET).and_then(|ticket| ticket.to_str().ok());
        let decided = match ticket.and_then(|ticket| self.kept.lock().remove(ticket)) {
            Some(decided) => decided,
            None => self.decide(head.method.as_str(), head.uri.path(), head.headers, body).await?,
        };
        if !decided.answer.delay.is_zero() {
            tokio::time::sleep(decided.answer.delay).await;
        }
        Ok(self.send(decided, flushed))
    }

    /// The answer to a request that has the token.
    pub(crate) async fn decide(
        &self,
        method: &str,
        path: &str,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Decided, Gone> {
        let route = wire::route(path).filter(|_| method == "POST");
        let (provider, api) = route.unwrap_or_default();
        let read = match route {
            Some(_) => self.reader.lock().read(api, &body),
            None => Err(format!("there is no `{method} {path}`")),
        };
        drop(body);
        let (mut request, form) = match read {
            Ok(read) => read,
            Err(why) => {
                let failure = FailureKind::Protocol
                    .because(format!("a provider would refuse the request: {why}"));
                return Ok(Decided::new(api, self.refuse(failure)));
            }
        };
        request.model = format!("{}/{}", provider.unwrap_or(PROVIDER), form.model);
        let theirs = headers.iter().filter(|(name, _)| !name.as_str().starts_with("x-pi-harness-"));
        request.headers = theirs
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
            })
            .collect();
        let (holds, held) = mpsc::channel(1);
        let answer =
            self.answer(Incoming { request, api, headers, holds: holds.downgrade() }).await?;
        drop(holds);
        Ok(Decided { form, answer, held: Some(held).filter(|held| !held.is_closed()) })
    }

    /// Keeps an answer for the request that brings the returned [`TICKET`].
    pub(crate) fn keep(&self, decided: Decided) -> String {
        let ticket = uuid::Uuid::new_v4().to_string();
        self.kept.lock().insert(ticket.clone(), decided);
        ticket
    }

    /// The events up to the end of the answer's words, and the rest.
    pub(crate) fn events(&self, Decided { form, answer, held }: &Decided) -> (String, String) {
        let chunk_chars = if answer.hold_open || held.is_some() {
            Some(usize::MAX)
        } else {
            self.settings.chunk_chars
        };
        wire::events(self.streams.fetch_add(1, Ordering::Relaxed), form, answer, chunk_chars)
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

    fn send(&self, decided: Decided, flushed: Arc<Notify>) -> Response<Body> {
        let api = decided.form.api;
        self.try_to_send(decided, flushed.clone()).unwrap_or_else(|message| {
            self.send(
                Decided::new(api, self.refuse(FailureKind::Invalid.because(message))),
                flushed,
            )
        })
    }

    fn try_to_send(
        &self,
        decided: Decided,
        flushed: Arc<Notify>,
    ) -> Result<Response<Body>, String> {
        let (words, rest) = self.events(&decided);
        let Decided { form: Form { api, .. }, answer, held } = decided;
        let stream = |body| response(StatusCode::OK, "text/event-stream", body);
        let mut response = match (&answer.fault, held) {
            (Some(Fault::Status { status, message }), _) => match StatusCode::from_u16(*status) {
                Ok(code) if (400..600).contains(status) => error(api, code, message),
                _ => return Err(format!("a fault's status must be 400 to 599, not {status}")),
            },
            (Some(Fault::Overflow), _) => json(StatusCode::BAD_REQUEST, wire::overflow(api)),
            (None | Some(Fault::Stall), _) if answer.hold_open => stream(Body::endless(words)),
            (None, Some(mut held)) => stream(Body::continued(words, async move {
                held.recv().await;
                rest
            })),
            (None, None) => stream(Body::whole(words + &rest)),
            (Some(Fault::Stall), _) => {
                stream(Body::broken(words, self.settings.stall_for, flushed))
            }
            (Some(Fault::Cut), _) => stream(Body::broken(words, Duration::ZERO, flushed)),
            (Some(fault), _) => {
                return Err(format!("the model server cannot send the fault {fault:?}"));
            }
        };
        for (name, value) in &answer.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = header
                .ok_or_else(|| format!("HTTP cannot carry the header {name:?}: {value:?}"))?;
            response.headers_mut().insert(name, value);
        }
        Ok(response)
    }

    fn refuse(&self, failure: Failure) -> Answer {
        refuse(&*self.responder, failure)
    }
}

pub(crate) fn random_token() -> String {
    format!("harness-{}", uuid::Uuid::new_v4().simple())
}

fn refuse(responder: &dyn Responder, failure: Failure) -> Answer {
    responder.refused(failure);
    Answer::fault(Fault::status(400, REFUSAL))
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
