//! A connection within this process.

use async_trait::async_trait;
use harness_process::Output;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Transport;

/// The engine's end of a pair of queues.
pub struct Memory {
    lines: Mutex<Option<UnboundedSender<String>>>,
    output: tokio::sync::Mutex<UnboundedReceiver<Output>>,
}

/// The end where a bridge would be. Dropping `output` is losing the connection.
pub struct FarEnd {
    /// What the engine sends.
    pub lines: UnboundedReceiver<String>,
    /// What the engine receives.
    pub output: UnboundedSender<Output>,
}

impl Memory {
    /// Both ends.
    pub fn pair() -> (Self, FarEnd) {
        let ((sender, lines), (output, receiver)) = (unbounded_channel(), unbounded_channel());
        (
            Self { lines: Mutex::new(Some(sender)), output: receiver.into() },
            FarEnd { lines, output },
        )
    }
}

#[async_trait]
impl Transport for Memory {
    fn send(&self, line: String) {
        if let Some(lines) = &*self.lines.lock() {
            let _ = lines.send(line);
        }
    }

    async fn next(&self) -> Option<Output> {
        self.output.lock().await.recv().await
    }

    fn close(&self) {
        self.lines.lock().take();
    }
}
