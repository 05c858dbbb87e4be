//! The user of a check, who answers each dialog in the manner of the step.

use std::sync::Arc;

use harness_core::Dialog;
use harness_core::prelude::*;
use parking_lot::Mutex;

use crate::arguments::WORDS;
use crate::trial::Manner;

/// A menu that comes back this often, though it is declined, ends the run with this message.
const MOST_DIALOGS: usize = 100;
pub(super) const DIALOGS_GO_ON: &str = "the package keeps opening dialogs";

/// The manner, and how many dialogs the step has had.
#[derive(Clone, Default)]
pub(super) struct User(Arc<Mutex<(Manner, usize)>>);

impl User {
    pub(super) fn begin(&self, manner: &Manner) {
        *self.0.lock() = (manner.clone(), 0);
    }

    pub(super) fn mock(&self) -> MockUi {
        let user = self.clone();
        MockUi::new().answer_async(move |dialog| Some(std::future::ready(user.answer(dialog))))
    }

    fn answer(&self, dialog: &Dialog) -> Result<Value, Failure> {
        let (manner, count) = &mut *self.0.lock();
        let choice = manner.choices.get(*count);
        *count += 1;
        Ok(match (dialog, choice, &manner.typed) {
            _ if *count > MOST_DIALOGS => return Err(FailureKind::Limit.because(DIALOGS_GO_ON)),
            (_, None, _) => Value::Null,
            (Dialog::Confirm { .. }, ..) => true.into(),
            (Dialog::Select { options, .. }, Some(choice), _) => {
                json!(options.get(choice % options.len().max(1)))
            }
            (_, _, Some(text)) | (Dialog::Editor { prefill: Some(text), .. }, ..) => {
                text.as_str().into()
            }
            _ => WORDS[0].into(),
        })
    }
}
