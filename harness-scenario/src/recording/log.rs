//! Reads what the entries of a log say about the conversation.

use std::collections::HashSet;

use harness_driver::internal::parse_time;
use harness_rpc::{LogEntry, SessionLog};
use serde_json::Value;

use super::notes::Notes;

pub(super) fn role(entry: &LogEntry) -> &str {
    entry["message"]["role"].as_str().filter(|_| entry.kind() == "message").unwrap_or(entry.kind())
}

pub(super) fn text(entry: &LogEntry) -> String {
    entry.message().unwrap_or_default().text
}

pub(super) fn blocks<'a>(entry: &'a LogEntry, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let all = entry["message"]["content"].as_array().into_iter().flatten();
    all.filter(move |block| block["type"] == kind)
}

pub(super) fn error_message(entry: &LogEntry) -> &str {
    entry["message"]["errorMessage"].as_str().unwrap_or_default()
}

/// An abort that comes before the request is saved as an error.
pub(super) fn was_aborted(entry: &LogEntry) -> bool {
    let reason = &entry["message"]["stopReason"];
    reason == "aborted" || reason == "error" && error_message(entry).contains("was aborted")
}

pub(super) fn has_failed(entry: &LogEntry) -> bool {
    entry["message"]["stopReason"] == "error" && !was_aborted(entry)
}

/// The entries that the model or Pi's retries would notice.
pub(super) fn conversation<'a>(entries: &'a [&'a LogEntry]) -> impl Iterator<Item = &'a LogEntry> {
    let roles = ["user", "assistant", "toolResult", "custom_message", "compaction"];
    entries.iter().copied().filter(move |entry| roles.contains(&role(entry)))
}

pub(super) fn is_followed_by_reply(later: &[&LogEntry]) -> bool {
    conversation(later).next().is_some_and(|next| role(next) == "assistant")
}

/// The most retries that Pi made in a row.
pub(super) fn max_retries(branch: &[&LogEntry]) -> usize {
    let (mut most, mut in_a_row) = (0, 0);
    for (index, entry) in branch.iter().enumerate().filter(|(_, entry)| role(entry) == "assistant")
    {
        let retried = has_failed(entry) && is_followed_by_reply(&branch[index + 1..]);
        in_a_row = if retried { in_a_row + 1 } else { 0 };
        most = most.max(in_a_row);
    }
    most
}

/// Whether the user's message at `index` was typed during the reply before it, and was then answered.
pub(super) fn is_steering(branch: &[&LogEntry], index: usize) -> bool {
    let (earlier, message) = (&branch[..index], branch[index]);
    let reply =
        earlier.iter().rfind(|entry| matches!(role(entry), "user" | "assistant" | "compaction"));
    let went_on = reply.is_some_and(|reply| {
        role(reply) == "assistant" && !has_failed(reply) && !was_aborted(reply)
    });
    let saved = conversation(earlier).last().and_then(|last| parse_time(last.timestamp()?).ok());
    let was_early = message["message"]["timestamp"]
        .as_i64()
        .zip(saved)
        .is_some_and(|(typed, saved)| typed < saved);
    went_on
        && was_early
        && blocks(message, "image").next().is_none()
        && is_followed_by_reply(&branch[index + 1..])
}

pub(super) fn note_what_is_left_out(
    log: &SessionLog,
    branch: &[&LogEntry],
    start: usize,
    notes: &mut Notes,
) {
    if let Some(line) = log.truncated_line() {
        notes.add([line], "the last line is truncated, and was skipped");
    }
    for &line in log.cut_lines() {
        notes.add([line], "a write was cut short here, and was skipped");
    }
    let active: HashSet<_> = branch.iter().map(|entry| entry.line()).collect();
    for entry in log.entries().iter().filter(|entry| !active.contains(&entry.line())) {
        notes.add([entry.line()], "entries that are not on the active branch were left out");
    }
    let mut between_turns = true;
    for (index, entry) in branch.iter().enumerate() {
        let message = match role(entry) {
            "assistant" | "toolResult" | "compaction" if index < start => {
                "what came before the first prompt was left out"
            }
            "user" | "assistant" => {
                between_turns =
                    role(entry) == "assistant" && blocks(entry, "toolCall").next().is_none();
                continue;
            }
            "custom" | "custom_message" if between_turns => {
                "an extension acted between turns; if a command made it, add that as a `when`"
            }

            "branch_summary" => "the summary of another branch was left out",
            "toolResult"
            | "compaction"
            | "custom"
            | "custom_message"
            | "system"
            | "usage"
            | "label"
            | "session_info"
            | "model_change"
            | "thinking_level_change"
            | "context_edit"
            | "bashExecution" => continue,
            _ => "an entry of an unknown kind was left out",
        };
        notes.add([entry.line()], message);
    }
}
