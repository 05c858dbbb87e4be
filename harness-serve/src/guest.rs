//! Drives a Pi that is in the client's process. Its bridge shares the client's connection.

use std::sync::Arc;

use harness_core::Mode;
use harness_driver::Builder;
use harness_driver::internal::{
    BuilderInternals, DriveError, Driver, FarEnd, Link, Memory, async_trait, builder, commands,
};
use harness_process::Output;
use serde_json::json;
use tokio::sync::mpsc::UnboundedSender;

use crate::client::Client;
use crate::protocol::ToClient;

/// A builder for such a Pi, and where the lines of its bridge go.
pub(crate) fn guest(
    client: Arc<Client>,
    session: u64,
    strict: bool,
) -> (Builder, UnboundedSender<Output>) {
    let (transport, FarEnd { mut lines, output }) = Memory::pair();
    tokio::spawn(async move {
        while let Some(line) = lines.recv().await {
            client.send(&ToClient::Bridge { session, line });
        }
    });
    let builder: Builder = builder(Mode::Session, |_| Guest(Some(transport)));
    // A test may put a model of its own in the script's place, whose errors are its own business.
    (builder.guest(strict).allow_provider_errors(json!({})), output)
}

struct Guest(Option<Memory>);

#[async_trait]
impl Driver for Guest {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        let transport = self
            .0
            .take()
            .ok_or_else(|| DriveError::refused("restart", "it is in the test's own process"))?;
        link.attach(Arc::new(transport), ());
        link.open(&[]).await
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        link.call(commands::Close {}).await?;
        link.detach().await;
        Ok(())
    }
}
