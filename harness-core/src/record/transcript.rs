//! The record as lines that people read.

use serde_json::Value;

use super::fields::Record;
use super::items::{Outcome, ToolCall};
use super::moment::Moment;
use crate::failure::{Error, Failure, FailureKind};
use crate::text::{head, printable, tail};

const RECENT_MOMENTS: usize = 30;
const RECENT_CHARACTERS: usize = 300;
const RECENT_LOG_LINES: usize = 20;

impl Record {
    /// The conversation, with no ids, times or temporary paths, for snapshots.
    pub fn transcript(&self) -> String {
        // Stored transcripts have no nested calls, and must go on matching.
        let steps = self.steps().filter(|step| match step {
            Moment::Bus(_) => self.shows_bus,
            step => !matches!(step, Moment::NestedCall(_)),
        });
        self.lines(steps, usize::MAX).join("\n")
    }

    /// The end of the transcript with long texts cut, for failure messages.
    pub fn recent_transcript(&self) -> String {
        let mut steps: Vec<_> = self.steps().collect();
        // A busy event bus must not crowd out the conversation.
        if steps.len() > RECENT_MOMENTS {
            steps.retain(|step| !matches!(step, Moment::Bus(_)));
        }
        let earlier =
            (steps.len() + self.unfinished_calls().count()).saturating_sub(RECENT_MOMENTS);
        let mut lines = self.lines(steps.into_iter().skip(earlier), RECENT_CHARACTERS);
        if earlier > 0 {
            lines.insert(0, format!("…      {earlier} earlier steps"));
        }
        lines.join("\n")
    }

    /// What is shown with failures of these kinds: the recent transcript, and what was logged.
    pub fn context_of(&self, kinds: impl IntoIterator<Item = FailureKind>) -> String {
        let quotes_stderr = kinds
            .into_iter()
            .any(|kind| matches!(kind, FailureKind::Crashed | FailureKind::Timeout));
        let log =
            if self.console.is_empty() && !quotes_stderr { &self.stderr } else { &self.console };
        let recent = tail(log.trim_end(), RECENT_LOG_LINES * RECENT_CHARACTERS);
        let lines: Vec<_> = recent.lines().map(|line| head(line, RECENT_CHARACTERS)).collect();
        let lines = &lines[lines.len().saturating_sub(RECENT_LOG_LINES)..];
        let logged = (!lines.is_empty()).then(|| self.line("log", &lines.join("\n"), usize::MAX));
        let transcript = Some(self.recent_transcript()).filter(|text| !text.is_empty());
        let waiting = "a component or a dialog is still waiting for keys";
        let waiting = self.awaits_keys.then(|| self.line("waits", waiting, usize::MAX));
        transcript.into_iter().chain(waiting).chain(logged).collect::<Vec<_>>().join("\n")
    }

    /// An error made of `failures` and their context, or `None` if there is none.
    pub fn error_of(&self, failures: Vec<Failure>) -> Option<Error> {
        let kinds: Vec<_> = failures.iter().map(|failure| failure.kind).collect();
        Error::from_failures(failures, || self.context_of(kinds))
    }

    /// The moments that have a line in the transcript.
    fn steps(&self) -> impl Iterator<Item = &Moment> {
        let mut prompt = None;
        self.timeline.iter().filter(move |moment| match moment {
            Moment::Prompt(text) => {
                prompt = Some(text);
                true
            }
            Moment::Message(index) => {
                let message = &self.messages[*index];
                // The prompt has its line, unless an extension rewrote it on the way.
                let repeats = message.role == "user" && prompt.take() == Some(&message.text);
                !repeats && self.describe(moment).is_some()
            }
            Moment::Request(_) | Moment::Screen(_) => false,
            _ => true,
        })
    }

    fn unfinished_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.tool_calls.iter().filter(|call| call.outcome.is_none())
    }

    fn lines<'a>(&self, steps: impl Iterator<Item = &'a Moment>, limit: usize) -> Vec<String> {
        let described = steps.filter_map(|moment| self.describe(moment));
        let all = described.chain(self.unfinished_calls().map(describe_call));
        all.map(|(label, text)| self.line(label, &text, limit)).collect()
    }

    fn line(&self, label: &str, text: &str, limit: usize) -> String {
        let text = printable(&head(&self.redactions.apply(text), limit));
        let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
        format!("{label:<6} {}", lines.join("\n       "))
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
            Moment::NestedCall(index) => ("nested", describe_call(&self.nested_calls[*index]).1),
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
            Moment::Http(index) => {
                let request = &self.http[*index];
                let status =
                    request.status.map_or("no answer".to_owned(), |status| status.to_string());
                ("http", format!("{} {} → {status}", request.method, request.url))
            }
            Moment::McpCall(index) => {
                let call = &self.mcp_calls[*index];
                ("mcp", format!("{} {} {}", call.server, call.tool, call.input))
            }
            Moment::Bus(index) => {
                let mut message = self.bus[*index].clone();
                self.redactions.apply_to(&mut message.data);
                ("bus", format!("{} {}", message.channel, message.data))
            }
            Moment::Compaction => ("pi", "compacted the conversation".to_owned()),
            Moment::Request(_) | Moment::Screen(_) => return None,
        })
    }
}

fn describe_call(call: &ToolCall) -> (&'static str, String) {
    let outcome = call.outcome.map_or("no result", Outcome::name);
    let mocked = if call.mocked { " (mocked)" } else { "" };
    ("tool", format!("{} {} → {outcome}{mocked}\n{}", call.tool_name, call.input, call.text))
}
