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

mod action;
pub(crate) mod children;
pub(crate) mod cursor;
pub(crate) mod due;
mod entry;
pub(crate) mod interjection;
mod reply;

pub use action::{Action, Condition, MessagePattern, UserBash};
pub use children::{Child, child};
pub use cursor::Progress;
pub use entry::{
    Entry, advance, compact, emit, fork, fork_at, navigate_tree, new_session, pause, press, reload,
    resize, restart, switch_model, thinking_level, type_text, user_bash, wait_for, wait_until,
    when,
};
pub use interjection::Meanwhile;
pub use reply::{
    Reply, branch, calls, calls_with, calls_with_async, fails, parallel, reply_with, says,
};
