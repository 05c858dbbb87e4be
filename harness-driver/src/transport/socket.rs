//! A socket to a Pi that someone else started.

use async_trait::async_trait;
use harness_process::Output;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::Transport;

const CHUNK_BYTES: usize = 64 << 10;

/// One run's connection. A process with several runs has a socket for each.
pub struct Socket {
    lines: Mutex<Option<UnboundedSender<String>>>,
    reader: tokio::sync::Mutex<Box<dyn AsyncRead + Send + Unpin>>,
}

impl Socket {
    /// Takes a connected stream. This needs a tokio runtime.
    pub fn new(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (reader, mut writer) = tokio::io::split(stream);
        let (lines, mut queue) = unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(line) = queue.recv().await {
                writer.write_all(line.as_bytes()).await?;
            }
            writer.shutdown().await
        });
        Self { lines: Mutex::new(Some(lines)), reader: tokio::sync::Mutex::new(Box::new(reader)) }
    }
}

#[async_trait]
impl Transport for Socket {
    fn send(&self, line: String) {
        if let Some(lines) = &*self.lines.lock() {
            let _ = lines.send(line);
        }
    }

    async fn next(&self) -> Option<Output> {
        let mut bytes = Vec::with_capacity(CHUNK_BYTES);
        let read = self.reader.lock().await.read_buf(&mut bytes).await.ok()?;
        (read > 0).then_some(Output::Bridge(bytes))
    }

    fn close(&self) {
        self.lines.lock().take();
    }
}
