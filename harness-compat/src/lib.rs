//! Finds what a package names that a version of Pi lacks, also on lines that no test reaches.
//!
//! The TypeScript compiler checks the package against that Pi's own types. Tests use this crate
//! through the rule `pi-api` of `check`, and through `compat`, which also bisects the versions.

mod changelog;
mod mismatch;
mod survey;
mod versions;

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::changelog::entries_between;
    pub use crate::mismatch::Mismatch;
    pub use crate::survey::{Survey, TYPESCRIPT, install_compiler};
    pub use crate::versions::*;
}
