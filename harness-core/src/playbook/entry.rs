//! What the user does: turns and operations.

use std::time::Duration;

use serde_json::Value;

use super::action::{Action, Condition, MessagePattern, UserBash};
use super::interjection::{Meanwhile, Step};
use super::reply::Reply;
use crate::failure::{Failure, FailureKind};
use crate::record::{Mark, Record};

/// A turn or an operation, with the replies that belong to it.
#[must_use]
pub struct Entry {
    action: Result<Action, Failure>,
    replies: Vec<Reply>,
}

impl From<Action> for Entry {
    fn from(action: Action) -> Self {
        Self { action: Ok(action), replies: Vec::new() }
    }
}

impl From<UserBash> for Entry {
    fn from(bash: UserBash) -> Self {
        Action::Bash(bash).into()
    }
}

impl From<Entry> for Meanwhile {
    fn from(entry: Entry) -> Self {
        let invalid = |message: String| FailureKind::Invalid.because(message);
        Self::new(entry.into_parts().and_then(|parts| match parts {
            (action, replies) if !replies.is_empty() => Err(invalid(format!("during a reply, `{action}` has no replies of its own"))),
            (action @ (Action::Emit { .. } | Action::Press(_) | Action::Type(_) | Action::Advance(_)), _) => Ok(Step::Do(action)),
            (action, _) => Err(invalid(format!("during a reply the user can steer, follow up, emit, press, type or advance, but not do `{action}`"))),
        }))
    }
}

impl Entry {
    fn checked(action: Result<Action, impl Into<Failure>>) -> Self {
        Self { action: action.map_err(Into::into), replies: Vec::new() }
    }

    /// Attaches an image to a prompt: the path of a file, or a `data:` URL.
    pub fn image(self, image: impl Into<String>) -> Self {
        let action = self.action.and_then(|action| match action {
            Action::Prompt(text) => Ok((text, Vec::new())),
            Action::PromptWithImages { text, images } => Ok((text, images)),
            _ => Err(FailureKind::Invalid
                .because(format!("only a prompt can have an image, not `{action}`"))),
        });
        let action = action.map(|(text, mut images)| {
            images.push(image.into());
            Action::PromptWithImages { text, images }
        });
        Self { action, ..self }
    }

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
    let condition = Condition::new(move |record| record.check(&pattern, Mark::default()));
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
    Entry::checked(keys.map(Action::Press).map_err(|message| FailureKind::Invalid.because(message)))
}

/// The user resizes the terminal.
pub fn resize(cols: u16, rows: u16) -> Entry {
    Action::Resize { cols, rows }.into()
}

/// The user types `!command`. [`UserBash`] can hide it from the model, or mock it.
pub fn user_bash(command: impl Into<String>) -> Entry {
    UserBash::new(command).into()
}

/// The user changes to the model `provider/id`.
pub fn switch_model(model: impl Into<String>) -> Entry {
    Action::Model(model.into()).into()
}

/// The user changes the thinking level.
pub fn thinking_level(level: impl Into<String>) -> Entry {
    Action::Thinking(level.into()).into()
}

/// The user goes, in the conversation's tree, to the last message that matches a [pattern](MessagePattern).
pub fn navigate_tree(to: Value, summarize: bool) -> Entry {
    Entry::checked(MessagePattern::new(&to).map(|to| Action::Tree { to, summarize }))
}

/// The user forks from before the last prompt that matches a [pattern](MessagePattern).
pub fn fork_at(prompt: Value) -> Entry {
    Entry::checked(MessagePattern::new(&prompt).map(Action::ForkAt))
}

/// Moves the test's clock on, and fires the extensions' timers that fall due, in order.
pub fn advance(time: Duration) -> Entry {
    Action::Advance(time).into()
}
