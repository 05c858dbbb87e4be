//! `pi --mode rpc`, as a client drives it.

use std::sync::Arc;

use harness_core::playbook::Action;
use harness_core::{Failure, Mode};
use harness_driver::{Driver, Link, StdoutHandler, async_trait};

use crate::command::Command;
use crate::wire::{Records, Wire, dialog_of};

#[derive(Default)]
pub(super) struct RpcDriver {
    wire: Option<Arc<Wire>>,
}

struct Stream {
    records: Records,
    wire: Arc<Wire>,
}

impl StdoutHandler for Stream {
    fn push(&mut self, link: &Link, bytes: &[u8]) -> Result<(), Failure> {
        let unclaimed =
            self.records.push(bytes)?.into_iter().filter_map(|record| self.wire.route(record));
        for (id, dialog) in unclaimed.filter_map(|record| dialog_of(&record)) {
            self.wire.answer(&id, &dialog, &link.answer_dialog(&dialog));
        }
        Ok(())
    }

    fn finish(&mut self, _link: &Link) -> Result<(), Failure> {
        self.wire.close();
        self.records.finish()
    }
}

#[async_trait]
impl Driver for RpcDriver {
    fn mode(&self) -> Mode {
        Mode::Rpc
    }

    async fn start(&mut self, link: &Link) -> Result<(), Failure> {
        let process = Arc::new(link.plan().cli().spawn()?);
        let wire = self.wire.insert(Arc::new(Wire::new(process.stdin().clone())));
        link.attach(process, Stream { records: Records::default(), wire: wire.clone() });
        link.open(&["--mode", "rpc"]).await
    }

    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), Failure> {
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
                Err(link.refusal(&response.command, &response.error.unwrap_or_default()))
            }
            // Pi has gone, and its exit is judged by itself.
            None => link
                .exited()
                .await
                .map(drop)
                .ok_or_else(|| link.refusal(&command.name(), "it was killed")),
        }
    }

    async fn stop(&mut self, link: &Link) -> Result<(), Failure> {
        link.expect_exit();
        link.process()?.stdin().close();
        link.exited().await;
        Ok(())
    }
}
