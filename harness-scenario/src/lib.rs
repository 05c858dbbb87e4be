//! Reads, runs and reports scenario files: tests of Pi extensions that need no Rust.
//!
//! ```
//! use harness_scenario::{Mode, Scenario};
//!
//! let text = "script: [{ when: Hello, then: [{ says: Hi. }] }]";
//! let scenarios = Scenario::parse("hello.pi.yaml".as_ref(), text.as_bytes())?;
//! assert_eq!(scenarios[0].name(), "hello");
//! scenarios[0].check_mode(Mode::Rpc)?;
//! # Ok::<(), harness_scenario::Invalid>(())
//! ```
//!
#![doc = include_str!("../guide.md")]

mod format;
mod libtest;
mod lower;
mod recording;
pub mod report;
mod result;
mod run;
mod scenario;
mod schema;
mod script;
mod snapshot;
mod stepwise;
mod suite;
mod variables;

pub use harness_core::{Error, FailureKind, Mode, Record};
pub use harness_document::{self as document, Invalid};
pub use harness_process::{Home, Selection, SetupError, Toolchain};
pub use libtest::run_as_tests;
pub use recording::{Note, Recording};
pub use result::{CaseFailure, CaseResult, Status};
pub use run::RunOptions;
pub use scenario::{FILE_ENDINGS, Scenario};
pub use schema::schema;
pub use snapshot::Snapshots;
pub use suite::{
    Case, Event, Exclusion, Filter, Reporter, Schedule, Shard, Suite, Summary, Tally, Verdict,
    Watch, discover, is_scenario_file,
};

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::report::coverage::table as coverage_table;
    pub use crate::report::html::{TestOutcome, TestPage};
    pub use crate::schema::{entry_keys, guest_keys, schema_with};
    pub use crate::script::{Caller, Wanted};
    pub use crate::stepwise::{Opening, Stepwise, Venue, View};
    pub use crate::suite::announce_retirements;
}
