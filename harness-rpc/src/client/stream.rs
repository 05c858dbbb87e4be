//! Waits for events.

use std::sync::Arc;

use harness_core::Error;

use super::connection::Connection;
use super::events::{DialogRequest, RpcEvent};

/// A position in a client's events. Its waits are cancel-safe.
#[derive(Debug)]
pub struct EventStream {
    connection: Arc<Connection>,
    next: usize,
}

impl EventStream {
    pub(super) fn new(connection: &Arc<Connection>, next: usize) -> Self {
        Self { connection: Arc::clone(connection), next }
    }

    /// The next event, however long it takes; `None` once Pi has exited.
    pub async fn next(&mut self) -> Result<Option<RpcEvent>, Error> {
        match self.receive().await {
            None if self.connection.exit().await.is_none() => {
                Err(self.connection.explain("the next event"))
            }
            event => Ok(event),
        }
    }

    /// Skips to the next event that is `wanted`. A timeout or an exit names it as `what`.
    pub async fn wait_for(
        &mut self,
        what: &str,
        mut wanted: impl FnMut(&RpcEvent) -> bool,
    ) -> Result<RpcEvent, Error> {
        self.find(what, |event| wanted(&event).then_some(event)).await
    }

    /// Skips to the next dialog.
    pub async fn next_dialog(&mut self) -> Result<DialogRequest, Error> {
        self.find("a dialog", |event| event.dialog()).await
    }

    async fn find<T>(
        &mut self,
        what: &str,
        mut pick: impl FnMut(RpcEvent) -> Option<T>,
    ) -> Result<T, Error> {
        let connection = Arc::clone(&self.connection);
        let search = async {
            loop {
                if let Some(found) = pick(self.receive().await?) {
                    return Some(found);
                }
            }
        };
        connection.wait(|| what.to_owned(), search).await
    }

    pub(super) async fn receive(&mut self) -> Option<RpcEvent> {
        let event = self.connection.until(|log| log.events.get(self.next).cloned()).await?;
        self.next += 1;
        Some(event)
    }
}
