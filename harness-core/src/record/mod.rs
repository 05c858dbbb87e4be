//! The record of a run: everything that a test can assert on.

mod items;
mod normalise;
mod request;
mod screen;
mod transcript;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

pub use items::{
    CustomEntry, Event, ExtensionError, Message, Outcome, PromptFile, Spawn, ToolBlocked, ToolCall,
    UiCall,
};
pub use normalise::Redactions;
pub use request::{ModelRequest, RequestMessage};
pub use screen::{Colour, Run, Screen, Style};
pub use transcript::Moment;

use crate::failure::Error;
use crate::mode::Mode;
use crate::pattern::{Pattern, Shape};

/// What happened in a run, to the parent agent. It only grows: a new session removes nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// How Pi ran.
    pub mode: Mode,
    /// The model's tool calls with their results, in call order.
    pub tool_calls: Vec<ToolCall>,
    /// Every call of `ctx.ui`.
    pub ui: Vec<UiCall>,
    /// The conversation, without system messages.
    pub messages: Vec<Message>,
    /// What the model was sent for each scripted reply.
    pub requests: Vec<ModelRequest>,
    /// Custom session entries.
    pub entries: Vec<CustomEntry>,
    /// Errors that handlers threw.
    pub extension_errors: Vec<ExtensionError>,
    /// The tools that the extensions registered.
    pub tools: Vec<String>,
    /// The commands that the extensions registered.
    pub commands: Vec<String>,
    /// The skills that were loaded.
    pub skills: Vec<String>,
    /// How often Pi retried a request.
    pub retries: usize,
    /// How often the conversation was compacted.
    pub compactions: usize,
    /// Calls of the fake `pi` and of stand-ins.
    pub spawns: Vec<Spawn>,
    /// Pi's standard output, in `rpc`, `print` and `json` mode.
    pub stdout: String,
    /// Pi's standard error, which is where extensions' logging goes.
    pub stderr: String,
    /// The exit code of the last Pi process that has ended.
    pub exit_code: Option<i32>,
    /// The terminal, in `tui` mode.
    pub screen: Option<Screen>,
    /// Pi's raw events.
    pub events: Vec<Event>,
    /// The order in which it all happened.
    pub timeline: Vec<Moment>,
    /// The run's temporary paths, which transcripts and snapshots hide.
    pub redactions: Redactions,
}

/// A point in a [`Record`], from which [`Record::document`] can look at what followed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    tool_calls: usize,
    ui: usize,
    messages: usize,
    requests: usize,
    entries: usize,
    extension_errors: usize,
    retries: usize,
    compactions: usize,
    spawns: usize,
    stdout: usize,
    stderr: usize,
    events: usize,
}

impl Mark {
    /// How many extension errors came before this point.
    pub fn extension_errors(&self) -> usize {
        self.extension_errors
    }

    /// This point, but with the output streams where they were at `other`.
    #[must_use]
    pub fn with_output_of(self, other: Self) -> Self {
        Self { stdout: other.stdout, stderr: other.stderr, ..self }
    }
}

