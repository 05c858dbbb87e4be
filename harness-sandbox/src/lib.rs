//! Proves that a Pi package works once it is installed, and finds its common faults.
//!
//! A [`Package`] is packed and installed as Pi would install it. On the [`Installed`] copy you can
//! [`verify`](Installed::verify) what Pi loads, [`check`](Installed::check) it against every
//! [`Rule`], or run any playbook.
//!
#![doc = include_str!("../guide.md")]

mod git;
mod installed;
mod managers;
mod manifest;
mod npm;
mod package;
mod progress;
mod verify;

pub use harness_check::{Deep, Exploration, Finding, Reproduction, Rule, Severity, Unreached};
pub use harness_driver::prelude::*;
pub use harness_process::Home;
pub use harness_rpc::TestCli;
pub use installed::Installed;
pub use package::Package;
pub use verify::{Expect, Loaded, Verification};

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use harness_check::internal::{Probe, Report};
    pub use harness_driver::internal::{JOURNAL_VARIABLE, Journal};
}
