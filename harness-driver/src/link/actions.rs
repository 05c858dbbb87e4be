//! Turns what the user does into the bridge's commands.

use harness_core::FailureKind;
use harness_core::playbook::{Action, MessagePattern};
use serde_json::Value;

use super::connection::Connection;
use super::error::DriveError;
use crate::engine::message_of_entry;
use crate::images::attachment;
use crate::plug_in;
use crate::plug_ins::clock::{Advance, Awaited, Clock};
use crate::protocol::commands;

pub(super) async fn perform(pi: &Connection, action: &Action) -> Result<(), DriveError> {
    match action {
        Action::Prompt(text) => {
            pi.call(commands::Prompt { text: text.clone(), images: Vec::new() }).await
        }
        Action::PromptWithImages { text, images } => {
            let images = images.iter().map(|image| attachment(image)).collect::<Result<_, _>>()?;
            pi.call(commands::Prompt { text: text.clone(), images }).await
        }
        Action::NewSession => pi.call(commands::NewSession {}).await,
        Action::Reload => pi.call(commands::Reload {}).await,
        Action::Fork => pi.call(commands::Fork { entry_id: last_prompt(pi).await? }).await,
        Action::ForkAt(pattern) => {
            let mut prompts = pi.call(commands::Branch {}).await?;
            prompts.retain(|entry| entry["message"]["role"] == "user");
            pi.call(commands::Fork { entry_id: last_match(prompts, pattern, "prompt")? }).await
        }
        Action::Tree { to, summarize } => {
            let entry_id = last_match(pi.call(commands::Entries {}).await?, to, "message")?;
            pi.call(commands::Tree { entry_id, summarize: *summarize }).await
        }
        Action::Compact => pi.call(commands::Compact {}).await,
        Action::Emit { channel, data } => {
            pi.call(commands::Emit { channel: channel.clone(), data: data.clone() }).await
        }
        Action::Bash(bash) => {
            pi.call(commands::Bash { command: bash.command.clone(), hidden: bash.hidden }).await
        }
        Action::Model(name) => pi.call(commands::Model { name: name.clone() }).await,
        Action::Thinking(level) => pi.call(commands::Thinking { level: level.clone() }).await,
        Action::Advance(time) => {
            pi.call(plug_in::command::<Clock>(&Advance {
                ms: time.as_millis() as f64,
                waits_for: Awaited::Runs,
            }))
            .await
        }
        _ => Err(FailureKind::Invalid.because(format!("the bridge cannot do `{action}`")).into()),
    }
}

pub(super) async fn last_prompt(pi: &Connection) -> Result<String, DriveError> {
    let id = pi.call(commands::LastPrompt {}).await?;
    id.ok_or_else(|| DriveError::refused("fork", "the session has no prompt to go back to"))
}

fn last_match(
    entries: Vec<Value>,
    pattern: &MessagePattern,
    noun: &str,
) -> Result<String, DriveError> {
    let messages = entries
        .into_iter()
        .filter_map(|entry| Some((entry["id"].as_str()?.to_owned(), message_of_entry(entry)?)));
    let found = messages.rev().find(|(_, message)| pattern.matches(message));
    let none = || {
        FailureKind::Expectation.because(format!("no {noun} of the conversation matches {pattern}"))
    };
    Ok(found.ok_or_else(none)?.0)
}
