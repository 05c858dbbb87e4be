//! Does what the user does while a reply is held open, and moves the clock while its tools run.

use std::time::Duration;

use harness_core::internal::{Step, take_apart};
use harness_core::playbook::{Action, Meanwhile};
use harness_core::record::{Mark, Moment};
use harness_core::{Answer, Failure, FailureKind, Place, Record};

use crate::link::{DriveError, Link};
use crate::plug_in;
use crate::plug_ins::clock::{Advance, Awaited, Clock};
use crate::protocol::commands;

/// An extension's own provider may show nothing of a reply until it has all of it.
const WORDS_PATIENCE: Duration = Duration::from_secs(2);

/// Fails the test if the record after a step is wrong.
type Check = Box<dyn FnOnce(&Record, Mark) -> Result<(), Failure> + Send>;
type Part = Result<(Step, Check), Failure>;

/// Keeps the entry from ending until the steps are done.
pub(crate) struct Steps {
    link: Link,
    while_open: Vec<Part>,
    /// A tool cannot start while its reply is open, and the clock is moved for the sake of its timers.
    under_tools: Vec<Part>,
    reply: usize,
    waits_for_words: bool,
    /// Only the parent's tools are seen, and only its next reply can be made to wait.
    follows_tools: bool,
}

impl Steps {
    pub(crate) fn new(
        link: Link,
        steps: Vec<Meanwhile>,
        reply: usize,
        answer: &Answer,
        from_parent: bool,
    ) -> Self {
        let is_whole = answer.fault.is_none();
        let has_tools = is_whole && !answer.calls.is_empty();
        let (under_tools, while_open): (Vec<_>, _) = (steps.into_iter().map(take_apart))
            .partition(|part| has_tools && matches!(part, Ok((Step::Do(Action::Advance(_)), _))));
        let has_words = answer.text.as_ref().is_some_and(|text| !text.is_empty());
        let follows_tools = from_parent && !under_tools.is_empty();
        link.engine().update(|engine| {
            engine.requests.held_open += 1;
            engine.requests.reply_is_heard = false;
            engine.requests.advancing += usize::from(follows_tools);
            engine.requests.tools_have_begun &= !follows_tools;
        });
        let waits_for_words = from_parent && is_whole && has_words;
        Self { link, while_open, under_tools, reply, waits_for_words, follows_tools }
    }

    /// The reply stays open until `hold` is dropped.
    pub(crate) async fn play(mut self, hold: impl Send) {
        if let Err(error) = self.take_all(hold).await {
            self.link.engine().fail(Failure::from(error).at(Place::Step(self.reply)));
        }
    }

    async fn take_all(&mut self, hold: impl Send) -> Result<(), DriveError> {
        let engine = self.link.engine().clone();
        if self.waits_for_words {
            let heard = engine.until(|engine| engine.requests.reply_is_heard);
            let _ = tokio::time::timeout(WORDS_PATIENCE, heard).await;
        }
        for part in std::mem::take(&mut self.while_open) {
            take(&self.link, part, Awaited::Nothing).await?;
        }
        drop(hold);
        if self.follows_tools {
            engine.until(|engine| engine.requests.tools_have_begun || engine.judge.is_dead()).await;
        }
        for part in std::mem::take(&mut self.under_tools) {
            take(&self.link, part, Awaited::Tools).await?;
        }
        Ok(())
    }
}

impl Drop for Steps {
    fn drop(&mut self) {
        self.link.engine().update(|engine| {
            engine.requests.held_open -= 1;
            engine.requests.advancing -= usize::from(self.follows_tools);
        });
    }
}

async fn take(link: &Link, part: Part, waits_for: Awaited) -> Result<(), DriveError> {
    let (step, check) = part?;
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
        Step::Do(action) => perform(link, &action, waits_for).await?,
    }
    link.call(commands::CatchUp {}).await?;
    if let Some(terminal) = link.terminal() {
        terminal.look(link).await?;
    }
    let record = link.engine().read(|engine| engine.record().clone());
    Ok(check(&record, since)?)
}

async fn perform(link: &Link, action: &Action, waits_for: Awaited) -> Result<(), DriveError> {
    let refuse = |why: String| Err(FailureKind::Invalid.because(why).into());
    match (action, link.terminal()) {
        (Action::Advance(_), _) if !link.has_plug_in::<Clock>() => {
            refuse("`advance` needs a `clock`".to_owned())
        }
        (Action::Advance(time), _) => {
            link.call(plug_in::command::<Clock>(&Advance {
                ms: time.as_millis() as f64,
                waits_for,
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
