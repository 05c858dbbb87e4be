//! The keys of a scenario file. The reader, its hints and the JSON Schema all come from these types.
//!
//! A key that takes several forms is kept as a `Node` and told apart when the scenario is lowered,
//! since an untagged enum would lose the position and the message of an error.

use std::borrow::Cow;

use harness_core::{Api, Mode};
use harness_document::{At, Node};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

pub(crate) type Map<T> = IndexMap<String, T>;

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
    /// Extension files or package folders, in load order.
    #[serde(default)]
    pub extensions: Vec<Text>,
    /// Skill files or folders.
    #[serde(default)]
    pub skills: Vec<Text>,
    /// Lets Pi find extensions, skills, prompts and context files in the run's own folders.
    #[serde(default)]
    pub discover: bool,
    /// Values of the flags that extensions register.
    #[serde(default)]
    pub flags: Map<Text>,
    /// Replaces Pi's system prompt.
    pub system_prompt: Option<Text>,
    /// The active tools.
    pub tools: Option<Vec<Text>>,
    /// Merged into Pi's `settings.json`.
    pub settings: Option<At<Map<Node>>>,
    /// The scripted model.
    #[serde(default)]
    pub model: ModelKeys,
    /// Added to the clean environment.
    pub env: Option<At<Map<Text>>>,
    /// A folder that is copied into the working directory.
    pub fixture: Option<Text>,
    /// Files to write, by path. `~/` is the isolated home.
    pub files: Option<At<Map<Text>>>,
    /// What tools return in place of running. In a list, the last repeats.
    #[schemars(with = "Option<Map<OneOrMany<MockResult>>>")]
    pub mock_tools: Option<At<Map<Node>>>,
    /// The user's answers to dialogs. In `tui` mode, `false` leaves dialogs on the screen.
    #[serde(rename = "mockUI")]
    #[schemars(with = "Option<MockUi>")]
    pub mock_ui: Option<Node>,
    /// The replies of a fake `pi`. The last repeats.
    #[schemars(with = "Option<OneOrMany<PiReplyKeys>>")]
    pub mock_pi: Option<Node>,
    /// The replies of stand-ins on `PATH`, by command. The last repeats.
    #[schemars(with = "Option<Map<OneOrMany<CommandReplyKeys>>>")]
    pub mock_commands: Option<At<Map<Node>>>,
    /// Scripts for real child agents.
    #[serde(default)]
    pub children: Vec<At<ChildKeys>>,
    /// Whether a tool that throws or is rejected fails the scenario. The default is true.
    pub propagate_errors: Option<bool>,
    /// `process` gives a `session` scenario a Node process of its own.
    pub isolation: Option<Isolation>,
    /// The size of the terminal in `tui` mode.
    pub terminal: Option<TerminalKeys>,
    /// The limit for the whole scenario.
    pub timeout_ms: Option<std::num::NonZeroU64>,
    /// Compares the normalised record with a `.snap` file.
    pub snapshot: Option<At<bool>>,
    /// What the user does and the model replies.
    #[serde(default)]
    pub script: Vec<At<EntryKeys>>,
    /// A pattern on the whole record, after shutdown.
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

/// A number of columns or rows.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
pub(crate) struct Cells(pub u16);

impl TryFrom<u64> for Cells {
    type Error = String;

    fn try_from(cells: u64) -> Result<Self, String> {
        let fitting = u16::try_from(cells).ok().filter(|cells| (2..=1000).contains(cells));
        fitting
            .map(Self)
            .ok_or_else(|| format!("a terminal has 2 to 1000 columns and rows, not {cells}"))
    }
}

