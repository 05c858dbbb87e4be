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
pub mod pattern;
pub mod playbook;
pub mod record;
#[doc(hidden)]
pub mod text;

pub use answer::{Answer, AnswerCall, Api, Fault, Usage};
#[doc(hidden)]
pub use callback::{Pending, at_once, catch_panic, guarded};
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
        Child, Entry, Reply, branch, calls, calls_with, calls_with_async, child, compact, emit,
        fails, fork, new_session, parallel, pause, press, reload, reply_with, resize, restart,
        says, type_text, wait_for, wait_until, when,
    };
    pub use crate::record::{
        Colour, CustomEntry, Event, ExtensionError, Message, ModelRequest, Outcome, Record,
        RequestMessage, Screen, Spawn, Style, ToolBlocked, ToolCall, UiCall,
    };
    pub use crate::{
        Api, Choice, Error, Failure, FailureKind, Fault, MockUi, Mode, Pattern, ToolResult,
    };
    pub use serde_json::{Value, json};
}
