//! The record's fields. Each is declared here, and nowhere else.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::coverage::Coverage;
use super::items::{
    BusMessage, CustomEntry, Definition, Event, ExtensionError, Message, Spawn, ToolCall, UiCall,
};
use super::moment::Moment;
use super::outside::{HttpRequest, Leak, McpCall};
use super::redactions::Redactions;
use super::request::ModelRequest;
use super::screen::Screen;
use super::table::{Count, Growth, Items, Latest, Output, record};
use crate::mode::Mode::{self, Json, Print, Rpc, Session, Tui};
use crate::pattern::Shape::{self, Any, List, Map, Name, Number, Object, Open, Text, Texts};

record! {
    /// What happened in a run, to the parent agent. It only grows: a new session removes nothing.
    ///
    /// ```
    /// # use harness_core::prelude::*;
    /// let record = Record::new(Mode::Session);
    /// record.expect(json!({ "toolSequence": [], "retries": 0 }))?;
    /// # Ok::<(), Error>(())
    /// ```
    observed {
        /// The model's tool calls with their results, in call order.
        tool_calls: Vec<ToolCall> => "toolCalls", Items, List(&Shape::TOOL_CALL), _;
        /// Every call of `ctx.ui`.
        ui: Vec<UiCall> => "ui", Items, List(&Shape::UI_CALL), _;
        /// The conversation, without system messages.
        messages: Vec<Message> => "messages", Items, List(&Shape::MESSAGE), _;
        /// What the model was sent for each scripted reply.
        requests: Vec<ModelRequest> => "requests", Items, List(&Shape::REQUEST), _;
        /// Custom session entries.
        entries: Vec<CustomEntry> => "entries", Items, List(&Shape::CUSTOM_ENTRY), _;
        /// Errors that handlers and renderers threw.
        extension_errors: Vec<ExtensionError> => "extensionErrors", Items, List(&Shape::EXTENSION_ERROR), _;
        /// The tools that the extensions registered.
        tools: Vec<String> => "tools", Latest, List(&Name), _;
        /// The commands that the extensions registered.
        commands: Vec<String> => "commands", Latest, List(&Name), _;
        /// The skills that were loaded.
        skills: Vec<String> => "skills", Latest, List(&Name), _;
        /// How often Pi retried a request.
        retries: usize => "retries", Count, Number, _;
        /// How often the conversation was compacted.
        compactions: usize => "compactions", Count, Number, _;
        /// Calls of the fake `pi` and of stand-ins. In a run that has none, the real programs that the extensions started.
        spawns: Vec<Spawn> => "spawns", Items, List(&Shape::SPAWN), _;
        /// Pi's standard output, in `rpc`, `print` and `json` mode.
        stdout: String => "stdout", Output, Text, Rpc | Print | Json;
        /// Pi's standard error, which is where extensions' logging goes.
        stderr: String => "stderr", Output, Text, Session | Rpc | Print | Json;
        /// The exit code of the last Pi process that has ended.
        exit_code: Option<i32> => "exitCode", Latest, Number, Rpc | Print | Json | Tui;
        /// The terminal, in `tui` mode.
        screen: Option<Screen> => "screen", Latest, Text, Tui;
        /// Pi's raw events.
        events: Vec<Event> => "events", Items, List(&Open(&[("type", Name)])), _;
        /// The calls that a tool or codemode made, in call order.
        nested_calls: Vec<ToolCall> => "nestedCalls", Items, List(&Shape::TOOL_CALL), _;
        /// The extensions' HTTP requests. Unless HTTP is mocked, only their methods and URLs are known.
        http: Vec<HttpRequest> => "http", Items, List(&Shape::HTTP_REQUEST), _;
        /// Calls of the mock MCP servers' tools.
        mcp_calls: Vec<McpCall> => "mcpCalls", Items, List(&Shape::MCP_CALL), _;
        /// What the extensions left running after a shutdown, and then what a Pi that goes on has running now.
        leaks: Vec<Leak> => "leaks", Leaks, List(&Shape::LEAK), _;
        /// In a run that has stand-ins, the real programs that the extensions started beside them.
        other_programs: Vec<Spawn> => "otherPrograms", Items, List(&Shape::SPAWN), _;
        /// What the extensions published on the event bus.
        bus: Vec<BusMessage> => "bus", Items, List(&Shape::BUS_MESSAGE), _;
    }
    kept {
        /// Each version of what the extensions' tools and skills tell the model about themselves.
        definitions: Vec<Definition>;
        /// In `tui` mode, what the extensions wrote with `console`, which the terminal soon draws over.
        console: String;
        /// The lines of the extensions that ran, if the test asked for that.
        coverage: Coverage;
        /// The order in which it all happened.
        timeline: Vec<Moment>;
        /// The run's temporary paths, which transcripts and snapshots hide.
        redactions: Redactions;
        /// Of `http`, `spawns` and `mcpCalls`, those that no mock fills in this run.
        unmocked: BTreeSet<&'static str>;
        /// Whether this Pi's event bus is out of reach, so that `bus` says nothing.
        lacks_bus: bool;
        /// Whether snapshots and the transcript have `bus`.
        shows_bus: bool;
        /// In `tui` mode, whether the last entry left a component or a dialog waiting for keys.
        awaits_keys: bool;
    }
}

/// A list that gains items, and ends with some that the next look replaces.
struct Leaks;

impl Growth<Vec<Leak>> for Leaks {
    fn end(leaks: &Vec<Leak>) -> usize {
        leaks.partition_point(|leak| !leak.still_running)
    }

    fn rewind(leaks: &mut Vec<Leak>, end: usize) {
        leaks.truncate(end);
    }

    fn since(leaks: &Vec<Leak>, start: usize) -> impl Serialize {
        Items::since(leaks, start)
    }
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
    /// The `wanted` fields, with what has been added to them since a mark.
    pub(super) fn to_value(&self, since: Mark, wanted: &dyn Fn(&str) -> bool) -> serde_json::Value {
        self.write(since, wanted, serde_json::value::Serializer)
            .expect("a record has only text keys")
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.write(Mark::default(), &|_| true, serializer)
    }
}
