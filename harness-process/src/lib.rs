//! Finds or installs Node and Pi, and runs programs isolated and supervised.
//!
//! This is the only crate that starts processes. Nothing here changes the environment or the
//! working directory of the test process.
//!
#![doc = include_str!("../processes.md")]

mod cache;
mod error;
mod files;
mod home;
mod jsonl;
mod overlay;
mod platform;
mod process;
mod pruning;
mod scratch;
mod timeout;
mod toolchain;
mod variables;

pub use cache::Cache;
pub use error::SetupError;
pub use home::Home;
pub use overlay::{Overlay, OverlayEvent, OverlayObserver};
pub use platform::Exit;
pub use process::{Descendant, Finished, Input, Launch, Output, Process, Signal};
pub use scratch::{Scratch, remove_file_if_possible};
pub use timeout::default_timeout;
pub use toolchain::{DEFAULT_PI, Node, OLDEST_PI, Pi, Selection, Toolchain, find_on_path};

/// The most that a run keeps of one of Pi's output streams.
pub const MAX_OUTPUT_BYTES: usize = 256 << 20;

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::Context;
    pub use crate::files::write_file;
    pub use crate::home::ISOLATION_FLAGS;
    pub use crate::platform::{
        HAS_LINKS, Listener, OTHER_SHELL, RealPath, create_private_folder, fits_on_path,
        follow_launcher, identity_and_change, install_stand_in, interrupt, is_same_variable, link,
        make_writable, optional_bash, program_at, write_executable,
    };
    pub use crate::toolchain::{
        Conda, SESSION_LOG, Standalone, cached_package, has_default_pi, is_standalone, log_session,
        published_pis, running_toolchain,
    };
    pub use crate::variables::{home_variables, names_a_run_folder, set_variable};

    pub mod jsonl {
        pub use crate::jsonl::*;
    }
}
