//! Serves the engine to the TypeScript client in the npm package. This is `pi-harness serve`.
//!
//! The client only passes on what a test wrote and calls its functions. The script, the model, the
//! record and the verdicts are all here. The messages may change in any release, so a client works
//! only with the engine of its own version.

mod client;
mod connection;
mod fixtures;
mod guest;
mod head_start;
mod packages;
#[allow(missing_docs, reason = "a message's own comment covers its plain fields")]
mod protocol;
mod screen;
mod server;
mod session;

pub use server::Server;

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::protocol::{FromClient, Replies, ToClient};
}
