//! The part of a run that differs between modes.

use async_trait::async_trait;
use harness_core::playbook::Action;

use crate::link::{DriveError, Link};

/// Starts, prods and stops Pi in one mode. The caller applies the timeout.
#[async_trait]
pub trait Driver: Send + Sync {
    /// Starts Pi, and returns when it is ready. After [`stop`](Self::stop) it resumes the conversation.
    async fn start(&mut self, link: &Link) -> Result<(), DriveError>;

    /// Does what the user would. Waits and restarts never get here.
    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), DriveError> {
        link.perform(action).await
    }

    /// Brings the record up to date with whatever the bridge does not report.
    async fn observe(&mut self, _link: &Link) -> Result<(), DriveError> {
        Ok(())
    }

    /// Does the same without Pi's help, when Pi has run out of time or is about to be killed.
    fn observe_unaided(&self, _link: &Link) {}

    /// Keeps the process from serving another test, also if Pi has just been shut down.
    fn retire(&mut self, _reason: &str) {}

    /// Shuts Pi down as the user would, so that `session_shutdown` fires.
    async fn stop(&mut self, link: &Link) -> Result<(), DriveError>;
}
