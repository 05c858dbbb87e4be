//! What the bridge reports.

use std::path::PathBuf;

use harness_core::record::{BusMessage, Definition, ExtensionError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::query::Inventory;

/// Something that happened in Pi's process.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Fact {
    /// This Pi lacks something that the bridge needs.
    Unsupported { what: String },
    /// Node waits for a debugger at this address.
    Inspecting { url: String },
    /// A source file was read, or looked for.
    Source { path: PathBuf },
    /// Pi has begun to compile this file, or with none has finished.
    Compiling { file: Option<PathBuf> },
    /// The extensions' factories have run.
    Loaded(Loaded),
    /// What is loaded has changed.
    Inventory(Inventory),
    /// A tool or a skill describes itself in a new way.
    Definition(Definition),
    /// A mocked tool exists.
    Mockable { tool: String },
    /// The session is saved to another file.
    SessionFile { path: Option<PathBuf> },
    /// The session has begun on a model that Pi knows or not, and whose provider an extension brought or not.
    StartingModel { is_known: bool, is_brought: bool },
    /// The extensions have seen `session_start`.
    Ready {},
    /// The system prompt that Pi built has changed.
    BasePrompt { text: String },
    /// One of Pi's own events, which is kept as it came.
    Event {
        kind: String,
        #[schemars(with = "Value")]
        event: Box<RawValue>,
    },
    /// A tool call is over. Its result follows as an event.
    CallEnded(CallEnding),
    /// The next message ends a run that was aborted.
    Aborted {},
    /// A new session was set up with this entry.
    Entry { entry: Value },
    /// An extension called `ctx.ui`.
    Ui { id: u64, method: String, args: Vec<Value> },
    /// That call returned.
    UiReturn { id: u64, value: Value },
    /// An extension published something.
    Bus(BusMessage),
    /// The event bus cannot be watched.
    NoBus {},
    /// A component drew a line that does not fit the terminal.
    TooWide { what: String, extension: String, line: String, width: usize, columns: usize },
    /// A handler or a renderer threw.
    ExtensionError(ExtensionError),
    /// Something threw with nothing to catch it, which will probably end Pi.
    Uncaught { stack: Option<String> },
    /// On a terminal, something was written with `console`.
    Console { text: String },
    /// One of a plug-in's own facts.
    PlugIn { name: String, fact: Value },
    /// An extension or a key asked Pi to quit.
    ShutdownRequested {},
    /// Pi is about to fire its last `session_shutdown`.
    Disposing {},
    /// It has seen that through.
    Disposed {},
}

/// How a call ended, as the bridge saw it.
#[derive(Deserialize, JsonSchema)]
pub struct CallEnding {
    pub id: String,
    pub stage: Stage,
    /// The reason of the hook that blocked it.
    pub reason: Option<String>,
    /// The stack of what the tool or a hook threw.
    pub stack: Option<String>,
    pub mocked: bool,
    /// The run had been aborted by the time the call ended.
    pub aborted: bool,
    /// The tool threw after the user had aborted.
    pub interrupted: bool,
}

/// How far a call got.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Rejected,
    Blocked,
    HookThrew,
    Allowed,
    Threw,
    Ran,
}

/// The outcome of loading the extensions.
#[derive(Deserialize, JsonSchema)]
pub struct Loaded {
    pub errors: Vec<LoadError>,
    pub flags: Vec<Flag>,
}

/// An extension that did not load.
#[derive(Deserialize, JsonSchema)]
pub struct LoadError {
    pub path: PathBuf,
    pub error: String,
    pub stack: Option<String>,
}

/// A flag that an extension registered.
#[derive(Deserialize, JsonSchema)]
pub struct Flag {
    pub name: String,
    /// `boolean` or `string`.
    pub kind: Option<String>,
}
