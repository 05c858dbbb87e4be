//! The messages between the client and the engine, one line of JSON each.
//!
//! The client numbers its own requests, functions, sessions and fixtures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harness_core::internal::PackedRecord;
use harness_core::{Mode, ToolCall};
use harness_scenario::internal::{TestOutcome, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::screen::ScreenData;

/// A line from the client.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum FromClient {
    /// The first line on a socket.
    Token(String),
    /// The client waits for an outcome with this id.
    Request { id: u64, request: Request },
    /// The call with this id returned.
    Returned { id: u64, value: Value },
    /// The call with this id threw.
    Threw { id: u64, message: String },
    /// A line from the bridge of a Pi in the client's process.
    Bridge {
        session: u64,
        #[schemars(with = "Value")]
        message: Box<RawValue>,
    },
}

/// A line to the client.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToClient {
    /// The first line.
    Version(String),
    /// The engine is about to hang up, for this reason.
    Refused(String),
    /// The request with this id is over.
    Outcome {
        id: u64,
        #[schemars(with = "Value")]
        value: Box<RawValue>,
        failure: Option<Failed>,
        warnings: Vec<String>,
    },
    /// Has the client call a function, and send what is `wanted` of it.
    Call { id: u64, function: u64, arguments: Vec<Value>, wanted: Wanted },
    /// A line for the bridge of a Pi in the client's process.
    Bridge { session: u64, line: String },
}

/// Why a request failed.
#[derive(Serialize, JsonSchema)]
pub struct Failed {
    /// The kind of the first failure.
    pub kind: &'static str,
    /// All the failures, and the transcript.
    pub text: String,
}

/// Something that the client has the engine do.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// Does everything but start Pi. `options` are a scenario's settings, whose paths start from `folder`.
    Prepare { session: u64, options: Value, folder: PathBuf, place: Place },
    /// Starts Pi.
    Launch { session: u64 },
    /// Plays a list of entries.
    Run { session: u64, entries: Value },
    /// Shuts Pi down, gives the last verdicts and removes the folders.
    Close { session: u64 },
    /// Does the same with no shutdown, once this many of the bridge's lines have been read.
    Abandon { session: u64, lines: u64 },
    /// Gives the verdicts that `abandon` would give, and lets Pi go on.
    Review { session: u64, lines: u64 },
    /// Matches a pattern on the record so far.
    Expect { session: u64, pattern: Value },
    /// Gives the record.
    Record { session: u64 },
    /// Gives the conversation as text.
    Transcript { session: u64, bus: bool },
    /// Gives the record as a snapshot holds it.
    Snapshot { session: u64, bus: bool },
    /// Gives the terminal, in `tui` mode.
    Screen { session: u64 },
    /// Gives what is shown with a failure: the end of the transcript, the log and the screen.
    Context { session: u64 },
    /// Gives the files and folders that Pi has loaded or looked for, if it tracks them.
    Sources { session: u64 },
    /// Adds a test that used these sessions to the HTML report.
    Report { test: TestOutcome, sessions: Vec<u64> },
    /// Gives the tool calls and the script's progress, once this many of the bridge's lines have been read.
    Progress { session: u64, lines: u64 },
    /// Makes a fake `pi`, and gives the folder that it is in.
    FakePi { fixture: u64 },
    /// Queues one of its replies.
    QueueReply { fixture: u64, reply: Map<String, Value> },
    /// Has it forget its replies and calls.
    ResetFake { fixture: u64 },
    /// Gives how often it has been called.
    CountCalls { fixture: u64 },
    /// Starts an MCP server whose tools `function` answers, and gives its URL.
    ServeMcp { fixture: u64, name: String, tools: BTreeMap<String, McpListing>, function: u64 },
    /// Packs and installs a package, and compares what Pi loads from it with `expect`.
    Install { fixture: u64, folder: PathBuf, pi: Option<String>, expect: Expected },
    /// Lets go of a session or a fixture.
    Release { id: u64 },
}

impl Request {
    /// The session whose verdicts and warnings the outcome has.
    pub(crate) fn session(&self) -> Option<u64> {
        match self {
            Self::Launch { session }
            | Self::Run { session, .. }
            | Self::Close { session }
            | Self::Review { session, .. }
            | Self::Abandon { session, .. } => Some(*session),
            _ => None,
        }
    }
}

/// What each request gives.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct Replies {
    prepare: Prepared,
    launch: (),
    run: (),
    close: (),
    abandon: (),
    review: (),
    expect: (),
    record: PackedRecord<'static>,
    transcript: String,
    snapshot: Value,
    screen: Option<ScreenData>,
    context: String,
    sources: Vec<String>,
    report: (),
    progress: Progress,
    fake_pi: String,
    queue_reply: (),
    reset_fake: (),
    count_calls: usize,
    serve_mcp: String,
    install: Installation,
    release: (),
}

/// Where Pi runs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Place {
    /// In a process of the engine's. `pi` is a version, `latest` or a path.
    Own { mode: String, pi: Option<String>, inspect: bool, track_sources: bool },
    /// In the client's process, which runs on the program `runtime` and imports the Pi in the folder `pi`.
    Guest {
        runtime: PathBuf,
        runtime_version: String,
        pi: PathBuf,
        cwd: Option<PathBuf>,
        strict: bool,
        /// Whether a rejected call and a nested call that fails are warnings too.
        forgives_failed_calls: bool,
    },
}

/// A session's folders.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Prepared {
    pub cwd: String,
    pub home: String,
    /// The module that joins a Pi in the client's process to the engine.
    pub guest_module: String,
    pub mode: Mode,
    pub pi_version: String,
    /// The values of the `harness.…` variables.
    pub variables: BTreeMap<String, String>,
}

/// How far a script has got.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub tool_calls: Vec<ToolCall>,
    pub nested_calls: Vec<ToolCall>,
    /// How many replies Pi has asked for.
    pub consumed: usize,
}

/// What a tool of an MCP server says about itself.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct McpListing {
    pub description: String,
    pub input_schema: Map<String, Value>,
    pub output_schema: Option<Map<String, Value>>,
    pub annotations: Option<Map<String, Value>>,
}

/// What a package must bring.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// Exactly this many extensions.
    pub extensions: Option<usize>,
    /// These tools, among any others.
    pub tools: Option<Vec<String>>,
    /// Exactly this many skills.
    pub skills: Option<usize>,
}

/// What Pi loaded from an installed package.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Installation {
    /// The folder of the installed copy.
    pub folder: String,
    pub extensions: usize,
    /// Whatever is wrong with the package.
    pub extension_errors: Vec<String>,
    pub tools: Vec<String>,
    pub skills: usize,
}
