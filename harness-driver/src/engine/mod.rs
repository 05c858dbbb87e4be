//! All that is known about a run, and what follows from each new fact.
//!
//! Nothing here does I/O, waits, or runs one of the test's closures: it hands those back as effects.

mod evidence;
mod judge;
mod life;
mod recorder;
mod requests;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness_core::internal::{Cursor, ResultChecks};
use harness_core::record::{Event, Moment};
use harness_core::{Failure, FailureKind, Record, ToolCall};
use harness_process::Exit;
use harness_process::internal::jsonl::quote;
use serde_json::Value;

pub use judge::Phase;
pub(crate) use judge::Rules;
use judge::{Judge, unsupported};
use life::Life;
pub(crate) use recorder::message_of_entry;
use recorder::{CallIndex, Finished, Recorder, text_of};
use requests::Requests;

use crate::plug_in::{AnyPlugIn, Consequences};
use crate::protocol::Fact;
use crate::protocol::commands::ToPlugIn;

/// Something that has to be done outside the engine.
pub(crate) enum Effect {
    /// Run the script's checks on a call.
    Check(ResultChecks, Box<ToolCall>),
    /// Send a command that nothing waits for.
    Command(ToPlugIn),
    /// Tell the person at the terminal.
    Announce(String),
}

pub(crate) struct Engine {
    pub(crate) recorder: Recorder,
    pub(crate) judge: Judge,
    pub(crate) cursor: Cursor,
    pub(crate) life: Life,
    pub(crate) requests: Requests,
    /// Counts agent runs and direct model calls.
    pub(crate) runs: usize,
    pub(crate) compaction_cancelled: bool,
    pub(crate) base_prompt: Option<Arc<str>>,
    pub(crate) session_file: Option<PathBuf>,
    pub(crate) sources: BTreeSet<PathBuf>,
    /// The failures of the children's scripts, if the test ended now.
    pub(crate) children_left: Vec<Failure>,
    pub(crate) effects: Vec<Effect>,
    plug_ins: Vec<Box<dyn AnyPlugIn>>,
    /// The next message ends a run that was aborted.
    aborted: bool,
}

impl Engine {
    pub(crate) fn new(record: Record, rules: Rules, plug_ins: Vec<Box<dyn AnyPlugIn>>) -> Self {
        Self {
            requests: Requests::new(record.mode.is_interactive() && !rules.is_guest),
            recorder: Recorder::new(record),
            // Suites that were written for pi-test-harness assert these ids.
            cursor: if rules.is_guest {
                Cursor::numbering_calls("playbook-tc-")
            } else {
                Cursor::default()
            },
            judge: Judge::new(rules),
            life: Life::default(),
            runs: 0,
            compaction_cancelled: false,
            base_prompt: None,
            session_file: None,
            sources: BTreeSet::new(),
            children_left: Vec::new(),
            effects: Vec::new(),
            plug_ins,
            aborted: false,
        }
    }

    pub(crate) fn record(&self) -> &Arc<Record> {
        &self.recorder.record
    }

    /// Another process, or another session in a host, takes over the run.
    pub(crate) fn connect(&mut self) -> u64 {
        let (generation, stderr_from) = (self.life.generation + 1, self.record().stderr.len());
        self.life = Life { generation, stderr_from, connected: true, ..Life::default() };
        self.recorder.reconnect();
        generation
    }

