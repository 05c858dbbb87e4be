//! The script of a test: what the user does, and what the model replies.
//!
//! ```
//! # use harness_core::prelude::*;
//! let script = [
//!     when("Clean up", [calls("bash", json!({ "command": "rm -r build" })), says("Done.")]),
//!     reload(),
//!     when("/todos", []),
//! ];
//! ```

pub(crate) mod children;
pub(crate) mod cursor;
pub(crate) mod due;
mod entry;
pub(crate) mod reply;

pub use children::{Child, child};
pub use cursor::Progress;
pub use entry::{
    Action, Condition, Entry, compact, emit, fork, new_session, pause, press, reload, resize,
    restart, type_text, wait_for, wait_until, when,
};
pub use reply::{
    Reply, branch, calls, calls_with, calls_with_async, fails, parallel, reply_with, says,
};
