//! The things that the user can do.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::callback::catch_panic;
use crate::failure::{Failure, FailureKind};
use crate::key::Key;
use crate::mode::Mode;
use crate::pattern::{Pattern, PatternError, Shape};
use crate::record::{Message, Record};

/// The thing that an [`Entry`](super::Entry) does.
#[non_exhaustive]
#[allow(missing_docs, reason = "each is described by the function that makes its entry")]
pub enum Action {
    Prompt(String),
    NewSession,
    Reload,
    Fork,
    Compact,
    Restart,
    Emit { channel: String, data: Value },
    Pause(Duration),
    Wait(Condition),
    Type(String),
    Press(Vec<Key>),
    Resize { cols: u16, rows: u16 },
    PromptWithImages { text: String, images: Vec<String> },
    Bash(UserBash),
    Model(String),
    Thinking(String),
    Tree { to: MessagePattern, summarize: bool },
    ForkAt(MessagePattern),
    Advance(Duration),
}

/// A `!` command of the user's. It converts into an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct UserBash {
    /// What follows the `!`.
    pub command: String,
    /// Whether it is kept from the model, as with `!!`.
    pub hidden: bool,
    /// The output and the exit code that it has in place of running.
    pub mocked: Option<(String, i32)>,
}

impl UserBash {
    /// The command, which really runs.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), hidden: false, mocked: None }
    }

    /// Keeps it from the model.
    pub fn hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }

    /// Gives this output and exit code in place of running. Hooks still fire.
    pub fn mocked(self, output: impl Into<String>, exit_code: i32) -> Self {
        Self { mocked: Some((output.into(), exit_code)), ..self }
    }

    /// The line that the user types.
    pub fn typed(&self) -> String {
        format!("{}{}", if self.hidden { "!!" } else { "!" }, self.command)
    }
}

/// Picks a message: a pattern on its keys, or one on its text alone.
#[derive(Clone, Debug)]
pub struct MessagePattern {
    pattern: Pattern,
    is_on_text: bool,
    source: Value,
}

impl MessagePattern {
    /// Parses one.
    pub fn new(source: &Value) -> Result<Self, PatternError> {
        let is_on_text =
            Pattern::for_shape(source, &Shape::Text).is_ok() && *source != serde_json::json!({});
        let pattern =
            Pattern::for_shape(source, if is_on_text { &Shape::Text } else { &Shape::MESSAGE })?;
        Ok(Self { pattern, is_on_text, source: source.clone() })
    }

    /// Whether it picks `message`.
    pub fn matches(&self, message: &Message) -> bool {
        self.pattern.matches(&if self.is_on_text {
            message.text.as_str().into()
        } else {
            serde_json::json!(message)
        })
    }
}

impl fmt::Display for MessagePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

type Check = Box<dyn Fn(&Record) -> Result<(), Failure> + Send + Sync>;

/// Something about the record that an entry waits for.
pub struct Condition(Check);

impl Condition {
    /// A condition that fails with [`FailureKind::Expectation`] for as long as it does not hold.
    pub fn new(check: impl Fn(&Record) -> Result<(), Failure> + Send + Sync + 'static) -> Self {
        Self(Box::new(check))
    }

    /// Whether it holds, or why not.
    pub fn check(&self, record: &Record) -> Result<(), Failure> {
        catch_panic("the condition of a wait", || self.0(record))?
    }

    /// Why it does not hold yet, if it does not. An error means that waiting cannot help.
    pub fn unmet(&self, record: &Record) -> Result<Option<Failure>, Failure> {
        match self.check(record) {
            Err(unmet) if unmet.kind == FailureKind::Expectation => Ok(Some(unmet)),
            decided => decided.map(|()| None),
        }
    }
}

impl Mode {
    /// Whether a script in this mode can do `action`.
    pub fn can_do(self, action: &Action) -> bool {
        match action {
            Action::Prompt(_)
            | Action::PromptWithImages { .. }
            | Action::Pause(_)
            | Action::Wait(_) => true,
            Action::Type(_) | Action::Press(_) | Action::Resize { .. } => self == Self::Tui,
            _ => self.is_interactive(),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prompt(text) | Self::PromptWithImages { text, .. } => {
                write!(f, "the prompt {:?}", crate::text::head(text, 60))
            }
            Self::NewSession => f.write_str("newSession"),
            Self::Reload => f.write_str("reload"),
            Self::Fork => f.write_str("fork"),
            Self::Compact => f.write_str("compact"),
            Self::Restart => f.write_str("restart"),
            Self::Emit { channel, data } => write!(f, "emit {channel} {data}"),
            Self::Pause(duration) => write!(f, "wait {} ms", duration.as_millis()),
            Self::Wait(_) => f.write_str("wait"),
            Self::Type(text) => write!(f, "type {text:?}"),
            Self::Press(keys) => {
                write!(f, "press {}", keys.iter().map(Key::name).collect::<Vec<_>>().join(" "))
            }
            Self::Resize { cols, rows } => write!(f, "resize {cols}x{rows}"),
            Self::Bash(bash) => write!(f, "bash {}", bash.typed()),
            Self::Model(model) => write!(f, "model {model}"),
            Self::Thinking(level) => write!(f, "thinking {level}"),
            Self::Tree { to, .. } => write!(f, "tree {to}"),
            Self::ForkAt(at) => write!(f, "fork {at}"),
            Self::Advance(time) => write!(f, "advance {} ms", time.as_millis()),
        }
    }
}
