//! A scripted model on a loopback port. It speaks OpenAI chat completions, OpenAI responses and
//! Anthropic messages, and needs neither Node nor Pi.
//!
//! ```
//! use std::sync::Arc;
//! use harness_model::{Api, ModelServer, Script, says};
//!
//! # #[tokio::main] async fn main() -> std::io::Result<()> {
//! let script = Arc::new(Script::new([says("Hello.")]));
//! let server = ModelServer::builder().start(script.clone()).await?;
//! println!("{} with key {}", server.base_url(Api::OpenAiCompletions), server.token());
//!
//! // No client asked for the reply.
//! assert!(script.verify().is_err());
//! # Ok(()) }
//! ```
//!
#![doc = include_str!("../guide.md")]

mod body;
mod exchange;
mod request;
mod responder;
mod script;
mod server;
mod shortcut;
mod wire;

pub use async_trait::async_trait;
pub use harness_core::playbook::{branch, calls, calls_with, fails, parallel, reply_with, says};
pub use harness_core::record::RequestMessage;
pub use harness_core::{
    Answer, AnswerCall, Api, Error, Failure, FailureKind, Fault, ModelRequest, Reply, Usage,
};
pub use responder::{Hold, Incoming, Responder};
pub use script::Script;
pub use serde_json::json;
pub use server::{ModelServer, ModelServerBuilder};

/// The provider's name in [`ModelServer::models_json`].
pub const PROVIDER: &str = "harness";

/// The model's id in [`ModelServer::models_json`].
pub const MODEL: &str = "scripted";

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::server::Port;
    pub use crate::shortcut::{Outcome, Post, Shortcut};
}
