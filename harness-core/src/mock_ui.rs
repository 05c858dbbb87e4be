//! The user's answers to dialogs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::callback::{Pending, at_once, catch_panic, guarded};
use crate::failure::{Failure, FailureKind, Place};

/// A question that an extension puts to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "method", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the arguments of Pi's `ctx.ui` methods")]
pub enum Dialog {
    Confirm {
        title: Option<String>,
        message: Option<String>,
    },
    Select {
        title: Option<String>,
        options: Vec<String>,
    },
    Input {
        title: Option<String>,
        placeholder: Option<String>,
    },
    Editor {
        title: Option<String>,
        prefill: Option<String>,
    },
    /// `ctx.ui.custom`, which is asked only of a mock that has an answer for it.
    Custom,
}

/// An answer to `select`. An index and an option's text convert into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// The option at this index.
    Index(usize),
    /// The option with exactly this text.
    Text(String),
    /// The user cancels.
    Cancel,
}

impl From<usize> for Choice {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Choice {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Choice {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Choice>> From<Option<T>> for Choice {
    fn from(choice: Option<T>) -> Self {
        choice.map_or(Self::Cancel, Into::into)
    }
}

type Handler<Detail, Answer> = Box<dyn FnMut(&str, &Detail) -> Answer + Send>;
type TextHandler = Box<dyn FnMut(&str, Option<&str>) -> Option<String> + Send>;
type AsyncHandler = Box<dyn FnMut(&Dialog) -> Option<Pending<Value>> + Send>;

/// Answers dialogs in the user's place.
///
/// By default it confirms, selects the first option, and gives empty text. Selecting an option that
/// was not offered fails the test, since no user could.
///
/// ```
/// # use harness_core::MockUi;
/// let ui = MockUi::new().select("No").confirm_with(|title, _message| title != "Delete?");
/// ```
#[must_use]
pub struct MockUi {
    confirm: Handler<str, bool>,
    select: Handler<[String], Choice>,
    input: TextHandler,
    editor: TextHandler,
    custom: Option<Box<dyn FnMut() -> Value + Send>>,
    asynchronous: AsyncHandler,
}

impl Default for MockUi {
    fn default() -> Self {
        Self {
            confirm: Box::new(|_, _| true),
            select: Box::new(|_, options| options.first().cloned().into()),
            input: Box::new(|_, _| Some(String::new())),
            editor: Box::new(|_, _| Some(String::new())),
            custom: None,
            asynchronous: Box::new(|_| None),
        }
    }
}

impl MockUi {
    /// The default answers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers every `confirm`.
    pub fn confirm(self, answer: bool) -> Self {
        self.confirm_with(move |_, _| answer)
    }

    /// Answers `confirm` from its title and message.
    pub fn confirm_with(self, answer: impl FnMut(&str, &str) -> bool + Send + 'static) -> Self {
        Self { confirm: Box::new(answer), ..self }
    }

    /// Answers every `select`.
    pub fn select(self, choice: impl Into<Choice>) -> Self {
        let choice = choice.into();
        self.select_with(move |_, _| choice.clone())
    }

    /// Answers `select` from its title and options.
    pub fn select_with<C: Into<Choice>>(
        self,
        mut answer: impl FnMut(&str, &[String]) -> C + Send + 'static,
    ) -> Self {
        Self { select: Box::new(move |title, options| answer(title, options).into()), ..self }
    }

    /// Answers every `input`.
    pub fn input(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.input_with(move |_, _| Some(text.clone()))
    }

    /// Answers `input` from its title and placeholder; `None` cancels.
    pub fn input_with(
        self,
        answer: impl FnMut(&str, Option<&str>) -> Option<String> + Send + 'static,
    ) -> Self {
        Self { input: Box::new(answer), ..self }
    }

    /// Answers every `editor`.
    pub fn editor(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.editor_with(move |_, _| Some(text.clone()))
    }

    /// Answers `editor` from its title and prefilled text; `None` cancels.
    pub fn editor_with(
        self,
        answer: impl FnMut(&str, Option<&str>) -> Option<String> + Send + 'static,
    ) -> Self {
        Self { editor: Box::new(answer), ..self }
    }

