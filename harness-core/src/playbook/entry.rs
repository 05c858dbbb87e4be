//! What the user does: turns and operations.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::reply::Reply;
use crate::callback::catch_panic;
use crate::failure::{Failure, FailureKind};
use crate::key::Key;
use crate::mode::Mode;
use crate::record::{Mark, Record};

/// A turn or an operation, with the replies that belong to it.
#[must_use]
pub struct Entry {
    action: Result<Action, Failure>,
    replies: Vec<Reply>,
}

/// The thing that an [`Entry`] does.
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
            Action::Prompt(_) | Action::Pause(_) | Action::Wait(_) => true,
            Action::Type(_) | Action::Press(_) | Action::Resize { .. } => self == Self::Tui,
            _ => self.is_interactive(),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prompt(text) => write!(f, "the prompt {:?}", crate::text::head(text, 60)),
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
        }
    }
}

impl From<Action> for Entry {
    fn from(action: Action) -> Self {
        Self { action: Ok(action), replies: Vec::new() }
    }
}

impl Entry {
    /// Adds the model's replies to the run that this entry makes an extension start.
    pub fn then(mut self, replies: impl IntoIterator<Item = Reply>) -> Self {
        self.replies.extend(replies);
        self
    }

    /// The action and its replies, or the mistake that was made in writing them.
    pub fn into_parts(self) -> Result<(Action, Vec<Reply>), Failure> {
        self.replies.iter().try_for_each(Reply::validate)?;
        Ok((self.action?, self.replies))
    }
}

/// The user sends a prompt or a slash command, and the model gives `replies`.
///
/// The replies belong to this turn: the test fails if Pi asks for more or for fewer.
pub fn when(prompt: impl Into<String>, replies: impl IntoIterator<Item = Reply>) -> Entry {
    Entry::from(Action::Prompt(prompt.into())).then(replies)
}

/// The user starts a new session.
pub fn new_session() -> Entry {
    Action::NewSession.into()
}

/// The user reloads the extensions.
pub fn reload() -> Entry {
    Action::Reload.into()
}

/// The user forks the conversation from before the last prompt.
pub fn fork() -> Entry {
    Action::Fork.into()
}

/// The user compacts the conversation.
pub fn compact() -> Entry {
    Action::Compact.into()
}

/// Pi stops, and then resumes the same conversation.
pub fn restart() -> Entry {
    Action::Restart.into()
}

/// Publishes `data` on the extensions' event bus.
pub fn emit(channel: impl Into<String>, data: Value) -> Entry {
    Action::Emit { channel: channel.into(), data }.into()
}

/// Lets time pass. Prefer [`wait_for`], which does not depend on the machine's speed.
pub fn pause(duration: Duration) -> Entry {
    Action::Pause(duration).into()
}

/// Waits until the record so far matches a pattern.
pub fn wait_for(pattern: Value) -> Entry {
    let condition = Condition::new(move |record| {
        let pattern = record.pattern(&pattern)?;
        let document = record.document(Mark::default(), &pattern);
        pattern.check(&document).map_err(|mismatch| mismatch.failure("the record"))
    });
    Action::Wait(condition).into()
}

/// Waits until `holds` accepts the record so far.
pub fn wait_until(holds: impl Fn(&Record) -> bool + Send + Sync + 'static) -> Entry {
    let unmet = || FailureKind::Expectation.because("the condition was still false");
    Action::Wait(Condition::new(move |record| holds(record).then_some(()).ok_or_else(unmet))).into()
}

/// The user types text into the terminal.
pub fn type_text(text: impl Into<String>) -> Entry {
    Action::Type(text.into()).into()
}

/// The user presses keys, such as `Down`, `Enter` or `Ctrl+C`, one after another.
pub fn press<'a>(keys: impl IntoIterator<Item = &'a str>) -> Entry {
    let keys = keys.into_iter().map(str::parse).collect::<Result<_, String>>();
    let action = keys.map(Action::Press).map_err(|message| FailureKind::Invalid.because(message));
    Entry { action, replies: Vec::new() }
}

/// The user resizes the terminal.
pub fn resize(cols: u16, rows: u16) -> Entry {
    Action::Resize { cols, rows }.into()
}