/// A turn (`when`) or an operation (`do`).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Entry")]
pub(crate) struct EntryKeys {
    /// The user's prompt or slash command.
    pub when: Option<Text>,
    /// An operation.
    #[serde(rename = "do")]
    pub operation: Option<At<Operation>>,
    /// The model's replies. Without them, the model must not be asked.
    #[serde(default)]
    pub then: Vec<At<ReplyKeys>>,
    /// A pattern on the record of this entry alone.
    pub expect: Option<Node>,
    /// For `emit`: the channel of the event bus.
    pub channel: Option<Text>,
    /// For `emit`: what is published.
    pub data: Option<Node>,
    /// For `wait`: milliseconds.
    pub ms: Option<u64>,
    /// For `wait`: a pattern on the record so far.
    pub until: Option<Node>,
    /// For `type`: the text.
    pub text: Option<Text>,
    /// For `press`: keys and chords, such as `Enter` and `Ctrl+C`.
    #[schemars(with = "Option<OneOrMany<Text>>")]
    pub keys: Option<Node>,
    /// For `resize`.
    pub cols: Option<Cells>,
    /// For `resize`.
    pub rows: Option<Cells>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Operation {
    NewSession,
    Reload,
    Fork,
    Compact,
    Restart,
    Emit,
    Wait,
    Type,
    Press,
    Resize,
}

/// One reply of the model: `says`, `calls`, `parallel`, `fails` or `if`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Reply")]
pub(crate) struct ReplyKeys {
    /// Text.
    pub says: Option<Text>,
    /// The tool to call.
    pub calls: Option<Text>,
    /// For `calls`: the arguments.
    pub with: Option<At<Map<Node>>>,
    /// For `calls`: a pattern on the call's record.
    pub expect: Option<Node>,
    /// For `calls`: names for regular expressions on the result's text.
    pub capture: Option<At<Map<Text>>>,
    /// Several `calls` in one reply.
    pub parallel: Option<At<Vec<At<ReplyKeys>>>>,
    /// A fault of the provider.
    #[schemars(with = "Option<Fails>")]
    pub fails: Option<Node>,
    /// A pattern on the request, which chooses between `then` and `else`.
    #[serde(rename = "if")]
    pub condition: Option<Node>,
    /// For `if`: the reply when it matches.
    pub then: Option<Box<At<ReplyKeys>>>,
    /// For `if`: the reply when it does not.
    #[serde(rename = "else")]
    pub otherwise: Option<Box<At<ReplyKeys>>>,
    /// A pattern that the request must match.
    pub sees: Option<Node>,
    /// Names for regular expressions on the request's text; the last match counts.
    pub capture_request: Option<At<Map<Text>>>,
    /// Reasoning that comes before the reply.
    pub thinks: Option<Text>,
    /// The token counts to report.
    pub usage: Option<UsageKeys>,
    /// How long the model waits first.
    pub delay_ms: Option<u64>,
    /// The user aborts once the text or the tool has started.
    pub abort: Option<At<bool>>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Usage")]
pub(crate) struct UsageKeys {
    pub input: u64,
    pub output: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StreamFault {
    Cut,
    Stall,
    Overflow,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StatusFault")]
pub(crate) struct StatusKeys {
    /// The HTTP status, from 400 to 599.
    pub status: At<u16>,
    /// The error's message.
    pub message: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Child")]
pub(crate) struct ChildKeys {
    /// A pattern on the child's first request. Without one, any child matches.
    #[serde(rename = "match")]
    pub pattern: Option<Node>,
    /// The model's replies to it.
    pub then: Vec<At<ReplyKeys>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ToolResult")]
pub(crate) struct ResultKeys {
    /// Text, or a list of Pi's content blocks.
    pub content: Option<Node>,
    /// What hooks and renderers see.
    pub details: Option<Node>,
    /// Marks the result as an error.
    #[serde(default)]
    pub is_error: bool,
    /// The tool throws this message instead.
    pub throws: Option<Text>,
}

/// Each takes an answer, `null` to cancel, or a list of these in which the last repeats.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Answers")]
#[expect(dead_code, reason = "the answers are lowered from their nodes, with their keys' places")]
pub(crate) struct AnswerKeys {
    /// The default is true.
    pub confirm: Option<Node>,
    /// An index or an option's text. The default is 0.
    pub select: Option<Node>,
    /// The default is empty text.
    pub input: Option<Node>,
    /// The default is empty text.
    pub editor: Option<Node>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "PiReply")]
pub(crate) struct PiReplyKeys {
    /// A pattern on the spawn; the reply serves only those that match.
    #[serde(rename = "match")]
    pub pattern: Option<Node>,
    /// The child's answer. The default echoes its task.
    pub output: Option<Text>,
    /// Events to print in place of the answer.
    pub jsonl: Option<At<Vec<Node>>>,
    /// Written to standard error.
    pub stderr: Option<Text>,
    /// The default is 0.
    #[serde(default)]
    pub exit_code: u8,
    /// How long it waits first.
    pub delay_ms: Option<u64>,
    /// The same as `delayMs`.
    pub delay: Option<At<u64>>,
    /// Files that it writes, by path.
    pub write_files: Option<At<Map<Text>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "CommandReply")]
pub(crate) struct CommandReplyKeys {
    /// A pattern on the spawn; the reply serves only those that match.
    #[serde(rename = "match")]
    pub pattern: Option<Node>,
    /// Written to standard output.
    pub stdout: Option<Text>,
    /// Written to standard error.
    pub stderr: Option<Text>,
    /// The default is 0.
    #[serde(default)]
    pub exit_code: u8,
    /// How long it waits first.
    pub delay_ms: Option<u64>,
}

/// Text, for which a number or a boolean may stand.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Text(pub At<String>);

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum MockResult {
    Text(Text),
    Result(ResultKeys),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum MockUi {
    Answers(AnswerKeys),
    Off(bool),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum Fails {
    Stream(StreamFault),
    Status(StatusKeys),
}

fn modes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "enum": Mode::ALL }, "minItems": 1 })
}

fn apis(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": [Api::OpenAiCompletions, Api::AnthropicMessages, Api::OpenAiResponses] })
}
