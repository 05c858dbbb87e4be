//! The record as lines that people read.

use serde_json::Value;

use super::{Record, Screen, ToolCall};
use crate::text::{head, printable};

const RECENT_MOMENTS: usize = 30;
const RECENT_CHARACTERS: usize = 300;

/// One thing that happened. An index points into the record's list of such things.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// The user sent a prompt or a command.
    Prompt(String),
    /// The script did an operation, described here.
    Operation(String),
    /// The model was asked.
    Request(usize),
    /// A message was finished.
    Message(usize),
    /// A tool call got its result.
    ToolCall(usize),
    /// An extension called `ctx.ui`.
    Ui(usize),
    /// An extension added a session entry.
    Entry(usize),
    /// A handler threw.
    ExtensionError(usize),
    /// A stand-in was called.
    Spawn(usize),
    /// The conversation was compacted.
    Compaction,
    /// The terminal, as an entry left it.
    Screen(Box<Screen>),
}

impl Record {
    /// The conversation, with no ids, times or temporary paths, for snapshots.
    pub fn transcript(&self) -> String {
        self.lines(usize::MAX).join("\n")
    }

    /// The end of the transcript with long texts cut, for failure messages.
    pub fn recent_transcript(&self) -> String {
        let mut lines = self.lines(RECENT_CHARACTERS);
        if let Some(extra @ 1..) = lines.len().checked_sub(RECENT_MOMENTS) {
            lines.splice(..extra, [format!("…      {extra} earlier steps")]);
        }
        lines.join("\n")
    }

    fn lines(&self, limit: usize) -> Vec<String> {
        let mut prompt = None;
        let mut described = Vec::new();
        for moment in &self.timeline {
            match moment {
                Moment::Prompt(text) => prompt = Some(text),
                // The prompt has its line, unless an extension rewrote it on the way.
                Moment::Message(index) => {
                    let message = &self.messages[*index];
                    if message.role == "user" && prompt.take() == Some(&message.text) {
                        continue;
                    }
                }
                _ => {}
            }
            described.extend(self.describe(moment));
        }
        described.extend(
            self.tool_calls.iter().filter(|call| call.outcome.is_none()).map(describe_call),
        );
        let line = |(label, text): (&str, String)| {
            let text = printable(&head(&self.redactions.apply(&text), limit));
            let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
            format!("{label:<6} {}", lines.join("\n       "))
        };
        described.into_iter().map(line).collect()
    }

    /// The label and text of a moment's line in the transcript, if it has one.
    pub fn describe(&self, moment: &Moment) -> Option<(&'static str, String)> {
        Some(match moment {
            Moment::Prompt(text) => ("user", text.clone()),
            Moment::Operation(text) => ("do", text.clone()),
            Moment::Message(index) => {
                let message = &self.messages[*index];
                match (message.role.as_str(), message.stop_reason.as_deref()) {
                    ("assistant", Some("error")) => {
                        ("fault", message.error_message.clone().unwrap_or_default())
                    }
                    ("assistant", Some("aborted")) => {
                        ("model", format!("{} (aborted)", message.text).trim_start().to_owned())
                    }
                    ("assistant", _) if !message.text.is_empty() => ("model", message.text.clone()),
                    ("user", _) => ("sent", message.text.clone()),
                    ("custom", _) => ("custom", message.text.clone()),
                    _ => return None,
                }
            }
            Moment::ToolCall(index) => describe_call(&self.tool_calls[*index]),
            Moment::Ui(index) => {
                let call = &self.ui[*index];
                let args = call.args.iter().map(|arg| format!(" {arg}")).collect::<String>();
                let answer = match (&call.return_value, call.method.as_str()) {
                    (Value::Null, "select" | "input" | "editor") => " → no answer".to_owned(),
                    (Value::Null, _) => String::new(),
                    (answer, _) => format!(" → {answer}"),
                };
                ("ui", format!("{}{args}{answer}", call.method))
            }
            Moment::Entry(index) => {
                let mut entry = self.entries[*index].clone();
                self.redactions.apply_to(&mut entry.data);
                ("entry", format!("{} {}", entry.custom_type, entry.data))
            }
            Moment::ExtensionError(index) => {
                let error = &self.extension_errors[*index];
                ("error", format!("{}: {}", error.event, error.error))
            }
            Moment::Spawn(index) => {
                let spawn = &self.spawns[*index];
                ("spawn", format!("{} {}", spawn.command, spawn.args.join(" ")))
            }
            Moment::Compaction => ("pi", "compacted the conversation".to_owned()),
            Moment::Request(_) | Moment::Screen(_) => return None,
        })
    }
}

fn describe_call(call: &ToolCall) -> (&'static str, String) {
    let outcome = call.outcome.map_or("no result", super::Outcome::name);
    let mocked = if call.mocked { " (mocked)" } else { "" };
    ("tool", format!("{} {} → {outcome}{mocked}\n{}", call.tool_name, call.input, call.text))
}
