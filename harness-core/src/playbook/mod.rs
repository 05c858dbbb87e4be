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

mod children;
mod cursor;
mod due;
mod entry;
mod reply;

#[doc(hidden)]
pub use children::Children;
pub use children::{Child, child};
pub use cursor::Progress;
#[doc(hidden)]
pub use cursor::{Cursor, Served};
#[doc(hidden)]
pub use due::{Due, Resolved, ResultChecks};
pub use entry::{
    Action, Condition, Entry, compact, emit, fork, new_session, pause, press, reload, resize,
    restart, type_text, wait_for, wait_until, when,
};
#[doc(hidden)]
pub use reply::Interjection;
pub use reply::{
    Reply, branch, calls, calls_with, calls_with_async, fails, parallel, reply_with, says,
};
