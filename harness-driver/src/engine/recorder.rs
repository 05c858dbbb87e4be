//! Builds the record. It judges nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use harness_core::record::{CustomEntry, Definition, Message, Moment, UiCall};
use harness_core::{Failure, FailureKind, Mode, Outcome, Record, Spawn, ToolCall};
use harness_process::MAX_OUTPUT_BYTES;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::{CallEnding, Stage};
use crate::query::{Inventory, Resource};

/// Where the record holds a call.
#[derive(Clone, Copy)]
pub(crate) enum CallIndex {
    Models(usize),
    Nested(usize),
}

/// A call that has its result.
pub(crate) struct Finished {
    pub(crate) index: CallIndex,
    pub(crate) ending: CallEnding,
}

pub(crate) struct Recorder {
    /// Shared with the test between runs, and copied only if Pi does something meanwhile.
    pub(crate) record: Arc<Record>,
    pub(crate) inventory: Inventory,
    /// How many answers the model has finished.
    answers: usize,
    /// Calls that have started, by their ids, each with its ending once that is known.
    running: HashMap<String, (CallIndex, Option<CallEnding>)>,
    /// Where the record holds each UI call that has not returned, by the bridge's id.
    ui_calls: HashMap<u64, usize>,
    pub(super) open_dialogs: BTreeSet<usize>,
    spawns: HashMap<(usize, u64), usize>,
}

