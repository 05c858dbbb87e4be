//! Opens and closes a session in a host.

use harness_core::{Failure, Mode};
use harness_driver::{Driver, Link, async_trait};
use serde_json::json;

use crate::pool;

pub(crate) struct SessionDriver;

#[async_trait]
impl Driver for SessionDriver {
    fn mode(&self) -> Mode {
        Mode::Session
    }

    async fn start(&mut self, link: &Link) -> Result<(), Failure> {
        link.attach(pool::take(link.plan())?, ());
        link.open(&[]).await
    }

    async fn stop(&mut self, link: &Link) -> Result<(), Failure> {
        let retirement = link.call("close", json!({})).await?;
        let leaves_children = !link.process()?.descendants().is_empty();
        if let Some(host) = link.detach().await {
            pool::give_back(
                link.plan(),
                host,
                retirement
                    .as_str()
                    .or(leaves_children.then_some("a child process was left running")),
            );
        }
        Ok(())
    }
}
