//! Runs a playbook against Pi, whichever way Pi was started.
//!
//! Tests use this crate through `harness-session` or `harness-rpc`. Each of those supplies a
//! `Driver`, which starts and stops Pi; the script, the mocks, the record and the verdicts are
//! all here, so they cannot differ between modes.

mod builder;
mod driver;
mod engine;
mod flag;
mod frames;
mod images;
mod journal;
mod link;
mod live;
mod mcp;
mod meanwhile;
mod models;
mod observer;
mod plan;
mod plug_in;
mod plug_ins;
#[allow(missing_docs, reason = "a message's own comment covers its plain fields")]
mod protocol;
mod query;
mod responder;
mod runner;
mod scripts;
mod servers;
mod test_pi;
#[cfg(test)]
mod tests;
mod time_limit;
mod transport;
mod trust;
mod workspace;

pub use builder::Builder;
pub use flag::FlagValue;
pub use live::Live;
pub use mcp::{McpServer, McpTool};
pub use models::ScriptedModel;
pub use plug_ins::http::{HttpFault, HttpReply};
pub use query::{CommandInfo, Inventory, Resource, SessionState, ToolInfo};
pub use test_pi::TestPi;
pub use trust::Trust;

/// Everything that a test names. The driver crates re-export all of it.
pub mod prelude {
    pub use harness_core::playbook::{Action, Condition, MessagePattern, Progress};
    pub use harness_core::prelude::*;
    pub use harness_core::record::{
        Definition, FileCoverage, Mark, Moment, PromptFile, Redactions, StyledText,
    };
    pub use harness_core::{Dialog, Key, Place, ToolMock};
    pub use harness_process::{
        Descendant, Home, Overlay, Pi, Selection, SetupError, Toolchain, remove_file_if_possible,
    };

    pub use crate::{
        Builder, CommandInfo, FlagValue, HttpFault, HttpReply, Inventory, Live, McpServer, McpTool,
        Resource, ScriptedModel, SessionState, TestPi, ToolInfo, Trust,
    };
}

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use async_trait::async_trait;

    pub use crate::builder::{BuilderInternals, builder};
    pub use crate::driver::Driver;
    pub use crate::engine::Phase;
    pub use crate::images::attachment_file;
    pub use crate::journal::{Doing, JOURNAL_VARIABLE, Journal};
    pub use crate::link::{DriveError, Link, StdoutHandler, Terminal};
    pub use crate::models::THINKING_LEVELS;
    pub use crate::observer::Observer;
    pub use crate::plan::Plan;
    pub use crate::plug_in::{Consequences, Messages, PlugIn};
    pub use crate::plug_ins::clock::{Clock, parse_time};
    pub use crate::plug_ins::coverage::LineCoverage;
    pub use crate::plug_ins::http::HttpMock;
    pub use crate::plug_ins::leaks::Leaks;
    pub use crate::plug_ins::unmocked::Unmocked;
    pub use crate::protocol::*;
    pub use crate::scripts::{BRIDGE, Scripts};
    pub use crate::test_pi::TestPiInternals;
    pub use crate::transport::{FarEnd, Memory, Socket, Transport};
}
