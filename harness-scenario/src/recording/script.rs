//! Splits the active branch into turns, and writes each as an entry of a script.

use std::collections::HashSet;

use harness_rpc::{LogEntry, SessionLog};
use serde_json::{Map, Value, json};

use super::Notes;
use super::calls::{Call, Tools, is_built_in};
use super::faults::Fault;
use super::template::Template;

const STAND_IN: &str = "(The recording has no reply here.)";
/// Beyond this many entries a replay may need more than the default time.
const LONG_BRANCH: usize = 200;
const MS_FOR_AN_ENTRY: usize = 300;

/// A prompt, and the entries of the log up to the next.
struct Turn<'a> {
    prompt: &'a LogEntry,
    rest: &'a [&'a LogEntry],
    next_prompt: Option<&'a LogEntry>,
}

struct Converter<'a> {
    template: &'a Template<'a>,
    tools: Tools<'a>,
    notes: &'a mut Notes,
    is_truncated: bool,
    max_retries: usize,
    any_fault: bool,
    summary: Option<String>,
}

fn role(entry: &LogEntry) -> &str {
    entry["message"]["role"].as_str().filter(|_| entry.kind() == "message").unwrap_or(entry.kind())
}

fn text(entry: &LogEntry) -> String {
    entry.message().unwrap_or_default().text
}

fn blocks<'a>(entry: &'a LogEntry, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let all = entry["message"]["content"].as_array().into_iter().flatten();
    all.filter(move |block| block["type"] == kind)
}

fn error_message(entry: &LogEntry) -> &str {
    entry["message"]["errorMessage"].as_str().unwrap_or_default()
}

/// An abort that comes before the request is saved as an error.
fn was_aborted(entry: &LogEntry) -> bool {
    let reason = &entry["message"]["stopReason"];
    reason == "aborted" || reason == "error" && error_message(entry).contains("was aborted")
}

fn has_failed(entry: &LogEntry) -> bool {
    entry["message"]["stopReason"] == "error" && !was_aborted(entry)
}

/// The entries that the model or Pi's retries would notice.
fn conversation<'a>(entries: &'a [&'a LogEntry]) -> impl Iterator<Item = &'a LogEntry> {
    let roles = ["user", "assistant", "toolResult", "custom_message", "compaction"];
    entries.iter().copied().filter(move |entry| roles.contains(&role(entry)))
}

fn is_followed_by_reply(later: &[&LogEntry]) -> bool {
    conversation(later).next().is_some_and(|next| role(next) == "assistant")
}

/// The most retries that Pi made in a row.
fn max_retries(branch: &[&LogEntry]) -> usize {
    let (mut most, mut in_a_row) = (0, 0);
    for (index, entry) in branch.iter().enumerate().filter(|(_, entry)| role(entry) == "assistant")
    {
        let retried = has_failed(entry) && is_followed_by_reply(&branch[index + 1..]);
        in_a_row = if retried { in_a_row + 1 } else { 0 };
        most = most.max(in_a_row);
    }
    most
}

/// The keys of the scenario, or `None` if there is no prompt.
pub(super) fn convert(
    log: &SessionLog,
    has_extensions: bool,
    notes: &mut Notes,
) -> Option<Map<String, Value>> {
    let branch: Vec<_> = log.active_branch().collect();
    let starts: Vec<_> = (0..branch.len()).filter(|&at| role(branch[at]) == "user").collect();
    note_what_is_left_out(log, &branch, *starts.first()?, notes);

    let template = Template { cwd: log.header()["cwd"].as_str().unwrap_or_default() };
    let times_calls = log.entries().iter().any(|entry| entry["message"]["durationMs"].is_number());
    let mut converter = Converter {
        template: &template,
        tools: Tools::new(&template, has_extensions, times_calls),
        notes,
        is_truncated: log.truncated_line().is_some(),
        max_retries: max_retries(&branch),
        any_fault: false,
        summary: None,
    };
    let mut script = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(branch.len());
        let next_prompt = branch.get(end).copied();
        let turn = Turn { prompt: branch[start], rest: &branch[start + 1..end], next_prompt };
        script.push(converter.turn(&turn));
        script.extend(converter.compaction(&turn));
    }
    let mut keys = converter.settings();
    if branch.len() > LONG_BRANCH {
        keys.insert("timeoutMs".to_owned(), (branch.len() * MS_FOR_AN_ENTRY).into());
    }
    keys.insert("script".to_owned(), script.into());
    Some(keys)
}

