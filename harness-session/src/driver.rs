//! Opens and closes a session in a host.

use std::sync::Arc;

use harness_driver::internal::{DriveError, Driver, Link, Plan, async_trait, commands};
use harness_process::Process;

use crate::pool;

pub(crate) struct SessionDriver {
    plan: Arc<Plan>,
    host: Option<Arc<Process>>,
}

impl SessionDriver {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, host: None }
    }
}

#[async_trait]
impl Driver for SessionDriver {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        link.attach(self.host.insert(pool::take(&self.plan).await?).clone(), ());
        link.open(&[]).await
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        let changed = link.call(commands::Close {}).await?;
        let retirement = link.retirement().or(changed);
        link.detach().await;
        if let Some(host) = self.host.take() {
            let children =
                (!host.descendants().is_empty()).then_some("a child process was left running");
            pool::give_back(&self.plan, host, retirement.as_deref().or(children));
        }
        Ok(())
    }
}
