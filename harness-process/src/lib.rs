//! Finds or installs Node and Pi, and runs programs isolated and supervised.
//!
//! This is the only crate that starts processes. Nothing here changes the environment or the
//! working directory of the test process.

mod cache;
mod error;
mod home;
#[doc(hidden)]
pub mod jsonl;
mod overlay;
mod platform;
mod process;
mod scratch;
mod timeout;
mod toolchain;

pub use cache::Cache;
#[doc(hidden)]
pub use error::Context;
pub use error::SetupError;
pub use home::Home;
#[doc(hidden)]
pub use home::{ISOLATION_FLAGS, write_file};
pub use overlay::{Overlay, OverlayEvent, OverlayObserver};
pub use process::{Descendant, Exit, Finished, Input, Launch, Output, Process, Signal};
pub use scratch::{Scratch, remove_file_if_possible};
pub use timeout::default_timeout;
pub use toolchain::{DEFAULT_PI, Node, OLDEST_PI, Pi, Selection, Toolchain, find_on_path};

/// The most that a run keeps of one of Pi's output streams.
pub const MAX_OUTPUT_BYTES: usize = 256 << 20;
