//! A client that shows how a response ended, which a real one would hide.

use harness_model::{Api, ModelServer};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub(crate) struct Client {
    socket: TcpStream,
    received: Vec<u8>,
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
    /// Whether the connection closed before the body had ended.
    pub(crate) broken: bool,
}

pub(crate) async fn post(server: &ModelServer, api: Api, body: &Value) -> Response {
    Client::post(server, api, body.to_string().as_bytes()).await.finish().await
}

impl Client {
    /// Sends `head`, which lacks only the final blank line, and `body`.
    pub(crate) async fn raw(server: &ModelServer, head: &str, body: &[u8]) -> Self {
        let url = server.base_url(Api::AnthropicMessages);
        let mut socket = TcpStream::connect(url.strip_prefix("http://").unwrap()).await.unwrap();
        socket.write_all(&[head.as_bytes(), b"\r\n\r\n", body].concat()).await.unwrap();
        Self { socket, received: Vec::new() }
    }

    pub(crate) async fn post(server: &ModelServer, api: Api, body: &[u8]) -> Self {
        let (path, key) = match api {
            Api::AnthropicMessages => ("messages?beta=true", "X-Api-Key:"),
            Api::OpenAiResponses => ("responses", "Authorization: Bearer"),
            _ => ("chat/completions", "Authorization: Bearer"),
        };
        let (token, length) = (server.token(), body.len());
        let head = format!("POST /v1/{path} HTTP/1.1\r\n{key} {token}\r\nContent-Length: {length}");
        Self::raw(server, &head, body).await
    }

    pub(crate) async fn read_until(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.received).contains(text) {
            assert_ne!(self.socket.read_buf(&mut self.received).await.unwrap(), 0, "no {text}");
        }
    }

    /// Looks to the server like a client that has gone, but can still read.
    pub(crate) async fn leave(&mut self) {
        self.socket.shutdown().await.unwrap();
    }

    /// Whether the server has closed the connection by now.
    pub(crate) fn is_closed(&self) -> bool {
        self.socket.try_read(&mut [0]).is_ok_and(|length| length == 0)
    }

    pub(crate) async fn finish(mut self) -> Response {
        self.socket.read_to_end(&mut self.received).await.unwrap();
        let all = String::from_utf8(self.received).unwrap();
        let (head, mut rest) = all.split_once("\r\n\r\n").unwrap();
        let (mut body, mut broken) = (rest.to_owned(), head.contains("chunked"));
        if broken {
            body.clear();
            while let Some((size, tail)) = rest.split_once("\r\n") {
                let size = usize::from_str_radix(size, 16).unwrap();
                body += &tail[..size];
                (rest, broken) = (&tail[size + 2..], size > 0);
            }
        }
        Response { status: head[9..12].parse().unwrap(), head: head.to_owned(), body, broken }
    }
}

impl Response {
    pub(crate) fn json(&self) -> Value {
        self.body.parse().unwrap()
    }

    pub(crate) fn events(&self) -> Vec<Value> {
        let data = self.body.lines().filter_map(|line| line.strip_prefix("data: "));
        data.filter(|data| *data != "[DONE]").map(|data| data.parse().unwrap()).collect()
    }

    /// What the events of this `type`, or of any if it is empty, have at `pointer`.
    pub(crate) fn values(&self, kind: &str, pointer: &str) -> Vec<Value> {
        let events =
            self.events().into_iter().filter(|event| kind.is_empty() || event["type"] == kind);
        events
            .filter_map(|event| event.pointer(pointer).cloned())
            .filter(|value| !value.is_null())
            .collect()
    }

    /// The deltas of the answer's text.
    pub(crate) fn text(&self, api: Api) -> Vec<Value> {
        match api {
            Api::AnthropicMessages => self.values("content_block_delta", "/delta/text"),
            Api::OpenAiResponses => self.values("response.output_text.delta", "/delta"),
            _ => self.values("", "/choices/0/delta/content"),
        }
    }
}
