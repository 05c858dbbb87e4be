//! What the `pi-harness` binary does before it needs Node or Pi, and when it cannot have them.
#![allow(clippy::unwrap_used)]

mod commands;
mod generated;
mod links;
mod reports;
mod selection;
#[path = "../real_pi/support.rs"]
#[allow(dead_code, reason = "the rest is for tests that start Pi")]
mod support;

use std::process::Command;

use support::{Project, Ran};

const VALID: &str = "expect: { tools: [] }\n";

impl Project {
    /// The binary with an empty cache, and no way to a Node.
    fn offline(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        command.env("PI_HARNESS_NODE", "/no/node").env("PI_HARNESS_CACHE", self.path(".cache"));
        command
    }

    fn run_offline(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.offline(args))
    }
}