fn note_what_is_left_out(log: &SessionLog, branch: &[&LogEntry], start: usize, notes: &mut Notes) {
    if let Some(line) = log.truncated_line() {
        notes.add([line], "the last line is truncated, and was skipped");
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
            "bashExecution" => "a `!` command of the user's was left out",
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
            | "context_edit" => continue,
            _ => "an entry of an unknown kind was left out",
        };
        notes.add([entry.line()], message);
    }
}

impl Converter<'_> {
    fn turn(&mut self, turn: &Turn) -> Value {
        let mut prompt = text(turn.prompt);
        if blocks(turn.prompt, "image").next().is_some() {
            self.notes.add([turn.prompt.line()], "an image in a prompt was left out");
            if prompt.is_empty() {
                prompt = "(an image)".to_owned();
            }
        }
        let (mut replies, mut retries, mut skip_abort) = (Vec::new(), 0, false);
        // The line after which Pi asks the model again, if it does.
        let mut unanswered = Some(turn.prompt.line());
        for (index, entry) in turn.rest.iter().enumerate() {
            if role(entry) != "assistant" || std::mem::take(&mut skip_abort) {
                continue;
            }
            let later = &turn.rest[index + 1..];
            let retries_before = std::mem::take(&mut retries);
            let mut reply = if has_failed(entry) {
                let retried = is_followed_by_reply(later);
                retries = if retried { retries_before + 1 } else { 0 };
                let Some(reply) = self.fault(entry, later, retries_before) else { continue };
                unanswered = None;
                reply
            } else if was_aborted(entry) || blocks(entry, "toolCall").next().is_none() {
                unanswered = None;
                self.words(entry)
            } else {
                let calls = self.answered_calls(entry, later);
                let Some(reply) = self.calls(entry, &calls, later) else { continue };
                skip_abort = reply["abort"] == true;
                let goes_on = !skip_abort && !self.ends_the_run(&calls, later, turn);
                unanswered = goes_on.then_some(entry.line());
                reply
            };
            let thoughts = blocks(entry, "thinking").filter_map(|block| block["thinking"].as_str());
            let thoughts = thoughts.collect::<Vec<_>>().join("\n");
            if !thoughts.trim().is_empty() && !has_failed(entry) {
                reply["thinks"] = self.template.text(&thoughts).into();
            }
            replies.push(reply);
        }
        if let Some(line) = unanswered {
            let message = "the run was steered or broke off here, so a made-up reply ends the turn";
            self.notes.add([line], message);
            replies.push(json!({ "says": STAND_IN }));
        }
        json!({ "when": self.template.text(&prompt), "then": replies })
    }

    fn words(&mut self, entry: &LogEntry) -> Value {
        let mut reply = json!({ "says": self.template.text(&text(entry)) });
        if was_aborted(entry) {
            reply["abort"] = true.into();
        }
        if blocks(entry, "toolCall").next().is_some() {
            self.notes.add([entry.line()], "a call that never ran to its end was left out");
        }
        reply
    }

    fn fault(
        &mut self,
        entry: &LogEntry,
        later: &[&LogEntry],
        retries_before: usize,
    ) -> Option<Value> {
        let (line, retried) = (entry.line(), is_followed_by_reply(later));
        let next: Vec<_> = conversation(later).take(2).map(role).collect();
        if next == ["compaction", "assistant"] {
            self.notes.add([line], "an overflow that Pi recovered from was left out");
            return None;
        }
        self.any_fault = true;
        let fault = Fault { line, message: error_message(entry), retries_before, retried };
        Some(json!({ "fails": fault.script(self.max_retries, self.template, self.notes) }))
    }

    fn answered_calls<'a>(&mut self, entry: &'a LogEntry, later: &[&'a LogEntry]) -> Vec<Call<'a>> {
        // Pi runs no call of an answer that hit the token limit, and a script cannot end one so.
        let ran = entry["message"]["stopReason"] != "length";
        let mut results: Vec<_> =
            later.iter().take_while(|next| ran && role(next) != "assistant").collect();
        let mut calls = Vec::new();
        for call in blocks(entry, "toolCall") {
            let answers = |result: &&&LogEntry| {
                role(result) == "toolResult" && result["message"]["toolCallId"] == call["id"]
            };
            let Some(result) = results.iter().position(answers).map(|at| results.remove(at)) else {
                self.notes.add([entry.line()], "a call that never ran to its end was left out");
                continue;
            };
            calls.push(Call {
                line: result.line(),
                name: call["name"].as_str().unwrap_or_default(),
                input: &call["arguments"],
                result: &result["message"],
                text: text(result),
            });
        }
        calls
    }

    fn calls(&mut self, entry: &LogEntry, calls: &[Call], later: &[&LogEntry]) -> Option<Value> {
        if !text(entry).trim().is_empty() {
            let message = "text beside tool calls was left out, since a reply has one or the other";
            self.notes.add([entry.line()], message);
        }
        let next = later.iter().find(|next| role(next) == "assistant");
        let cut_short = calls.iter().any(Call::failed)
            && next.is_some_and(|next| was_aborted(next) && text(next).is_empty());
        let mut scripted: Vec<_> =
            calls.iter().map(|call| self.tools.script(call, cut_short, self.notes)).collect();
        let mut reply = match scripted.len() {
            0 | 1 => scripted.pop()?,
            _ => json!({ "parallel": scripted }),
        };
        // A mock gives the result of the aborted call by itself. A real tool has to be aborted again.
        if cut_short && calls.iter().any(|call| call.failed() && !is_built_in(call.name)) {
            reply["abort"] = true.into();
        }
        Some(reply)
    }

    /// Whether the tools asked Pi to stop. A log shows that only by the lack of another cause.
    fn ends_the_run(&mut self, calls: &[Call], later: &[&LogEntry], turn: &Turn) -> bool {
        let Some(last) = calls.last() else { return false };
        let time = |message: &Value| message["timestamp"].as_u64();
        let interrupted = match turn.next_prompt {
            Some(next) => time(&next["message"]) <= time(last.result),
            None => self.is_truncated,
        };
        let ends = !interrupted
            && calls.iter().all(|call| !is_built_in(call.name) && !call.failed())
            && !later.iter().any(|next| role(next) == "assistant");
        if ends {
            let message =
                "no reply follows this result: unless the tool ends the run, add a `says`";
            self.notes.add([last.line], message);
        }
        ends
    }

    /// The operation for a compaction that followed the turn.
    fn compaction(&mut self, turn: &Turn) -> Option<Value> {
        let mut operation = None;
        let last_reply = turn.rest.iter().rposition(|entry| role(entry) == "assistant");
        for (index, entry) in turn.rest.iter().enumerate() {
            if role(entry) != "compaction" {
                continue;
            }
            if last_reply > Some(index) || entry["fromHook"] == true || operation.is_some() {
                let message = "a compaction within a run, or by an extension, was left out";
                self.notes.add([entry.line()], message);
                continue;
            }
            let summary = entry["summary"].as_str().filter(|summary| !summary.is_empty());
            let summary = self.template.text(summary.unwrap_or(STAND_IN));
            if *self.summary.get_or_insert_with(|| summary.clone()) != summary {
                self.notes.add([entry.line()], "every compaction gets the summary of the first");
            }
            operation = Some(json!({ "do": "compact" }));
        }
        operation
    }

    fn settings(self) -> Map<String, Value> {
        let (mut keys, mut settings) = (Map::new(), json!({}));
        if self.any_fault {
            settings["retry"] = match self.max_retries {
                0 => json!({ "enabled": false }),
                most => json!({ "maxRetries": most }),
            };
            // Otherwise Pi might answer an error with a compaction and another request.
            settings["compaction"]["enabled"] = false.into();
        }
        if let Some(summary) = self.summary {
            settings["compaction"]["keepRecentTokens"] = 1.into();
            keys.insert("model".to_owned(), json!({ "summary": summary }));
        }
        if settings != json!({}) {
            keys.insert("settings".to_owned(), settings);
        }
        self.tools.finish(&mut keys);
        keys
    }
}
