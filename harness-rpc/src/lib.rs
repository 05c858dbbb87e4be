//! Drives the real `pi` command.
//!
//! [`TestCli`] runs the same playbooks and mocks as `harness-session`, in the modes of the command
//! line. [`RpcClient`] speaks to `pi --mode rpc` and is useful to any Rust program.
//!
#![doc = include_str!("../test-cli.md")]
#![cfg_attr(feature = "tui", doc = include_str!("../terminal.md"))]
#![doc = include_str!("../rpc-client.md")]

mod agents;
mod client;
mod command;
mod drivers;
mod response;
mod session_log;
mod state_files;
mod wire;

pub use agents::PiAgentManager;
pub use client::{DialogRequest, EventStream, RpcBuilder, RpcClient, RpcEvent, RpcOptions, RpcRun};
pub use command::{Command, Image, QueueMode, StreamingBehavior};
pub use drivers::TestCli;
pub use harness_core::Dialog;
pub use harness_driver::prelude::*;
pub use harness_mockpi::{CommandReply, StandIn};
pub use harness_process::{Exit, Home, Launch, Selection, Signal, Toolchain};
pub use response::Response;
pub use session_log::{LogEntry, LoggedCall, LoggedResult, SessionLog};
pub use state_files::StateFiles;
