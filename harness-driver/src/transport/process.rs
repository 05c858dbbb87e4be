//! The pipes of a process that we started.

use async_trait::async_trait;
use harness_process::{Descendant, Output, Process};

use super::Transport;

#[async_trait]
impl Transport for Process {
    fn send(&self, line: String) {
        self.bridge().inspect(|bridge| bridge.send(line));
    }

    async fn next(&self) -> Option<Output> {
        Self::next(self).await
    }

    fn close(&self) {
        self.kill();
    }

    fn loss(&self) -> &'static str {
        "Pi's supervisor was killed"
    }

    fn descendants(&self) -> Vec<Descendant> {
        Self::descendants(self)
    }
}
