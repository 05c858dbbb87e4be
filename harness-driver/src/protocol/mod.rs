//! The messages between the engine and the bridge, one line of JSON each.
//!
//! `js/protocol.d.ts` is generated from these types, and this crate's `protocol.md` follows a turn through them.

pub mod commands;
mod config;
mod facts;
mod questions;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use commands::{Command, Request};
pub use config::{Config, PlugInConfig};
pub use facts::{CallEnding, Fact, Flag, LoadError, Loaded, Stage};
pub use questions::{Answers, Question};

/// A line from the bridge.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum FromBridge {
    /// Something happened.
    Fact(Fact),
    /// The bridge waits for an answer with this id.
    Question { id: u64, question: Question },
    /// The command with this id is over.
    Reply { id: u64, result: CommandResult },
}

/// A line to the bridge.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToBridge {
    /// The engine waits for a reply with this id.
    Command { id: u64, command: Box<Command> },
    /// The answer to the question with this id.
    Answer { id: u64, value: Value },
}

/// How a command ended.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CommandResult {
    /// It was done, and gave this.
    Done(Value),
    /// Pi would not do it, for this reason.
    Refused(String),
    /// The bridge's own code threw this.
    Fault(String),
}
