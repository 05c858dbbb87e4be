//! Turns what the bridge reports into the record and its verdicts.

use std::path::PathBuf;

use harness_core::record::{CustomEntry, Event, ExtensionError, Message, Moment, UiCall};
use harness_core::text::{repair_surrogates, suggest};
use harness_core::{Dialog, Failure, FailureKind, Outcome, Place, ToolCall};
use harness_model::shortcut::Post;
use harness_process::jsonl::quote;
use harness_process::{DEFAULT_PI, OLDEST_PI};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::State;
use crate::builder::FlagValue;
use crate::plan::Plan;
use crate::query::{Inventory, Resource};

/// Stops an extension that calls the UI in an endless loop before memory runs out.
const MAX_FACTS: u64 = 1_000_000;

/// Something that the bridge is waiting to be told.
pub(super) enum Question {
    Mock { tool: String, input: Value },
    Dialog(Dialog),
    Model(Post),
}

#[derive(Deserialize)]
struct Asked<T> {
    id: u64,
    question: T,
}

/// How far a call got, as the bridge saw it.
#[derive(Deserialize)]
pub(super) struct Verdict {
    id: String,
    verdict: Stage,
    reason: Option<String>,
    mocked: bool,
    /// The run had been aborted by the time the call ended.
    aborted: bool,
    /// The tool threw after the user had aborted.
    interrupted: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stage {
    Rejected,
    Blocked,
    HookThrew,
    Allowed,
    Threw,
    Ran,
}

#[derive(Deserialize)]
struct Loaded {
    errors: Vec<LoadError>,
    /// Each flag's name and type.
    flags: Vec<(String, Option<String>)>,
}

#[derive(Deserialize)]
struct LoadError {
    path: PathBuf,
    error: String,
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|error| {
        let message = format!("cannot read what Pi reported ({error}): {}", quote(json.as_bytes()));
        FailureKind::Protocol.because(message)
    })
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The text of a message's content, which is text or a list of blocks.
fn content_text(content: &Value) -> String {
    let Some(blocks) = content.as_array() else { return text_of(content) };
    let texts = blocks
        .iter()
        .filter(|block| block["type"] == "text")
        .filter_map(|block| block["text"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}

fn unsupported(what: &str) -> Failure {
    FailureKind::Setup
        .because(format!("{what}; pi-harness is tested with Pi {OLDEST_PI} and {DEFAULT_PI}"))
}

impl State {
    /// Takes one line from the bridge. An error ends the run.
    pub(super) fn on_fact(
        &mut self,
        plan: &Plan,
        line: &[u8],
    ) -> Result<Option<(u64, Question)>, Failure> {
        self.connection.facts += 1;
        if self.connection.facts > MAX_FACTS {
            return Err(
                FailureKind::Limit.because(format!("Pi reported more than {MAX_FACTS} events"))
            );
        }
        let garbled = || {
            FailureKind::Protocol
                .because(format!("something wrote to the bridge's descriptor: {}", quote(line)))
        };
        let (name, json) =
            str::from_utf8(line).ok().and_then(|line| line.split_once(' ')).ok_or_else(garbled)?;
        let json = &*repair_surrogates(json);
        match name {
            "mock" => {
                let Asked::<Value> { id, mut question } = parse(json)?;
                return Ok(Some((
                    id,
                    Question::Mock {
                        tool: text_of(&question["tool"]),
                        input: question["input"].take(),
                    },
                )));
            }
            "dialog" => {
                return parse(json)
                    .map(|Asked { id, question }| Some((id, Question::Dialog(question))));
            }
            "model" => {
                return parse(json)
                    .map(|Asked { id, question }| Some((id, Question::Model(question))));
            }
            "done" => {
                let mut done: Value = parse(json)?;
                let result = done["error"]
                    .as_str()
                    .map(str::to_owned)
                    .map_or_else(|| Ok(done["value"].take()), Err);
                self.connection.resolve(done["id"].as_u64().unwrap_or_default(), result);
            }
            "verdict" => {
                let verdict: Verdict = parse(json)?;
                if let Some((_, slot)) = self.running_calls.get_mut(&verdict.id) {
                    *slot = Some(verdict);
                }
            }
            "entry" => self.on_entry(parse(json)?)?,
            "ui" => self.on_ui(parse(json)?, parse(json)?),
            "uiReturn" => self.on_ui_return(parse(json)?),
            "extensionError" => self.on_extension_error(parse(json)?),
            "loaded" => self.on_loaded(plan, parse(json)?)?,
            "inventory" => self.on_inventory(parse(json)?),
            "ready" => self.on_ready(plan)?,
            "mockable" => drop(self.unseen_mocks.remove(&parse::<String>(json)?)),
            "source" => drop(self.sources.insert(parse(json)?)),
            "basePrompt" => self.base_prompt = parse(json)?,
            "sessionFile" => self.session_file = parse(json)?,
            "aborted" => self.aborted = true,
            "shutdownRequested" => self.connection.shutdown_requested = true,
            "disposing" => self.connection.disposing_at = Some(self.record.mark()),
            "disposed" => self.connection.disposed = true,
            "unsupported" => return Err(unsupported(&parse::<String>(json)?)),
            _ => self.on_event(name.strip_prefix("event:").ok_or_else(garbled)?, json)?,
        }
        Ok(None)
    }

    fn on_event(&mut self, kind: &str, json: &str) -> Result<(), Failure> {
        self.record_mut().events.push(Event::new(kind, json));
        match kind {
            "agent_start" => self.runs += 1,
            "message_end" => self.on_message(parse::<Value>(json)?["message"].take())?,
            "tool_execution_start" => self.on_call(parse(json)?),
            "auto_retry_start" => self.record_mut().retries += 1,
            "compaction_end" => {
                let event: Value = parse(json)?;
                self.compaction_cancelled = event["aborted"] == true;
                if event["result"].is_object() {
                    self.record_mut().compactions += 1;
                    self.record_mut().timeline.push(Moment::Compaction);
                }
            }
            "entry_appended" => self.on_entry(parse::<Value>(json)?["entry"].take())?,
            _ => {}
        }
        Ok(())
    }

    fn on_entry(&mut self, mut entry: Value) -> Result<(), Failure> {
        if entry["type"] == "custom" {
            let entry = CustomEntry::deserialize(entry).unwrap_or_default();
            self.add(|record| &mut record.entries, Moment::Entry, entry);
        } else if entry["type"] == "custom_message" {
            // One that a handler returns at the end of a turn has no message event.
            entry["role"] = "custom".into();
            self.on_message(entry)?;
        }
        Ok(())
    }

    fn on_call(&mut self, mut event: Value) {
        // A call that one tool makes of another is mocked like any, but is not the model's.
        if !event["parentToolCallId"].is_null() {
            return;
        }
        let mut call = ToolCall::default();
        call.tool_call_id = text_of(&event["toolCallId"]);
        call.tool_name = text_of(&event["toolName"]);
        (call.step, call.input) = match self.cursor.sent_call(&call.tool_call_id) {
            Some((step, input)) => (step, input.clone()),
            None => (self.answers.saturating_sub(1), event["args"].take()),
        };
        self.running_calls.insert(call.tool_call_id.clone(), (self.record.tool_calls.len(), None));
        self.record_mut().tool_calls.push(call);
    }

    fn on_message(&mut self, mut raw: Value) -> Result<(), Failure> {
        let aborted = std::mem::take(&mut self.aborted);
        let mut message = Message::default();
        message.role = text_of(&raw["role"]);
        message.text = content_text(&raw["content"]);
        match message.role.as_str() {
            "assistant" => {
                message.stop_reason = raw["stopReason"].as_str().map(str::to_owned);
                message.error_message = raw["errorMessage"].as_str().map(str::to_owned);
                self.answers += 1;
                self.last_answer_failed =
                    raw["stopReason"] == "error" || raw["stopReason"] == "aborted";
                if raw["stopReason"] == "error"
                    && !aborted
                    && self.improviser.is_none()
                    && !std::mem::take(&mut self.fault_scripted)
                {
                    // Once the test has failed, the model refuses everything. That is no news.
                    if !self.failures.is_empty() {
                        return Ok(());
                    }
                    let error = message.error_message.as_deref().unwrap_or("no message");
                    self.fail(FailureKind::Protocol.because(format!(
                        "the model's answer ended in an error that was not scripted: {error}"
                    )));
                }
            }
            "toolResult" => self.on_result(&mut raw, &message.text)?,
            "user" | "custom" => {}
            _ => return Ok(()),
        }
        self.add(|record| &mut record.messages, Moment::Message, message);
        Ok(())
    }

    fn on_result(&mut self, result: &mut Value, text: &str) -> Result<(), Failure> {
        let running = self.running_calls.remove(&text_of(&result["toolCallId"]));
        let Some((index, Some(verdict))) = running else { return Ok(()) };
        let record = self.record_mut();
        record.timeline.push(Moment::ToolCall(index));
        let call = &mut record.tool_calls[index];
        call.text = text.to_owned();
        call.content = Vec::deserialize(result["content"].take()).unwrap_or_default();
        call.details = result["details"].take();
        call.is_error = result["isError"] == true;
        call.mocked = verdict.mocked;
        call.block_reason = verdict.reason;
        call.outcome = Some(match verdict.verdict {
            Stage::Ran if call.is_error => Outcome::Error,
            Stage::Ran => Outcome::Ok,
            Stage::Threw => Outcome::Threw,
            Stage::Blocked => Outcome::Blocked,
            Stage::HookThrew => Outcome::HookThrew,
            Stage::Rejected | Stage::Allowed if verdict.aborted => Outcome::Error,
            Stage::Rejected if call.is_error => Outcome::Rejected,
            Stage::Rejected | Stage::Allowed => {
                return Err(unsupported(&format!(
                    "Pi ran `{}` out of the bridge's sight",
                    call.tool_name
                )));
            }
        });
        call.blocked = call.outcome == Some(Outcome::Blocked);
        let failures = self.cursor.finish_call(
            &self.record.tool_calls[index],
            self.propagate_errors && !verdict.interrupted,
        );
        failures.into_iter().for_each(|failure| self.fail(failure));
        Ok(())
    }

    fn on_ui(&mut self, call: UiCall, fact: Value) {
        let is_dialog = matches!(call.method.as_str(), "confirm" | "select" | "input" | "editor");
        let index = self.add(|record| &mut record.ui, Moment::Ui, call);
        self.connection.ui_calls.insert(fact["id"].as_u64().unwrap_or_default(), index);
        if is_dialog {
            self.connection.open_dialogs.insert(index);
        }
    }

    fn on_ui_return(&mut self, mut fact: Value) {
        if let Some(index) = fact["id"].as_u64().and_then(|id| self.connection.ui_calls.remove(&id))
        {
            self.record_mut().ui[index].return_value = fact["value"].take();
            self.connection.open_dialogs.remove(&index);
        }
    }

    fn on_extension_error(&mut self, error: ExtensionError) {
        let document = serde_json::json!(error);
        if !self.allowed_errors.iter().any(|pattern| pattern.matches(&document)) {
            self.fail(error.failure());
        }
        self.add(|record| &mut record.extension_errors, Moment::ExtensionError, error);
    }

    fn on_loaded(&mut self, plan: &Plan, loaded: Loaded) -> Result<(), Failure> {
        let broken = loaded.errors.into_iter().map(|LoadError { path, error }| {
            FailureKind::LoadError
                .because(format!("{}\nin {}", error.trim_end(), path.display()))
                .at(Place::Extension(path))
        });
        let mut failures: Vec<_> = broken.collect();
        if failures.is_empty() {
            failures.extend(
                plan.flags
                    .iter()
                    .filter_map(|(name, value)| flag_problem(name, value, &loaded.flags)),
            );
        }
        let last = failures.pop();
        failures.into_iter().for_each(|failure| self.fail(failure));
        last.map_or(Ok(()), Err)
    }

    fn on_inventory(&mut self, inventory: Inventory) {
        let names = |resources: &[Resource]| {
            resources.iter().map(|resource| resource.name.clone()).collect()
        };
        let record = self.record_mut();
        (record.tools, record.commands) = (names(&inventory.tools), names(&inventory.commands));
        record.skills = names(&inventory.skills);
        self.inventory = inventory;
    }

    /// Pi says nothing when a folder holds no extension, or a skill is malformed.
    fn on_ready(&mut self, plan: &Plan) -> Result<(), Failure> {
        let Inventory { extensions, skills, prompts, .. } = &self.inventory;
        let loaded =
            || extensions.iter().chain(skills.iter().chain(prompts).map(|resource| &resource.path));
        if let Some(empty) =
            plan.given.iter().find(|given| !loaded().any(|path| path.starts_with(given)))
        {
            let failure = FailureKind::LoadError
                .because(format!("Pi loaded nothing from {}", empty.display()));
            return Err(failure.at(Place::Extension(empty.clone())));
        }
        self.connection.ready = true;
        self.connection.ready_at.get_or_insert(self.record.mark());
        Ok(())
    }
}

fn flag_problem(
    name: &str,
    value: &FlagValue,
    registered: &[(String, Option<String>)],
) -> Option<Failure> {
    let kind = registered.iter().find(|(known, _)| known == name).map(|(_, kind)| kind.as_deref());
    let message = match (kind, value) {
        (None, _) => {
            let hint = suggest(name, registered.iter().map(|(known, _)| known.as_str()));
            format!("no extension registers the flag `{name}`: {hint}")
        }
        (Some(Some("boolean")), FlagValue::Text(text)) => {
            format!("the flag `{name}` takes true or false, not {text:?}")
        }
        (Some(Some("string")), FlagValue::Switch(on)) => {
            format!("the flag `{name}` takes text, not {on}")
        }
        _ => return None,
    };
    Some(FailureKind::LoadError.because(message))
}
