//! Answers the model's requests from the playbook.

use async_trait::async_trait;
use harness_core::internal::{Interjection, Served};
use harness_core::{Answer, Failure, FailureKind, Fault, ModelRequest};
use harness_model::{Incoming, Responder};

use crate::link::Link;
use crate::meanwhile::Steps;
use crate::protocol::commands::{AbortPoint, ArmAbort, FollowUp, Steer};

/// Set by the bridge on the parent's requests, to the number of lines that it has sent.
const FACTS_HEADER: &str = "x-pi-harness-facts";

pub(crate) struct Playbook(pub(crate) Link);

#[async_trait]
impl Responder for Playbook {
    async fn respond(&self, incoming: Incoming) -> Answer {
        let facts = incoming.header(FACTS_HEADER).and_then(|count| count.parse().ok());
        let hold = incoming.hold();
        match self.answer(incoming.request, facts, hold).await {
            Ok(Some(answer)) => return answer,
            Ok(None) => {}
            Err(failure) => self.refused(failure),
        }
        // Pi retries an error that mentions a status or a timeout, so this says nothing more.
        Answer::fault(Fault::status(400, "the test has failed"))
    }

    fn refused(&self, failure: Failure) {
        self.0.engine().fail(failure);
    }
}

impl Playbook {
    /// The answer, or `None` if the test has failed already. It stays open until `hold` is dropped.
    pub(crate) async fn answer(
        &self,
        mut request: ModelRequest,
        facts: Option<u64>,
        hold: impl Send + 'static,
    ) -> Result<Option<Answer>, Failure> {
        let link = &self.0;
        let announced = link.engine().update(|engine| engine.requests.announced.take());
        let from_parent = facts.is_some() || announced.is_some();
        request.model = announced.unwrap_or(request.model);
        if from_parent {
            // A reply may depend on the last call's result, which travels by another route.
            link.engine()
                .until(|engine| {
                    Some(engine.life.lines) >= facts
                        && !engine.requests.opening
                        && engine.requests.advancing == 0
                })
                .await;
            link.hold_for_next_entry().await;
        }
        let served = match link.callbacks().answer(request, from_parent).await {
            Ok(Some(served)) => served,
            Ok(None) => return Ok(None),
            Err(failure) if link.engine().update(|engine| engine.judge.forgives(&failure)) => {
                return Ok(Some(Answer::text(
                    "[PLAYBOOK EXHAUSTED] The script has no reply left.",
                )));
            }
            Err(failure) => return Err(failure),
        };
        if served.needs_a_user() && !link.mode().is_interactive() {
            return Err(FailureKind::Invalid
                .because(format!("{} mode has no user to abort or steer", link.mode())));
        }
        let Served { answer, interjections, meanwhile, step, .. } = served;
        if !meanwhile.is_empty() {
            let steps = Steps::new(link.clone(), meanwhile, step, &answer, from_parent);
            match answer.fault {
                // There may be no stream to hold open.
                Some(_) => steps.play(()).await,
                None => drop(tokio::spawn(steps.play(hold))),
            }
        }
        for interjection in interjections {
            match interjection {
                Interjection::Steer(text) => link.call(Steer { text }).await?,
                Interjection::FollowUp(text) => link.call(FollowUp { text }).await?,
                _ => link.call(ArmAbort { on: abort_point(&answer) }).await?,
            }
        }
        Ok(Some(answer))
    }
}

fn abort_point(answer: &Answer) -> AbortPoint {
    match &answer.text {
        _ if !answer.calls.is_empty() => AbortPoint::Tool,
        Some(text) if !text.is_empty() => AbortPoint::Text,
        _ => AbortPoint::Start,
    }
}
