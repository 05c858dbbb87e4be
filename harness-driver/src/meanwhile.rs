//! Does what the user does while a reply is held open.

use std::time::Duration;

use harness_core::internal::{Step, take_apart};
use harness_core::playbook::{Action, Meanwhile};
use harness_core::record::Moment;
use harness_core::{Failure, FailureKind, Place};

use crate::link::{DriveError, Link};
use crate::plug_in;
use crate::plug_ins::clock::{Advance, Clock};
use crate::protocol::commands;

/// An extension's own provider may show nothing of a reply until it has all of it.
const WORDS_PATIENCE: Duration = Duration::from_secs(2);

/// Keeps the entry from ending until the steps are done.
pub(crate) struct Steps {
    link: Link,
    steps: Vec<Meanwhile>,
    reply: usize,
}

impl Steps {
    pub(crate) fn new(link: Link, steps: Vec<Meanwhile>, reply: usize) -> Self {
        link.engine().update(|engine| {
            engine.requests.held_open += 1;
            engine.requests.reply_is_heard = false;
        });
        Self { link, steps, reply }
    }

    pub(crate) async fn play(mut self, after_words: bool) {
        let engine = self.link.engine().clone();
        if after_words {
            let _ = tokio::time::timeout(
                WORDS_PATIENCE,
                engine.until(|engine| engine.requests.reply_is_heard),
            )
            .await;
        }
        for step in std::mem::take(&mut self.steps) {
            if let Err(error) = take(&self.link, step).await {
                return engine.fail(Failure::from(error).at(Place::Step(self.reply)));
            }
        }
    }
}

impl Drop for Steps {
    fn drop(&mut self) {
        self.link.engine().update(|engine| engine.requests.held_open -= 1);
    }
}

async fn take(link: &Link, step: Meanwhile) -> Result<(), DriveError> {
    let (step, check) = take_apart(step)?;
    let since = link.engine().update(|engine| {
        engine.recorder.record_mut().timeline.push(Moment::Operation(match &step {
            Step::Steer(text) => format!("steer {text:?}"),
            Step::FollowUp(text) => format!("followUp {text:?}"),
            Step::Do(action) => action.to_string(),
        }));
        engine.record().mark()
    });
    match step {
        Step::Steer(text) => link.call(commands::Interrupt { text, as_follow_up: false }).await?,
        Step::FollowUp(text) => link.call(commands::Interrupt { text, as_follow_up: true }).await?,
        Step::Do(action) => perform(link, &action).await?,
    }
    link.call(commands::CatchUp {}).await?;
    if let Some(terminal) = link.terminal() {
        terminal.look(link).await?;
    }
    let record = link.engine().read(|engine| engine.record().clone());
    Ok(check(&record, since)?)
}

async fn perform(link: &Link, action: &Action) -> Result<(), DriveError> {
    let refuse = |why: String| Err(FailureKind::Invalid.because(why).into());
    match (action, link.terminal()) {
        (Action::Advance(_), _) if !link.has_plug_in::<Clock>() => {
            refuse("`advance` needs a `clock`".to_owned())
        }
        (Action::Advance(time), _) => {
            link.call(plug_in::command::<Clock>(&Advance {
                ms: time.as_millis() as f64,
                waits_for_runs: false,
            }))
            .await
        }
        (Action::Press(_) | Action::Type(_), Some(terminal)) => {
            terminal.use_keys(link, action).await
        }
        (Action::Press(_) | Action::Type(_), None) => {
            refuse(format!("{} mode cannot do `{action}`", link.mode()))
        }
        _ => link.perform(action).await,
    }
}
