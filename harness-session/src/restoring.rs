//! A host that undoes its last session while the tests go on.

use std::sync::Arc;
use std::time::Duration;

use harness_driver::internal::{CommandResult, FromBridge, ToBridge, Transport, commands};
use harness_process::internal::jsonl::{self, Framer};
use harness_process::{Output, Process};
use tokio::sync::OnceCell;

use crate::retirements;

/// Undoing takes milliseconds, unless it runs into an extension's endless loop.
const LIMIT: Duration = Duration::from_secs(5);

/// No task reads its reply, since a host outlives the runtime of the test that last used it.
pub(crate) struct Restoring {
    process: Arc<Process>,
    is_clean: OnceCell<bool>,
}

impl Restoring {
    pub(crate) fn begin(process: Arc<Process>) -> Self {
        let command = Box::new(commands::Restore {}.into());
        process.send(jsonl::line(&ToBridge::Command { id: 0, command }));
        Self { process, is_clean: OnceCell::new() }
    }

    pub(crate) fn process(&self) -> &Arc<Process> {
        &self.process
    }

    /// Waits for the host's answer. One that could not undo everything is retired.
    pub(crate) async fn is_clean(&self) -> bool {
        let judge = || async {
            let answer = tokio::time::timeout(LIMIT, self.obstacle()).await;
            let reason = answer.unwrap_or_else(|_| Some("it was still busy".to_owned()));
            retirements::count(reason.as_deref());
            reason.inspect(|_| self.process.kill()).is_none()
        };
        *self.is_clean.get_or_init(judge).await
    }

    async fn obstacle(&self) -> Option<String> {
        let mut framer = Framer::default();
        while let Some(Output::Bridge(bytes)) = self.process.next().await {
            let Ok(lines) = framer.push(&bytes) else { break };
            let [line] = lines.as_slice() else { if lines.is_empty() { continue } else { break } };
            return match jsonl::parse(line) {
                Ok(FromBridge::Reply { result: CommandResult::Done(reason), .. })
                    if framer.partial().is_empty() =>
                {
                    reason.as_str().map(str::to_owned)
                }
                Ok(FromBridge::Reply { result: CommandResult::Fault(error), .. }) => {
                    Some(format!("undoing its changes failed: {error}"))
                }
                _ => break,
            };
        }
        Some("its work went on after the shutdown".to_owned())
    }
}
