//! Lowers the replies of the fake `pi` and of stand-ins.

use std::time::Duration;

use harness_core::pattern::Shape;
use harness_document::{Node, Problem};

use super::lowering::{Lowering, name};
use crate::format::{CommandReplyKeys, PiReplyKeys};
use crate::script::{CommandReply, Named, PatternTemplate, PiOutput, PiReply, ProgramReply};

impl Lowering {
    pub(super) fn fake_pi(&self, replies: &Node) -> Result<Named<PiReply>, Problem> {
        let items = replies.items().iter().map(|reply| self.pi_reply(&reply.read()?));
        let items = items.collect::<Result<_, _>>()?;
        Ok(Named { name: "pi".to_owned(), span: replies.span(), items })
    }

    fn pi_reply(&self, keys: &PiReplyKeys) -> Result<PiReply, Problem> {
        if let Some(delay) = keys.delay.as_ref().filter(|_| keys.delay_ms.is_some()) {
            return Err(delay
                .node
                .problem("`delay` is another name for `delayMs`: give one of them"));
        }
        let output = match (&keys.jsonl, &keys.output) {
            (Some(events), _) => {
                PiOutput::Events(events.iter().map(|event| self.value(event)).collect())
            }
            (None, Some(text)) => PiOutput::Text(self.text(text)),
            (None, None) => PiOutput::Echo,
        };
        let delay = keys.delay_ms.or(keys.delay.as_deref().copied());
        let program = ProgramReply {
            pattern: self.spawn_pattern(&keys.pattern)?,
            stderr: self.optional_text(&keys.stderr),
            exit_code: keys.exit_code,
            delay: Duration::from_millis(delay.unwrap_or_default()),
        };
        Ok(PiReply { output, files: self.written_files(&keys.write_files)?, program })
    }

    pub(super) fn stand_in(
        &self,
        (key, replies): &(Node, Node),
    ) -> Result<Named<CommandReply>, Problem> {
        let command = name(key);
        if matches!(command, "pi" | "pi.cmd" | "pi.exe") {
            return Err(key.problem("mock `pi` with `mockPi`"));
        } else if command.contains(['/', '\\', '\0']) || command.trim_matches('.').is_empty() {
            return Err(
                key.problem("a stand-in is found on PATH, so this must be a bare command name")
            );
        }
        let items = replies.items().iter().map(|reply| self.command_reply(&reply.read()?));
        let items = items.collect::<Result<_, _>>()?;
        Ok(Named { name: command.to_owned(), span: key.span(), items })
    }

    fn command_reply(&self, keys: &CommandReplyKeys) -> Result<CommandReply, Problem> {
        let program = ProgramReply {
            pattern: self.spawn_pattern(&keys.pattern)?,
            stderr: self.optional_text(&keys.stderr),
            exit_code: keys.exit_code,
            delay: Duration::from_millis(keys.delay_ms.unwrap_or_default()),
        };
        Ok(CommandReply { stdout: self.optional_text(&keys.stdout), program })
    }

    fn spawn_pattern(&self, node: &Option<Node>) -> Result<Option<PatternTemplate>, Problem> {
        node.as_ref().map(|node| self.any_pattern(node, Shape::SPAWN)).transpose()
    }
}
