//! Finds the faults of an installed Pi package, on the real Pi and with no test written.
//!
//! Tests use this crate through `harness-sandbox`, which installs the package.
//!
//! ```text
//!  inputs ─► trial on real Pi ─► sightings, each with its step ─► rules ─► confirm, shrink ─► findings
//!     ▲                                  │
//!     └────────── new coverage ──────────┘
//! ```

mod arguments;
mod evidence;
mod explore;
mod layout;
mod observation;
mod observe;
mod plain;
mod probe;
mod report;
mod reproduction;
mod rules;
mod subject;
mod trial;
mod vocabulary;

pub use explore::Deep;
pub use report::{Exploration, Finding, Unreached};
pub use reproduction::Reproduction;
pub use rules::{Rule, Severity};

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::explore::explore;
    pub use crate::layout::{Layout, NPM_ROOT};
    pub use crate::plain::{Loading, check, compatibility, load};
    pub use crate::probe::Probe;
    pub use crate::report::Report;
    pub use crate::subject::{Cause, Gap, Packing, Subject};
}
