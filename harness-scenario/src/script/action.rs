//! The things that the user can do.

use std::time::Duration;

use harness_core::Key;

use super::pattern::PatternTemplate;
use super::template::{Template, ValueTemplate};

pub(crate) enum Action {
    Prompt { text: Template, images: Vec<Template> },
    NewSession,
    Reload,
    Fork { at: Option<ValueTemplate> },
    Compact,
    Restart,
    Emit { channel: Template, data: Option<ValueTemplate> },
    Pause(Duration),
    Wait(PatternTemplate),
    Type(Template),
    Press(Vec<Key>),
    Resize { cols: u16, rows: u16 },
    Bash { command: Template, hidden: bool, output: Option<Template>, exit_code: Option<i32> },
    Model(Template),
    Thinking(Template),
    Tree { to: ValueTemplate, summarize: bool },
    Advance(Duration),
}
