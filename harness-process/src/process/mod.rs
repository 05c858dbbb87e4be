//! Supervised processes: each dies with the test, along with everything that it started.
//!
//! Their pipes are served by plain threads, so a process can outlive the tokio runtime that started
//! it and be dropped without one.

mod launch;
mod output;
mod pipes;
mod running;

pub use launch::{Finished, Launch};
pub use output::Output;
pub use pipes::Input;
pub use running::{Descendant, Process, Signal};
