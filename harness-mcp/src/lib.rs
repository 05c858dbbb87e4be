//! A real MCP server on a loopback port, whose tools a test answers.
//!
//! Tests use it through a builder's `mock_mcp`.

mod handler;
mod tool;

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::handler::Handler;
pub use crate::handler::{Answerer, Refusal, Watcher};
pub use crate::tool::{Declaration, Listing};

/// A server's address, which a client's settings may need before the server can answer.
pub struct Port {
    listener: TcpListener,
    /// The port's number.
    pub number: u16,
}

/// A server that is answering. Dropping it stops it and its connections.
pub struct Server {
    _accepting: JoinSet<()>,
}

impl Port {
    /// Takes a free port.
    pub async fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { number: listener.local_addr()?.port(), listener })
    }

    /// The URL for a client of streamable HTTP.
    pub fn url(&self) -> String {
        format!("http://{}:{}/mcp", Ipv4Addr::LOCALHOST, self.number)
    }

    /// Begins to answer, on the current tokio runtime.
    pub fn serve(self, name: String, tools: Vec<Listing>, answer: Answerer) -> Server {
        let tools: Vec<_> = tools.into_iter().map(Declaration::from).collect();
        self.serve_declared(name, &tools, answer, Arc::new(|_| Box::pin(async {})))
    }

    /// Does the same for tools that declare more. Each call of one that fails [`Declaration::validate`] is an error.
    pub fn serve_declared(
        self,
        name: String,
        tools: &[Declaration],
        answer: Answerer,
        watcher: Watcher,
    ) -> Server {
        let handler = Arc::new(Handler::new(name, tools, answer, watcher));
        // With no sessions and no open streams, a client has nothing to leave behind.
        let mut config = StreamableHttpServerConfig::default();
        (config.legacy_session_mode, config.json_response) = (false, true);
        let service = StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::new(NeverSessionManager::default()),
            config,
        );
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = self.listener.accept().await {
                let service = service.clone();
                connections.spawn(async move {
                    let respond = service_fn(|request| async {
                        Ok::<_, Infallible>(service.handle(request).await)
                    });
                    http1::Builder::new()
                        .keep_alive(false)
                        .serve_connection(TokioIo::new(stream), respond)
                        .await
                });
            }
        });
        Server { _accepting: accepting }
    }
}