impl Record {
    /// An empty record.
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            tool_calls: Vec::new(),
            ui: Vec::new(),
            messages: Vec::new(),
            requests: Vec::new(),
            entries: Vec::new(),
            extension_errors: Vec::new(),
            tools: Vec::new(),
            commands: Vec::new(),
            skills: Vec::new(),
            retries: 0,
            compactions: 0,
            spawns: Vec::new(),
            stdout: String::new(),
            stderr: String::new(),
            exit_code: None,
            screen: None,
            events: Vec::new(),
            timeline: Vec::new(),
            redactions: Redactions::default(),
        }
    }

    /// The names of the tools that were called, in call order.
    pub fn tool_sequence(&self) -> Vec<&str> {
        self.tool_calls.iter().map(|call| call.tool_name.as_str()).collect()
    }

    /// The calls of `tool`.
    pub fn tool_calls_for(&self, tool: &str) -> Vec<&ToolCall> {
        self.tool_calls.iter().filter(|call| call.tool_name == tool).collect()
    }

    /// The calls of `tool` that have a result.
    pub fn tool_results_for(&self, tool: &str) -> Vec<&ToolCall> {
        self.tool_calls_for(tool).into_iter().filter(|call| call.outcome.is_some()).collect()
    }

    /// The calls that a hook blocked.
    pub fn blocked_calls(&self) -> Vec<&ToolCall> {
        self.tool_calls.iter().filter(|call| call.blocked).collect()
    }

    /// The first blocked call as an error, for tests in which a block is a failure.
    pub fn ensure_not_blocked(&self) -> Result<(), ToolBlocked> {
        self.tool_calls.iter().try_for_each(ToolCall::ensure_not_blocked)
    }

    /// The calls of one `ctx.ui` method, such as `confirm` or `notify`.
    pub fn ui_calls_for(&self, method: &str) -> Vec<&UiCall> {
        self.ui.iter().filter(|call| call.method == method).collect()
    }

    /// Matches the record against a pattern, as a scenario's `expect` does.
    pub fn expect(&self, pattern: Value) -> Result<(), Error> {
        let failure = match self.pattern(&pattern) {
            Ok(pattern) => {
                let document = self.document(Mark::default(), &pattern);
                pattern.check(&document).err().map(|mismatch| mismatch.failure("the record"))
            }
            Err(failure) => Some(failure),
        };
        Error::from_failures(Vec::from_iter(failure), || self.recent_transcript())
            .map_or(Ok(()), Err)
    }

    /// Parses a pattern on this record, refusing the fields that it does not hold.
    pub(crate) fn pattern(&self, source: &Value) -> Result<Pattern, crate::Failure> {
        let pattern = Pattern::for_shape(source, &Shape::RECORD)?;
        let lacks =
            |field: &&str| matches!(*field, "files" | "json") || !self.mode.has_field(field);
        match Shape::RECORD.keys().filter(lacks).find(|field| pattern.names(field)) {
            Some(field) => Err(crate::FailureKind::Invalid.because(format!(
                "the record of a Rust test in {} mode has no `{field}`",
                self.mode
            ))),
            None => Ok(pattern),
        }
    }

    /// The present end of the record.
    pub fn mark(&self) -> Mark {
        Mark {
            tool_calls: self.tool_calls.len(),
            ui: self.ui.len(),
            messages: self.messages.len(),
            requests: self.requests.len(),
            entries: self.entries.len(),
            extension_errors: self.extension_errors.len(),
            retries: self.retries,
            compactions: self.compactions,
            spawns: self.spawns.len(),
            stdout: self.stdout.len(),
            stderr: self.stderr.len(),
            events: self.events.len(),
        }
    }

    /// The lists as they were at `mark`, with the rest as it is now and no timeline.
    #[must_use]
    pub fn until(&self, mark: Mark) -> Self {
        let mut record = Self { timeline: Vec::new(), ..self.clone() };
        record.tool_calls.truncate(mark.tool_calls);
        record.ui.truncate(mark.ui);
        record.messages.truncate(mark.messages);
        record.requests.truncate(mark.requests);
        record.entries.truncate(mark.entries);
        record.extension_errors.truncate(mark.extension_errors);
        record.spawns.truncate(mark.spawns);
        record.events.truncate(mark.events);
        record
    }

    /// The fields that `pattern` reads, with what has been added to them since `mark`.
    pub fn document(&self, since: Mark, pattern: &Pattern) -> Value {
        View { record: self, since, wanted: &|field| pattern.reads(field) }.to_value()
    }
}

struct View<'a> {
    record: &'a Record,
    since: Mark,
    wanted: &'a dyn Fn(&str) -> bool,
}

impl View<'_> {
    fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("a record has only text keys")
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { record, since, wanted } = self;
        let mut map = serializer.serialize_map(None)?;
        macro_rules! field {
            ($name:literal, $value:expr) => {
                if record.mode.has_field($name) && wanted($name) {
                    map.serialize_entry($name, &$value)?;
                }
            };
        }
        field!("toolSequence", record.tool_sequence()[since.tool_calls..]);
        field!("toolCalls", record.tool_calls[since.tool_calls..]);
        field!("ui", record.ui[since.ui..]);
        field!("messages", record.messages[since.messages..]);
        field!("requests", record.requests[since.requests..]);
        field!("entries", record.entries[since.entries..]);
        field!("extensionErrors", record.extension_errors[since.extension_errors..]);
        field!("tools", record.tools);
        field!("commands", record.commands);
        field!("skills", record.skills);
        field!("retries", (record.retries - since.retries));
        field!("compactions", (record.compactions - since.compactions));
        field!("spawns", record.spawns[since.spawns..]);
        field!("stdout", record.stdout[since.stdout..]);
        field!("stderr", record.stderr[since.stderr..]);
        field!("exitCode", record.exit_code);
        field!("screen", record.screen.as_ref().map(Screen::text));
        field!("events", record.events[since.events..]);
        map.end()
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        View { record: self, since: Mark::default(), wanted: &|_| true }.serialize(serializer)
    }
}
