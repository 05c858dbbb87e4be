//! `pi --mode rpc`, as a client drives it.

use std::sync::Arc;

use harness_core::Failure;
use harness_core::playbook::Action;
use harness_driver::internal::{DriveError, Driver, Link, Plan, StdoutHandler, async_trait};
use harness_process::Input;

use crate::command::Command;
use crate::wire::{Records, Wire, dialog_of};

pub(super) struct RpcDriver {
    plan: Arc<Plan>,
    wire: Option<Arc<Wire>>,
    stdin: Option<Input>,
}

impl RpcDriver {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, wire: None, stdin: None }
    }
}

struct Stream {
    link: Link,
    records: Records,
    wire: Arc<Wire>,
}

impl StdoutHandler for Stream {
    fn push(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let unclaimed =
            self.records.push(bytes)?.into_iter().filter_map(|record| self.wire.route(record));
        for (id, dialog) in unclaimed.filter_map(|record| dialog_of(&record)) {
            let wire = self.wire.clone();
            self.link
                .answer_dialog(dialog.clone(), move |answer| wire.answer(&id, &dialog, &answer));
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.wire.close();
        self.records.finish()
    }
}

#[async_trait]
impl Driver for RpcDriver {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        let process = Arc::new(self.plan.cli().spawn()?);
        self.stdin = Some(process.stdin().clone());
        let wire = self.wire.insert(Arc::new(Wire::new(process.stdin().clone())));
        link.attach(
            process,
            Stream { link: link.clone(), records: Records::default(), wire: wire.clone() },
        );
        link.open(&["--mode", "rpc"]).await
    }

    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), DriveError> {
        let command = match action {
            Action::Prompt(text) => Command::prompt(text),
            Action::NewSession => Command::NewSession { parent_session: None },
            Action::Fork => Command::Fork { entry_id: link.last_prompt().await? },
            Action::Compact => Command::Compact { custom_instructions: None },
            // The protocol has no command to reload or to emit.
            _ => return link.perform(action).await,
        };
        let Some(wire) = &self.wire else { return link.perform(action).await };
        match wire.send(&command).await {
            Some(response) if response.success => Ok(()),
            Some(response) => {
                Err(DriveError::refused(response.command, response.error.unwrap_or_default()))
            }
            // Pi has gone, and its exit is judged by itself.
            None => link
                .exited()
                .await
                .map(drop)
                .ok_or_else(|| DriveError::refused(command.name(), "it was killed")),
        }
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        link.expect_exit();
        self.stdin.as_ref().ok_or(DriveError::Gone)?.close();
        link.exited().await;
        Ok(())
    }
}