    /// Has `ctx.ui.custom` give this value in `session` and `tui` mode, without making its component.
    pub fn custom(self, value: Value) -> Self {
        self.custom_with(move || value.clone())
    }

    /// The same, with a closure that is called each time.
    pub fn custom_with(self, answer: impl FnMut() -> Value + Send + 'static) -> Self {
        Self { custom: Some(Box::new(answer)), ..self }
    }

    /// Whether it has an answer for `ctx.ui.custom`.
    pub fn answers_custom(&self) -> bool {
        self.custom.is_some()
    }

    /// Answers the dialogs for which `answer` gives a future, and leaves the rest to the other methods.
    ///
    /// The future gives a boolean, text, an option's index, or null to cancel.
    pub fn answer_async<F>(
        self,
        mut answer: impl FnMut(&Dialog) -> Option<F> + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Value, Failure>> + Send + 'static,
    {
        let asynchronous = move |dialog: &Dialog| {
            let (pending, dialog) = (answer(dialog)?, dialog.clone());
            Some(Box::pin(async move { fitting(pending.await?, &dialog) }) as Pending<Value>)
        };
        Self { asynchronous: Box::new(asynchronous), ..self }
    }

    /// Like [`answer`](Self::answer), but [`answer_async`](Self::answer_async) comes first.
    pub fn ask(&mut self, dialog: &Dialog) -> impl Future<Output = Result<Value, Failure>> + use<> {
        guarded("the UI mock", || {
            (self.asynchronous)(dialog).unwrap_or_else(|| at_once(self.answer(dialog)))
        })
    }

    /// The answer to `dialog`: a boolean, text, or null when it is cancelled.
    pub fn answer(&mut self, dialog: &Dialog) -> Result<Value, Failure> {
        fn text(text: &Option<String>) -> &str {
            text.as_deref().unwrap_or_default()
        }
        catch_panic("the UI mock", || match dialog {
            Dialog::Confirm { title, message } => {
                Ok((self.confirm)(text(title), text(message)).into())
            }
            Dialog::Select { title, options } => {
                pick((self.select)(text(title), options), options).map(Value::from)
            }
            Dialog::Input { title, placeholder } => {
                Ok((self.input)(text(title), placeholder.as_deref()).into())
            }
            Dialog::Editor { title, prefill } => {
                Ok((self.editor)(text(title), prefill.as_deref()).into())
            }
            Dialog::Custom => Ok(self.custom.as_mut().map(|answer| answer()).unwrap_or_default()),
        })?
    }
}

/// `answer`, if a user could have given it to `dialog`.
fn fitting(answer: Value, dialog: &Dialog) -> Result<Value, Failure> {
    let index = answer.as_u64().and_then(|index| usize::try_from(index).ok());
    match (dialog, answer, index) {
        (Dialog::Select { options, .. }, _, Some(index)) => {
            pick(index.into(), options).map(Value::from)
        }
        (Dialog::Select { options, .. }, Value::String(text), _) => {
            pick(text.into(), options).map(Value::from)
        }
        (Dialog::Confirm { .. }, Value::Null, _) => Ok(false.into()),
        (Dialog::Confirm { .. }, answer @ Value::Bool(_), _)
        | (Dialog::Input { .. } | Dialog::Editor { .. }, answer @ Value::String(_), _)
        | (Dialog::Custom, answer, _)
        | (_, answer @ Value::Null, _) => Ok(answer),
        (_, answer, _) => Err(FailureKind::Invalid.because(format!(
            "the UI mock answers {answer}, which no user could give to {}",
            serde_json::json!(dialog)
        ))),
    }
}

fn pick(choice: Choice, options: &[String]) -> Result<Option<String>, Failure> {
    let (found, wanted) = match &choice {
        Choice::Cancel => return Ok(None),
        Choice::Index(index) => (options.get(*index), format!("option {index}")),
        Choice::Text(text) => (options.iter().find(|option| *option == text), format!("{text:?}")),
    };
    found.cloned().map(Some).ok_or_else(|| {
        FailureKind::Expectation
            .because(format!("the UI mock selects {wanted}, but the dialog offers {options:?}"))
            .at(Place::UiMock("select"))
    })
}
