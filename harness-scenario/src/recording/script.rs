//! Splits the active branch into turns, and writes each as an entry of a script.

use harness_rpc::{LogEntry, SessionLog};
use serde_json::{Map, Value, json};

use super::calls::{CODEMODE, Call, Tools, is_built_in};
use super::faults::Fault;
use super::log::{
    blocks, conversation, error_message, has_failed, is_followed_by_reply, is_steering,
    max_retries, note_what_is_left_out, role, text, was_aborted,
};
use super::notes::Notes;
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
    has_extensions: bool,
    is_truncated: bool,
    max_retries: usize,
    any_fault: bool,
    summary: Option<String>,
}

/// The keys of the scenario, or `None` if there is no prompt.
pub(super) fn convert(
    log: &SessionLog,
    has_extensions: bool,
    notes: &mut Notes,
) -> Option<Map<String, Value>> {
    let branch: Vec<_> = log.active_branch().collect();
    let starts: Vec<_> = (0..branch.len())
        .filter(|&at| role(branch[at]) == "user" && !is_steering(&branch, at))
        .collect();
    note_what_is_left_out(log, &branch, *starts.first()?, notes);

    let template = Template { cwd: log.header()["cwd"].as_str().unwrap_or_default() };
    let times_calls = log.entries().iter().any(|entry| entry["message"]["durationMs"].is_number());
    let mut converter = Converter {
        template: &template,
        tools: Tools::new(&template, has_extensions, times_calls),
        notes,
        has_extensions,
        is_truncated: log.truncated_line().is_some(),
        max_retries: max_retries(&branch),
        any_fault: false,
        summary: None,
    };
    let mut script: Vec<_> = converter.commands(&branch[..starts[0]]).collect();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(branch.len());
        let next_prompt = branch.get(end).copied();
        let turn = Turn { prompt: branch[start], rest: &branch[start + 1..end], next_prompt };
        script.extend(converter.turn(&turn));
        script.extend(converter.commands(turn.rest));
        script.extend(converter.compaction(&turn));
    }
    let mut keys = converter.settings();
    if branch.len() > LONG_BRANCH {
        keys.insert("timeoutMs".to_owned(), (branch.len() * MS_FOR_AN_ENTRY).into());
    }
    keys.insert("script".to_owned(), script.into());
    Some(keys)
}

/// How many of `entries` there are up to the model's last word, after which Pi would ask no more.
fn end_of_run(entries: &[&LogEntry]) -> usize {
    let is_last_word = |at: &usize| {
        let (entry, next) = (entries[*at], conversation(&entries[at + 1..]).next());
        let is_final = role(entry) == "assistant"
            && !has_failed(entry)
            && blocks(entry, "toolCall").next().is_none();
        is_final && next.is_none_or(|next| role(next) != "user")
    };
    (0..entries.len()).find(is_last_word).map_or(entries.len(), |at| at + 1)
}

impl Converter<'_> {
    /// The user's `!` commands, which do not run again.
    fn commands<'a>(&'a self, entries: &'a [&LogEntry]) -> impl Iterator<Item = Value> + 'a {
        entries.iter().filter(|entry| role(entry) == "bashExecution").map(|entry| {
            let message = &entry["message"];
            let text = |key: &str| self.template.text(message[key].as_str().unwrap_or_default());
            let mut command =
                json!({ "do": "bash", "command": text("command"), "output": text("output") });
            if let Some(code) = message["exitCode"].as_i64().filter(|code| *code != 0) {
                command["exitCode"] = code.into();
            }
            if message["excludeFromContext"] == true {
                command["hidden"] = true.into();
            }
            command
        })
    }

    fn prompt(&self, prompt: &LogEntry) -> Value {
        let mut entry = json!({ "when": self.template.text(&text(prompt)) });
        let url = |image: &Value| {
            Some(format!("data:{};base64,{}", image["mimeType"].as_str()?, image["data"].as_str()?))
        };
        let images: Vec<_> = blocks(prompt, "image").filter_map(url).collect();
        if !images.is_empty() {
            entry["images"] = images.into();
        }
        entry
    }

    /// The entry of the prompt, and one for each run that an extension started after it.
    fn turn(&mut self, turn: &Turn) -> Vec<Value> {
        let mut entries = Vec::new();
        let mut start = self.prompt(turn.prompt);
        let (mut rest, mut line) = (turn.rest, turn.prompt.line());
        loop {
            let (run, later) = rest.split_at(end_of_run(rest));
            start["then"] = self.replies(run, line, turn).into();
            entries.push(start);
            let Some(reply) = later.iter().position(|entry| role(entry) == "assistant") else {
                return entries;
            };
            (rest, line) = (later, later[reply].line());
            if !self.has_extensions
                || !later[..reply].iter().any(|entry| role(entry) == "custom_message")
            {
                self.notes.add([line], "replies that no prompt led to were left out");
                return entries;
            }
            let message = "an extension started a run: unless it does so again by itself, the scenario fails until you \
                replace that `wait` with what made it, such as a command";
            self.notes.add([line], message);
            start = json!({ "do": "wait", "ms": 0 });
        }
    }

    fn replies(&mut self, run: &[&LogEntry], asked_at: usize, turn: &Turn) -> Vec<Value> {
        let (mut replies, mut retries, mut skip_abort) = (Vec::<Value>::new(), 0, false);
        // The line after which Pi asks the model again, if it does.
        let mut unanswered = Some(asked_at);
        for (index, entry) in run.iter().enumerate() {
            if let Some(steered) = replies.last_mut().filter(|_| role(entry) == "user") {
                steered["meanwhile"] = json!([{ "steer": self.template.text(&text(entry)) }]);
            }
            if role(entry) != "assistant" || std::mem::take(&mut skip_abort) {
                continue;
            }
            let later = &run[index + 1..];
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
            let message = "the run broke off here, so a made-up reply ends the turn";
            self.notes.add([line], message);
            replies.push(json!({ "says": STAND_IN }));
        }
        replies
    }

    fn words(&mut self, entry: &LogEntry) -> Value {
        let mut reply = json!({ "says": self.template.text(&text(entry)) });
        if was_aborted(entry) {
            reply["abort"] = true.into();
        } else if entry["message"]["stopReason"] == "length" {
            reply["stop"] = "length".into();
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
        // Pi runs no call of an answer that hit the token limit.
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
        let next = later.iter().find(|next| role(next) == "assistant");
        let cut_short = calls.iter().any(Call::failed)
            && next.is_some_and(|next| was_aborted(next) && text(next).is_empty());
        let mut scripted: Vec<_> =
            calls.iter().map(|call| self.tools.script(call, cut_short, self.notes)).collect();
        let mut reply = match scripted.len() {
            0 | 1 => scripted.pop()?,
            _ => json!({ "parallel": scripted }),
        };
        if !text(entry).trim().is_empty() {
            reply["says"] = self.template.text(&text(entry)).into();
        }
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
        if self.tools.has_called(CODEMODE) {
            keys.insert("extensions".to_owned(), json!(["builtin:codemode"]));
        }
        self.tools.finish(&mut keys);
        keys
    }
}