pub(super) fn text_of(value: &Value) -> String {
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

fn message_of(raw: &Value) -> Option<Message> {
    let mut message = Message::default();
    message.role = text_of(&raw["role"]);
    message.text = content_text(&raw["content"]);
    let text = |key: &str| raw[key].as_str().map(str::to_owned);
    match message.role.as_str() {
        "assistant" => {
            (message.stop_reason, message.error_message) =
                (text("stopReason"), text("errorMessage"))
        }
        "toolResult" | "custom" => {
            (message.custom_type, message.details) = (text("customType"), raw["details"].clone())
        }
        "user" => {}
        _ => return None,
    }
    Some(message)
}

/// The message that an entry of the session holds, if it holds one.
pub(crate) fn message_of_entry(mut entry: Value) -> Option<Message> {
    if entry["type"] != "custom_message" {
        return message_of(&entry["message"]);
    }
    entry["role"] = "custom".into();
    message_of(&entry)
}

impl Recorder {
    pub(super) fn new(record: Record) -> Self {
        let (inventory, answers, running, ui_calls, open_dialogs, spawns) = Default::default();
        Self {
            record: Arc::new(record),
            inventory,
            answers,
            running,
            ui_calls,
            open_dialogs,
            spawns,
        }
    }

    pub(crate) fn record_mut(&mut self) -> &mut Record {
        Arc::make_mut(&mut self.record)
    }

    /// Adds an item to one of the record's lists and to its timeline, and gives its index.
    pub(crate) fn add<T>(
        &mut self,
        list: fn(&mut Record) -> &mut Vec<T>,
        moment: fn(usize) -> Moment,
        item: T,
    ) -> usize {
        let record = self.record_mut();
        let index = list(record).len();
        list(record).push(item);
        record.timeline.push(moment(index));
        index
    }

    /// Another process has started, whose bridge counts from the start.
    pub(super) fn reconnect(&mut self) {
        self.ui_calls.clear();
        self.open_dialogs.clear();
    }

    pub(super) fn call(&self, index: CallIndex) -> &ToolCall {
        match index {
            CallIndex::Models(index) => &self.record.tool_calls[index],
            CallIndex::Nested(index) => &self.record.nested_calls[index],
        }
    }

    /// `scripted` is the step and the arguments of the script's call with this event's id.
    pub(super) fn start_call(&mut self, mut event: Value, scripted: Option<(usize, Value)>) {
        let mut call = ToolCall::default();
        call.tool_call_id = text_of(&event["toolCallId"]);
        call.tool_name = text_of(&event["toolName"]);
        call.parent_tool_call_id = event["parentToolCallId"].as_str().map(str::to_owned);
        let parent = call.parent_tool_call_id.as_ref().and_then(|id| self.running.get(id));
        let step =
            parent.map_or(self.answers.saturating_sub(1), |(index, _)| self.call(*index).step);
        (call.step, call.input) = scripted
            .filter(|_| call.parent_tool_call_id.is_none())
            .unwrap_or_else(|| (step, event["args"].take()));
        let (id, record) = (call.tool_call_id.clone(), self.record_mut());
        let index = if call.parent_tool_call_id.is_some() {
            record.nested_calls.push(call);
            CallIndex::Nested(record.nested_calls.len() - 1)
        } else {
            record.tool_calls.push(call);
            CallIndex::Models(record.tool_calls.len() - 1)
        };
        self.running.insert(id, (index, None));
    }

    pub(super) fn end_call(&mut self, ending: CallEnding) {
        if let Some((_, slot)) = self.running.get_mut(&ending.id) {
            *slot = Some(ending);
        }
    }

    /// Whether a nested call has ended and lacks its result, which no message will bring.
    pub(super) fn awaits_nested_result(&self) -> bool {
        self.running.values().any(|running| matches!(running, (CallIndex::Nested(_), Some(_))))
    }

    /// Gives a call its result. It gets no outcome if the bridge did not see what became of it.
    pub(super) fn finish_call(
        &mut self,
        id: &str,
        mut result: Value,
        is_error: bool,
    ) -> Option<Finished> {
        let (index, ending) = self.running.remove(id)?;
        let (ending, record) = (ending?, self.record_mut());
        let (moment, call) = match index {
            CallIndex::Models(index) => (Moment::ToolCall(index), &mut record.tool_calls[index]),
            CallIndex::Nested(index) => {
                (Moment::NestedCall(index), &mut record.nested_calls[index])
            }
        };
        record.timeline.push(moment);
        call.text = content_text(&result["content"]);
        let mut take = |key| result.get_mut(key).map(Value::take).unwrap_or_default();
        call.content = Vec::deserialize(take("content")).unwrap_or_default();
        call.details = take("details");
        call.is_error = is_error;
        call.mocked = ending.mocked;
        call.block_reason.clone_from(&ending.reason);
        call.outcome = match ending.stage {
            Stage::Ran if is_error => Some(Outcome::Error),
            Stage::Ran => Some(Outcome::Ok),
            Stage::Threw => Some(Outcome::Threw),
            Stage::Blocked => Some(Outcome::Blocked),
            Stage::HookThrew => Some(Outcome::HookThrew),
            Stage::Rejected | Stage::Allowed if ending.aborted => Some(Outcome::Error),
            Stage::Rejected if is_error => Some(Outcome::Rejected),
            Stage::Rejected | Stage::Allowed => None,
        };
        call.blocked = call.outcome == Some(Outcome::Blocked);
        Some(Finished { index, ending })
    }

    /// One of Pi's messages as the record would hold it; `None` for a role that it leaves out.
    pub(super) fn read_message(&mut self, raw: &Value) -> Option<Message> {
        let message = message_of(raw)?;
        self.answers += usize::from(message.role == "assistant");
        Some(message)
    }

    /// Adds a partial result to the call that is running.
    pub(super) fn add_update(&mut self, event: Value) {
        let Some(&(index, _)) = self.running.get(&text_of(&event["toolCallId"])) else { return };
        let partial = &event["partialResult"];
        let update = json!({ "text": content_text(&partial["content"]), "content": partial["content"], "details": partial["details"] });
        match index {
            CallIndex::Models(index) => self.record_mut().tool_calls[index].updates.push(update),
            CallIndex::Nested(index) => self.record_mut().nested_calls[index].updates.push(update),
        }
    }

    pub(super) fn add_custom_entry(&mut self, entry: Value) {
        let entry = CustomEntry::deserialize(entry).unwrap_or_default();
        self.add(|record| &mut record.entries, Moment::Entry, entry);
    }

    pub(super) fn add_compaction(&mut self) {
        self.record_mut().compactions += 1;
        self.record_mut().timeline.push(Moment::Compaction);
    }

    pub(super) fn add_definition(&mut self, definition: Definition) {
        // Another process of the same run reports them all again.
        if !self.record.definitions.contains(&definition) {
            self.record_mut().definitions.push(definition);
        }
    }

    pub(super) fn start_ui_call(&mut self, id: u64, method: String, args: Vec<Value>) {
        let is_dialog = matches!(method.as_str(), "confirm" | "select" | "input" | "editor");
        let mut call = UiCall::default();
        (call.method, call.args) = (method, args);
        let index = self.add(|record| &mut record.ui, Moment::Ui, call);
        self.ui_calls.insert(id, index);
        if is_dialog {
            self.open_dialogs.insert(index);
        }
    }

    pub(super) fn finish_ui_call(&mut self, id: u64, value: Value) {
        if let Some(index) = self.ui_calls.remove(&id) {
            self.record_mut().ui[index].return_value = value;
            self.open_dialogs.remove(&index);
        }
    }

    pub(super) fn set_inventory(&mut self, inventory: Inventory) {
        let names = |resources: &[Resource]| {
            resources.iter().map(|resource| resource.name.clone()).collect()
        };
        let record = self.record_mut();
        (record.tools, record.commands) = (names(&inventory.tools), names(&inventory.commands));
        record.skills = names(&inventory.skills);
        self.inventory = inventory;
    }

    /// Adds a call of a stand-in, or replaces it when more of its input has arrived.
    pub(crate) fn put_spawn(&mut self, overlay: usize, id: u64, spawn: Spawn) {
        match self.spawns.get(&(overlay, id)) {
            Some(&index) => self.record_mut().spawns[index] = spawn,
            None => {
                let index = self.add(|record| &mut record.spawns, Moment::Spawn, spawn);
                self.spawns.insert((overlay, id), index);
            }
        }
    }

    pub(crate) fn add_stdout(&mut self, text: &str) -> Result<(), Failure> {
        match self.record.mode {
            // The command line sends extensions' logging to stderr, and so does a session.
            Mode::Session => self.add_stderr(text),
            Mode::Tui => Ok(()),
            _ => append(&mut self.record_mut().stdout, text, "stdout"),
        }
    }

    pub(crate) fn add_stderr(&mut self, text: &str) -> Result<(), Failure> {
        append(&mut self.record_mut().stderr, text, "stderr")
    }

    pub(super) fn add_console(&mut self, text: &str) -> Result<(), Failure> {
        append(&mut self.record_mut().console, text, "the console")
    }
}

fn append(stream: &mut String, text: &str, name: &str) -> Result<(), Failure> {
    if stream.len() + text.len() > MAX_OUTPUT_BYTES {
        return Err(FailureKind::Limit
            .because(format!("Pi wrote more than {MAX_OUTPUT_BYTES} bytes to {name}")));
    }
    stream.push_str(text);
    Ok(())
}
