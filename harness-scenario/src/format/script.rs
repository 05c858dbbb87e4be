//! The keys of a script's entries and replies.

use harness_document::{At, Node};
use schemars::JsonSchema;
use serde::Deserialize;

use super::forms::{Cells, Map, OneOrMany, Text};

/// A turn (`when`) or an operation (`do`).
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Entry")]
pub(crate) struct EntryKeys {
    /// The user's prompt or slash command.
    pub when: Option<Text>,
    /// For `when`: the image files that are attached, or `data:` URLs.
    #[schemars(with = "Option<OneOrMany<Text>>")]
    pub images: Option<Node>,
    /// An operation.
    #[serde(rename = "do")]
    pub operation: Option<At<Operation>>,
    /// The model's replies. Without them, the model must not be asked.
    #[serde(default)]
    pub then: Vec<At<ReplyKeys>>,
    /// A pattern on the record of this entry alone.
    #[schemars(extend("x-pattern" = true))]
    pub expect: Option<Node>,
    /// For `emit`: the channel of the event bus.
    pub channel: Option<Text>,
    /// For `emit`: what is published.
    pub data: Option<Node>,
    /// For `wait` and `advance`: milliseconds.
    pub ms: Option<u64>,
    /// For `wait`: a pattern on the record so far.
    #[schemars(extend("x-pattern" = true))]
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
    /// For `bash`: what follows the `!`.
    pub command: Option<Text>,
    /// For `bash`: keeps it from the model, as `!!` does.
    pub hidden: Option<bool>,
    /// For `bash`: what it prints, in place of running.
    pub output: Option<Text>,
    /// For `bash`: how it ends, in place of running.
    pub exit_code: Option<i32>,
    /// For `model`: `provider/id`. For `tree`: a pattern on a message, or on its text.
    #[schemars(extend("x-pattern" = true))]
    pub to: Option<Node>,
    /// For `tree`: summarises the branch that is left.
    pub summarize: Option<bool>,
    /// For `fork`: a pattern on a prompt, or on its text. The default is the last prompt.
    #[schemars(extend("x-pattern" = true))]
    pub at: Option<Node>,
    /// For `thinking`: such as `off` or `high`.
    pub level: Option<Text>,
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
    Bash,
    Model,
    Thinking,
    Tree,
    Advance,
}

/// One reply of the model: `says`, `calls`, `parallel`, `fails` or `if`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Reply")]
pub(crate) struct ReplyKeys {
    /// Text. It may stand beside `calls` or `parallel`.
    pub says: Option<Text>,
    /// The tool to call.
    pub calls: Option<Text>,
    /// For `calls`: the arguments.
    pub with: Option<At<Map<Node>>>,
    /// For `calls`: a pattern on the call's record.
    #[schemars(extend("x-pattern" = true))]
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
    #[schemars(extend("x-pattern" = true))]
    pub condition: Option<Node>,
    /// For `if`: the reply when it matches.
    pub then: Option<Box<At<ReplyKeys>>>,
    /// For `if`: the reply when it does not.
    #[serde(rename = "else")]
    pub otherwise: Option<Box<At<ReplyKeys>>>,
    /// A pattern that the request must match.
    #[schemars(extend("x-pattern" = true))]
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
    /// What the user does while this reply is held open.
    pub meanwhile: Option<At<Vec<At<StepKeys>>>>,
    /// `length` ends the reply as one that reached the limit on tokens.
    pub stop: Option<Stop>,
    /// The headers of the provider's response.
    pub headers: Option<At<Map<Text>>>,
    // These take a function, which no file can hold.
    #[schemars(skip)]
    pub reply_with: Option<Node>,
    #[schemars(skip)]
    pub on_request: Option<Node>,
    #[schemars(skip)]
    pub on_result: Option<Node>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schemars(rename = "Usage")]
pub(crate) struct UsageKeys {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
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
    #[schemars(extend("x-pattern" = true))]
    pub pattern: Option<Node>,
    /// The model's replies to it.
    pub then: Vec<At<ReplyKeys>>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
enum Fails {
    Stream(StreamFault),
    Status(StatusKeys),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stop {
    Length,
}

/// What the user does during a reply: `steer`, `followUp` or `do`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "Meanwhile")]
#[expect(dead_code, reason = "an operation is lowered as an entry is")]
pub(crate) struct StepKeys {
    /// A steering message, as the user types it.
    pub steer: Option<Text>,
    /// A message for when the agent has finished, as the user types it.
    pub follow_up: Option<Text>,
    /// An operation.
    #[serde(rename = "do")]
    pub operation: Option<StepOperation>,
    /// A pattern on what this step adds to the record.
    #[schemars(extend("x-pattern" = true))]
    pub expect: Option<Node>,
    /// For `emit`: the channel of the event bus.
    pub channel: Option<Text>,
    /// For `emit`: what is published.
    pub data: Option<Node>,
    /// For `advance`: milliseconds.
    pub ms: Option<u64>,
    /// For `type`: the text.
    pub text: Option<Text>,
    /// For `press`: keys and chords, such as `Escape`.
    #[schemars(with = "Option<OneOrMany<Text>>")]
    pub keys: Option<Node>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StepOperation {
    Emit,
    Press,
    Type,
    Advance,
}
