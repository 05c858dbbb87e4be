//! The listening socket and its settings.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use harness_core::Api;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::body::Socket;
use crate::exchange::{Exchange, Settings, random_token};
use crate::responder::Responder;
use crate::{MODEL, PROVIDER};

/// Sets up a [`ModelServer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelServerBuilder(Settings);

impl ModelServerBuilder {
    /// The answer to Pi's own summary requests, which never reach the responder.
    pub fn summary(mut self, text: impl Into<String>) -> Self {
        self.0.summary = text.into();
        self
    }

    /// How long a stalled stream stays silent before it breaks. The default is 500 ms.
    pub fn stall_for(mut self, time: Duration) -> Self {
        self.0.stall_for = time;
        self
    }

    /// The characters in each delta, at least one. By default a string takes up to four deltas.
    pub fn chunk_chars(mut self, chars: usize) -> Self {
        self.0.chunk_chars = Some(chars.max(1));
        self
    }

    /// Sets the API key, to stand in for a provider whose key a client already has.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.0.token = Some(token.into());
        self
    }

    /// Listens on a free loopback port, on the current tokio runtime.
    pub async fn start(self, responder: Arc<dyn Responder>) -> io::Result<ModelServer> {
        Ok(Port::open().await?.serve(self, responder))
    }
}

/// A server's address and key, which a client's settings may need before the server's own are known.
pub struct Port {
    listener: TcpListener,
    /// The loopback address.
    pub address: SocketAddr,
    /// The API key, unless the builder sets another.
    pub token: String,
}

impl Port {
    /// Takes a free port.
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { address: listener.local_addr()?, listener, token: random_token() })
    }

    /// The base URL for a client of `api`. Requests through it are known to be for `provider`.
    pub fn base_url(&self, provider: &str, api: Api) -> String {
        base_url(self.address, provider, api)
    }

    /// Begins to answer.
    pub fn serve(
        self,
        ModelServerBuilder(mut settings): ModelServerBuilder,
        responder: Arc<dyn Responder>,
    ) -> ModelServer {
        settings.token.get_or_insert(self.token);
        let (running, stopped) = watch::channel(());
        let exchange = Arc::new(Exchange::new(settings, responder, stopped));
        exchange.spawn(accept(self.listener, Arc::clone(&exchange)));
        ModelServer { address: self.address, exchange, _running: running }
    }
}

fn base_url(address: SocketAddr, provider: &str, api: Api) -> String {
    let named = if provider == PROVIDER { String::new() } else { format!("/as/{provider}") };
    // Anthropic's clients add the version themselves.
    let version = if api == Api::AnthropicMessages { "" } else { "/v1" };
    format!("http://{address}{named}{version}")
}

/// A model that answers as a [`Responder`] says. Dropping it stops it and its connections.
pub struct ModelServer {
    pub(crate) address: SocketAddr,
    pub(crate) exchange: Arc<Exchange>,
    _running: watch::Sender<()>,
}

impl ModelServer {
    /// A builder with the default settings.
    pub fn builder() -> ModelServerBuilder {
        ModelServerBuilder(Settings {
            summary: "Summary of the conversation so far.".to_owned(),
            stall_for: Duration::from_millis(500),
            chunk_chars: None,
            token: None,
        })
    }

    /// The API key. It is random unless it was set, and a request without it gets 401.
    pub fn token(&self) -> &str {
        &self.exchange.token
    }

    /// The base URL to give to a client of `api`.
    pub fn base_url(&self, api: Api) -> String {
        base_url(self.address, PROVIDER, api)
    }

    /// A whole `models.json` that gives Pi this server as [`PROVIDER`]/[`MODEL`].
    pub fn models_json(&self, api: Api, context_window: Option<u64>) -> Value {
        let mut model = json!({ "id": MODEL, "reasoning": true, "input": ["text", "image"] });
        if let Some(tokens) = context_window {
            model["contextWindow"] = tokens.into();
        }
        let (url, key) = (self.base_url(api), self.token());
        json!({ "providers": { PROVIDER: {
            "baseUrl": url, "api": api, "apiKey": key, "models": [model],
        } } })
    }

    /// How many summary requests have been answered.
    pub fn summaries(&self) -> usize {
        self.exchange.summaries.load(Ordering::SeqCst)
    }
}

impl std::fmt::Debug for ModelServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelServer").field("address", &self.address).finish_non_exhaustive()
    }
}

async fn accept(listener: TcpListener, exchange: Arc<Exchange>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(exchange.spawn(serve(stream, Arc::clone(&exchange)))),
            // Out of file descriptors, most likely: some will come free.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn serve(stream: TcpStream, exchange: Arc<Exchange>) {
    let (socket, flushed) = Socket::new(stream);
    let service = service_fn(|request| exchange.handle(request, Arc::clone(&flushed)));
    // Keep-alive slows some Pi versions' retries. An error here is a scripted break or a client
    // that left.
    let _ = http1::Builder::new().keep_alive(false).serve_connection(socket, service).await;
}
