//! Opens and closes a session in a host.

use std::sync::{Arc, Weak};

use harness_driver::internal::{DriveError, Driver, Link, Plan, async_trait, commands};
use harness_process::Process;

use crate::{pool, retirements};

pub(crate) struct SessionDriver {
    plan: Arc<Plan>,
    host: Option<Arc<Process>>,
    /// The host that was given back last. Some verdicts come only after that.
    last_host: Weak<Process>,
    has_failed: bool,
}

impl SessionDriver {
    pub(crate) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, host: None, last_host: Weak::new(), has_failed: false }
    }
}

#[async_trait]
impl Driver for SessionDriver {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        link.attach(self.host.insert(pool::take(&self.plan).await?).clone(), ());
        link.open(&[]).await
    }

    fn retire(&mut self, reason: &str) {
        if !std::mem::replace(&mut self.has_failed, true) {
            retirements::note(reason);
        }
        self.last_host.upgrade().inspect(pool::discard_if_idle);
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        let changed = link.call(commands::Close {}).await?;
        let retirement = link.retirement().or(changed);
        link.detach().await;
        if self.has_failed {
            self.host.take().inspect(|host| host.kill());
        } else if let Some(host) = self.host.take() {
            self.last_host = Arc::downgrade(&host);
            let children =
                (!host.descendants().is_empty()).then_some("a child process was left running");
            pool::give_back(&self.plan, host, retirement.as_deref().or(children));
        }
        Ok(())
    }
}
