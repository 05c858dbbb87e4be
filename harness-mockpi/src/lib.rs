//! A fake `pi` executable, and recording stand-ins for any other command.
//!
//! Each is a small program in a private folder that asks the test process what to do. Neither needs
//! Node or an async runtime, and neither changes the test process's `PATH`.
//!
//! ```
//! use std::process::Command;
//! use harness_mockpi::{MockPi, PiReply};
//!
//! let pi = MockPi::new()?;
//! pi.on_call(PiReply::output("42"));
//!
//! let child = Command::new(pi.path()).args(["-p", "Add up"]).output()?;
//!
//! assert_eq!(child.stdout, b"42\n");
//! assert_eq!(pi.spawns()[0].task.as_deref(), Some("Add up"));
//! pi.verify()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
#![doc = include_str!("../guide.md")]

mod call;
mod files;
mod gate;
mod handles;
mod json;
mod ledger;
mod pi;
mod plan;
mod reply;
mod server;
mod wire;

pub use gate::Gate;
pub use handles::{MockPi, StandIn};
pub use harness_core::record::PromptFile;
pub use harness_core::{Error, Failure, FailureKind, Pattern, Spawn};
pub use harness_process::{Overlay, SetupError, Signal};
pub use reply::{CommandReply, PiReply};
pub use serde_json::json;

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::handles::terse_pi;
    pub use crate::reply::printing;
}