    /// An error ends the run.
    pub(crate) fn on_fact(&mut self, fact: Fact) -> Result<(), Failure> {
        self.life.compiling = None;
        match fact {
            Fact::Compiling { file } => self.life.compiling = file,
            Fact::Unsupported { what } => return Err(unsupported(&what)),
            Fact::Inspecting { url } => self.effects.push(Effect::Announce(format!(
                "waiting for a debugger at {url}\nAttach your editor, or open chrome://inspect."
            ))),
            Fact::Source { path } => drop(self.sources.insert(path)),
            Fact::Loaded(loaded) => self.judge.on_loaded(loaded),
            Fact::Inventory(inventory) => self.recorder.set_inventory(inventory),
            Fact::Definition(definition) => self.recorder.add_definition(definition),
            Fact::Mockable { tool } => self.judge.on_mockable(&tool),
            Fact::SessionFile { path } => self.session_file = path,
            Fact::StartingModel { is_known, is_brought } => {
                self.judge.on_starting_model(is_known, is_brought)
            }
            Fact::Ready {} => {
                self.judge.on_ready(&self.recorder.inventory);
                if !self.judge.is_dead() {
                    self.life.ready_at.get_or_insert(self.recorder.record.mark());
                }
            }
            Fact::BasePrompt { text } => self.base_prompt = Some(text.into()),
            Fact::Event { kind, event } => self.on_event(&kind, event.get())?,
            Fact::CallEnded(ending) => self.recorder.end_call(ending),
            Fact::Aborted {} => self.aborted = true,
            Fact::Entry { entry } => self.on_entry(entry)?,
            Fact::Ui { id, method, args } => self.recorder.start_ui_call(id, method, args),
            Fact::UiReturn { id, value } => self.recorder.finish_ui_call(id, value),
            Fact::Bus(message) => drop(self.recorder.add(|record| &mut record.bus, Moment::Bus, message)),
            Fact::NoBus {} => self.recorder.record_mut().lacks_bus = true,
            Fact::TooWide { what, extension, line, width, columns } => self.judge.warn(format!(
                "`render:{what}` drew a line of {width} columns on a terminal of {columns}: {:?}\nin {extension}\n\
                 Pi clips it in its full-screen mode, and crashes on it in its regular mode: \
                 `settings: {{ tuiMode: \"regular\" }}` makes this a failure",
                harness_core::internal::head(&line, 60)
            )),
            Fact::ExtensionError(error) => {
                self.judge.on_extension_error(self.recorder.record.extension_errors.len(), &error);
                self.recorder.add(
                    |record| &mut record.extension_errors,
                    Moment::ExtensionError,
                    error,
                );
            }
            Fact::Uncaught { stack } => self.life.uncaught = stack,
            Fact::Console { text } => self.recorder.add_console(&text)?,
            Fact::PlugIn { name, fact } => drop(self.on_plug_in(&name, fact)?),
            Fact::ShutdownRequested {} => self.life.shutdown_requested = true,
            Fact::Disposing {} => self.life.disposing_at = Some(self.record().mark()),
            Fact::Disposed {} => self.life.disposed = true,
        }
        Ok(())
    }

    /// Hands a fact to its plug-in, and gives the plug-in's answer.
    pub(crate) fn on_plug_in(&mut self, name: &str, fact: Value) -> Result<Value, Failure> {
        let plug_in =
            self.plug_ins.iter_mut().find(|plug_in| plug_in.name() == name).ok_or_else(|| {
                FailureKind::Protocol
                    .because(format!("the plug-in `{name}` is no part of this run"))
            })?;
        let record = self.recorder.record_mut();
        let mut run = Consequences::new(record);
        let answer = plug_in.on_fact(fact, &mut run)?;
        self.life.retirement = self.life.retirement.take().or(run.retirement);
        run.failures.into_iter().for_each(|failure| self.judge.fail(failure));
        let commands =
            run.commands.into_iter().map(|command| ToPlugIn { name: name.to_owned(), command });
        self.effects.extend(commands.map(Effect::Command));
        Ok(answer)
    }

    fn on_event(&mut self, kind: &str, json: &str) -> Result<(), Failure> {
        self.recorder.record_mut().events.push(Event::new(kind, json));
        self.requests.on_event(kind, json, || self.recorder.record.mark());
        let parsed = || {
            serde_json::from_str::<Value>(json).map_err(|error| unreadable(&error, json.as_bytes()))
        };
        match kind {
            "agent_start" => self.runs += 1,
            "message_end" => self.on_message(parsed()?["message"].take())?,
            "tool_execution_start" => {
                let event = parsed()?;
                let scripted = self.cursor.sent_call(&text_of(&event["toolCallId"]));
                self.recorder
                    .start_call(event, scripted.map(|(step, input)| (step, input.clone())));
            }
            "tool_execution_end" if self.recorder.awaits_nested_result() => {
                let mut event = parsed()?;
                if !event["parentToolCallId"].is_null() {
                    self.on_result(
                        &text_of(&event["toolCallId"]),
                        event["isError"] == true,
                        event["result"].take(),
                    )?;
                }
            }
            "tool_execution_update" => self.recorder.add_update(parsed()?),
            "auto_retry_start" => self.recorder.record_mut().retries += 1,
            "compaction_end" => {
                let event = parsed()?;
                self.compaction_cancelled = event["aborted"] == true;
                if event["result"].is_object() {
                    self.recorder.add_compaction();
                }
            }
            "entry_appended" => self.on_entry(parsed()?["entry"].take())?,
            _ => {}
        }
        Ok(())
    }

