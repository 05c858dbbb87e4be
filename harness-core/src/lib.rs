//! The vocabulary of pi-harness: playbooks, mocks, patterns and the record of a run.
//!
//! Nothing here does I/O. Tests use these types through `harness-session` or `harness-rpc`, which
//! re-export them.

mod answer;
mod callback;
mod failure;
mod key;
mod mock_tool;
mod mock_ui;
mod mode;
mod paths;
pub mod pattern;
pub mod playbook;
pub mod record;
mod text;

pub use answer::{Answer, AnswerCall, Api, Fault, Usage};
pub use failure::{Error, Failure, FailureKind, Place};
pub use key::Key;
pub use mock_tool::{ToolMock, ToolResult};
pub use mock_ui::{Choice, Dialog, MockUi};
pub use mode::Mode;
pub use pattern::Pattern;
pub use playbook::{Entry, Reply};
pub use record::{ModelRequest, Outcome, Record, Spawn, ToolCall};

/// Everything that a test names. The driver crates re-export all of it.
pub mod prelude {
    pub use crate::playbook::{
        Child, Entry, Meanwhile, Reply, UserBash, advance, branch, calls, calls_with,
        calls_with_async, child, compact, emit, fails, fork, fork_at, navigate_tree, new_session,
        parallel, pause, press, reload, reply_with, resize, restart, says, switch_model,
        thinking_level, type_text, user_bash, wait_for, wait_until, when,
    };
    pub use crate::record::{
        BusMessage, Colour, Coverage, CustomEntry, Event, ExtensionError, HttpRequest, Leak,
        McpCall, Message, ModelRequest, Outcome, Record, RequestMessage, Screen, Spawn, Style,
        ToolBlocked, ToolCall, UiCall,
    };
    pub use crate::{
        Api, Choice, Error, Failure, FailureKind, Fault, MockUi, Mode, Pattern, ToolResult,
    };
    pub use serde_json::{Value, json};
}

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::callback::{Pending, at_once, catch_panic, guarded};
    pub use crate::mock_tool::result_parts;
    pub use crate::paths::{slashed, slashed_path, with_slashes};
    pub use crate::pattern::parse::compile_regex;
    pub use crate::playbook::children::Children;
    pub use crate::playbook::cursor::{Cursor, Served};
    pub use crate::playbook::due::{Due, Resolved, ResultChecks};
    pub use crate::playbook::interjection::{Interjection, Step, take_apart};
    pub use crate::record::packed::PackedRecord;
    pub use crate::text::*;
}
