//! Runs a playbook against Pi, whichever way Pi was started.
//!
//! Tests use this crate through `harness-session` or `harness-rpc`. Each of those supplies a
//! `Driver`, which starts and stops Pi; the script, the mocks, the record and the verdicts are
//! all here, so they cannot differ between modes.

mod builder;
mod driver;
mod link;
mod live;
mod plan;
mod query;
mod responder;
mod runner;
mod test_pi;

#[doc(hidden)]
pub use async_trait::async_trait;
pub use builder::{Builder, FlagValue};
#[doc(hidden)]
pub use driver::Driver;
#[doc(hidden)]
pub use link::{Link, StdoutHandler};
pub use live::Live;
#[doc(hidden)]
pub use plan::Plan;
pub use query::{CommandInfo, Inventory, Resource, SessionState, ToolInfo};
pub use test_pi::TestPi;

/// Everything that a test names. The driver crates re-export all of it.
pub mod prelude {
    pub use harness_core::playbook::Progress;
    pub use harness_core::prelude::*;
    pub use harness_process::remove_file_if_possible;

    pub use crate::{Builder, CommandInfo, Inventory, Live, SessionState, TestPi, ToolInfo};
}