    fn on_entry(&mut self, mut entry: Value) -> Result<(), Failure> {
        if entry["type"] == "custom" {
            self.recorder.add_custom_entry(entry);
        } else if entry["type"] == "custom_message" {
            // One that a handler returns at the end of a turn has no message event.
            entry["role"] = "custom".into();
            self.on_message(entry)?;
        }
        Ok(())
    }

    fn on_message(&mut self, raw: Value) -> Result<(), Failure> {
        let aborted = std::mem::take(&mut self.aborted);
        let Some(message) = self.recorder.read_message(&raw) else { return Ok(()) };
        match message.role.as_str() {
            "assistant"
                if !self.judge.on_answer(
                    self.recorder.record.messages.len(),
                    &message,
                    aborted,
                ) =>
            {
                return Ok(());
            }
            "toolResult" => {
                self.on_result(&text_of(&raw["toolCallId"]), raw["isError"] == true, raw)?
            }
            _ => {}
        }
        self.recorder.add(|record| &mut record.messages, Moment::Message, message);
        Ok(())
    }

    fn on_result(&mut self, id: &str, is_error: bool, result: Value) -> Result<(), Failure> {
        let Some(Finished { index, ending }) = self.recorder.finish_call(id, result, is_error)
        else {
            return Ok(());
        };
        let call = self.recorder.call(index);
        if call.outcome.is_none() {
            return Err(unsupported(&format!(
                "Pi ran `{}` out of the bridge's sight",
                call.tool_name
            )));
        }
        if let CallIndex::Nested(index) = index {
            self.judge.on_nested_call(index, call, &ending);
            return Ok(());
        }
        let checks = self.cursor.finish_call(call);
        if !checks.may_fail {
            self.judge.on_call(call, &ending, checks.place.clone());
        }
        if !checks.is_empty() {
            self.effects.push(Effect::Check(checks, Box::new(call.clone())));
        }
        Ok(())
    }

    pub(crate) fn on_exit(&mut self, exit: Exit) {
        self.recorder.record_mut().exit_code = exit.code();
        self.life.exit = Some(exit);
        let Self { judge, recorder, life, .. } = self;
        judge.on_exit(exit, recorder.record.mode, life, || evidence::evidence(recorder, life));
        self.life.connected = false;
    }

    /// Ends the turn. Replies that are left, and checks that never got a result, are failures.
    pub(crate) fn end_turn(&mut self) {
        let mut faults = self.cursor.end_turn();
        for fault in faults.iter_mut().filter(|_| self.recorder.record.awaits_keys) {
            fault.message += "\nthe turn ended with a component or a dialog still waiting for keys: `press` those that close it";
        }
        self.judge.on_turn_end(faults);
    }

    /// What Pi was doing and last wrote, as further lines of a message.
    pub(crate) fn evidence(&self) -> String {
        let hints = self
            .plug_ins
            .iter()
            .filter_map(|plug_in| plug_in.evidence())
            .map(|hint| format!("\n{hint}"));
        evidence::evidence(&self.recorder, &self.life) + &hints.collect::<String>()
    }

    /// What would be a failure if the test ended now.
    pub(crate) fn leftovers(&mut self) -> Vec<Failure> {
        let plug_ins = self.plug_ins.iter().flat_map(|plug_in| plug_in.leftovers());
        let unused = self.judge.unused_mocks(self.record()).into_iter();
        let all = unused.chain(self.children_left.iter().cloned()).chain(plug_ins);
        all.filter(|failure| !self.judge.forgives(failure)).collect()
    }
}

pub(crate) fn unreadable(error: &serde_json::Error, json: &[u8]) -> Failure {
    FailureKind::Protocol
        .because(format!("cannot read what Pi reported ({error}): {}", quote(json)))
}
