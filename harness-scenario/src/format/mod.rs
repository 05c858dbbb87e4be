//! The keys of a scenario file. The reader, its hints and the JSON Schema all come from these types.
//!
//! A key that takes several forms is kept as a `Node` and told apart when the scenario is lowered,
//! since an untagged enum would lose the position and the message of an error.
//!
//! `x-pattern` marks a key that takes a pattern, and `x-guest` a setting that leaves Pi's process as it is.
//! The published schema has neither.

mod forms;
mod mocks;
mod script;

use harness_core::{Api, Mode};
use harness_document::{At, Node};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use forms::OneOrMany;
pub(crate) use forms::{Cells, Map, Text};
pub(crate) use mocks::{
    AnswerKeys, CommandReplyKeys, HttpReplyKeys, McpServerKeys, McpToolKeys, PiReplyKeys,
    ResultKeys,
};
use mocks::{MockResult, MockUi};
pub(crate) use script::{
    ChildKeys, EntryKeys, Operation, ReplyKeys, StatusKeys, StepKeys, StreamFault,
};

/// A test of Pi extensions, for pi-harness.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Scenario")]
pub(crate) struct ScenarioKeys {
    /// The JSON Schema, for editors.
    #[serde(rename = "$schema")]
    pub _schema: Option<Text>,
    /// The version of the format: 1.
    #[schemars(range(min = 1, max = 1), with = "Option<u32>")]
    #[serde(rename = "version")]
    pub _version: Option<Node>,
    /// The name in reports. The default is the file's.
    pub name: Option<Text>,
    /// A note for readers.
    #[serde(rename = "description")]
    pub _description: Option<Text>,
    /// Scenarios that inherit the other keys of this file.
    #[schemars(with = "Option<Vec<ScenarioKeys>>")]
    pub tests: Option<Node>,
    /// How Pi runs; each mode gives a result. The default is `session`.
    #[schemars(schema_with = "modes", default)]
    pub modes: Option<At<Vec<Mode>>>,
    /// Extension files, package folders or Pi's own such as `builtin:mcp`, in load order.
    #[serde(default)]
    #[schemars(extend("x-guest" = true))]
    pub extensions: Vec<Text>,
    /// Skill files or folders.
    #[serde(default)]
    #[schemars(extend("x-guest" = true))]
    pub skills: Vec<Text>,
    /// Lets Pi find extensions, skills, prompts and context files in the run's own folders.
    #[serde(default)]
    pub discover: bool,
    /// Values of the flags that extensions register.
    #[serde(default)]
    #[schemars(extend("x-guest" = true))]
    pub flags: Map<Text>,
    /// Replaces Pi's system prompt.
    #[schemars(extend("x-guest" = true))]
    pub system_prompt: Option<Text>,
    /// The active tools.
    #[schemars(extend("x-guest" = true))]
    pub tools: Option<Vec<Text>>,
    /// Merged into Pi's `settings.json`.
    #[schemars(extend("x-guest" = true))]
    pub settings: Option<At<Map<Node>>>,
    /// The scripted model.
    #[serde(default)]
    #[schemars(extend("x-guest" = true))]
    pub model: ModelKeys,
    /// Further models that the script answers for: `provider/id`, or an object.
    #[serde(default)]
    #[schemars(with = "Vec<FurtherModel>")]
    #[schemars(extend("x-guest" = true))]
    pub models: Vec<Node>,
    /// Whether Pi trusts the project. `ask` fires `project_trust`.
    #[schemars(schema_with = "trust", default)]
    pub trust: Option<Node>,
    /// The date and time at which the extensions' clock stands until `do: advance`.
    pub clock: Option<Text>,
    /// Where Pi's agent folder lies, in the working directory or, with `~/`, in the isolated home.
    pub agent_dir: Option<Text>,
    /// Added to the clean environment.
    pub env: Option<At<Map<Text>>>,
    /// A folder that is copied into the working directory.
    #[schemars(extend("x-guest" = true))]
    pub fixture: Option<Text>,
    /// Files to write, by path. `~/` is the isolated home.
    #[schemars(extend("x-guest" = true))]
    pub files: Option<At<Map<Text>>>,
    /// What tools return in place of running. In a list, the last repeats.
    #[schemars(with = "Option<Map<OneOrMany<MockResult>>>")]
    #[schemars(extend("x-guest" = true))]
    pub mock_tools: Option<At<Map<Node>>>,
    /// The user's answers to dialogs. In `tui` mode, `false` leaves dialogs on the screen.
    #[serde(rename = "mockUI")]
    #[schemars(with = "Option<MockUi>")]
    #[schemars(extend("x-guest" = true))]
    pub mock_ui: Option<Node>,
    /// The replies of a fake `pi`. The last repeats.
    #[schemars(with = "Option<OneOrMany<PiReplyKeys>>")]
    pub mock_pi: Option<Node>,
    /// The replies of stand-ins on `PATH`, by command. The last repeats.
    #[schemars(with = "Option<Map<OneOrMany<CommandReplyKeys>>>")]
    pub mock_commands: Option<At<Map<Node>>>,
    /// The replies to the extensions' HTTP requests. With this key, nothing leaves the machine.
    #[schemars(with = "Option<OneOrMany<HttpReplyKeys>>")]
    pub mock_http: Option<Node>,
    /// MCP servers on loopback, by name.
    pub mock_mcp: Option<At<Map<McpServerKeys>>>,
    /// Scripts for real child agents.
    #[serde(default)]
    #[schemars(extend("x-guest" = true))]
    pub children: Vec<At<ChildKeys>>,
    /// Whether a tool that throws or is rejected fails the scenario. The default is true.
    #[schemars(extend("x-guest" = true))]
    pub propagate_errors: Option<bool>,
    /// `process` gives a `session` scenario a Node process of its own.
    pub isolation: Option<Isolation>,
    /// The size of the terminal in `tui` mode.
    pub terminal: Option<TerminalKeys>,
    /// The limit for the whole scenario.
    #[schemars(extend("x-guest" = true))]
    pub timeout_ms: Option<std::num::NonZeroU64>,
    /// Compares the normalised record with a `.snap` file. `{ bus: true }` adds the event bus to it.
    #[schemars(with = "Option<Snapshot>")]
    pub snapshot: Option<Node>,
    /// What the user does and the model replies.
    #[serde(default)]
    pub script: Vec<At<EntryKeys>>,
    /// A pattern on the whole record, after shutdown.
    #[schemars(extend("x-pattern" = true))]
    pub expect: Option<Node>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Isolation {
    Process,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Model")]
pub(crate) struct ModelKeys {
    /// The provider API.
    #[schemars(schema_with = "apis", default)]
    pub api: Option<Api>,
    /// In tokens.
    pub context_window: Option<std::num::NonZeroU64>,
    /// The answer to Pi's own summary requests.
    pub summary: Option<Text>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Terminal")]
pub(crate) struct TerminalKeys {
    /// The default is 80.
    pub cols: Option<Cells>,
    /// The default is 24.
    pub rows: Option<Cells>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "FurtherModel")]
pub(crate) struct FurtherModelKeys {
    /// `provider/id`.
    pub id: Text,
    /// The default is that of `model`.
    #[schemars(schema_with = "apis", default)]
    pub api: Option<Api>,
    /// In tokens.
    pub context_window: Option<std::num::NonZeroU64>,
    /// Whether it has thinking levels.
    pub reasoning: Option<bool>,
    /// Whether it takes images.
    pub images: Option<bool>,
    /// Its prices for a million tokens.
    pub cost: Option<CostKeys>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schemars(rename = "Cost")]
pub(crate) struct CostKeys {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum FurtherModel {
    Name(String),
    Keys(FurtherModelKeys),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SnapshotOptions")]
pub(crate) struct SnapshotKeys {
    /// Whether it has what the extensions published on the event bus.
    pub bus: bool,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum Snapshot {
    Switch(bool),
    Keys(SnapshotKeys),
}

fn trust(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": [true, false, "ask"] })
}

fn modes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "enum": Mode::ALL }, "minItems": 1 })
}

fn apis(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": [Api::OpenAiCompletions, Api::AnthropicMessages, Api::OpenAiResponses] })
}
