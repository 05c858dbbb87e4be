//! Answers the model's requests from the playbook.

use async_trait::async_trait;
use harness_core::internal::Interjection;
use harness_core::{Answer, Failure, FailureKind, Fault, ModelRequest};
use harness_model::{Incoming, Responder};

use crate::link::Link;
use crate::protocol::commands::{AbortPoint, ArmAbort, FollowUp, Steer};

/// Set by the bridge on the parent's requests, to the number of lines that it has sent.
const FACTS_HEADER: &str = "x-pi-harness-facts";

pub(crate) struct Playbook(pub(crate) Link);

#[async_trait]
impl Responder for Playbook {
    async fn respond(&self, incoming: Incoming) -> Answer {
        let facts = incoming.header(FACTS_HEADER).and_then(|count| count.parse().ok());
        match self.answer(incoming.request, facts).await {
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
    /// The answer, or `None` if the test has failed already.
    pub(crate) async fn answer(
        &self,
        request: ModelRequest,
        facts: Option<u64>,
    ) -> Result<Option<Answer>, Failure> {
        let link = &self.0;
        if let Some(facts) = facts {
            // A reply may depend on the last call's result, which travels by another route.
            link.engine().until(|engine| engine.life.lines >= facts && !engine.opening).await;
        }
        let Some((answer, interjections)) =
            link.callbacks().answer(request, facts.is_some()).await?
        else {
            return Ok(None);
        };
        if !interjections.is_empty() && !link.mode().is_interactive() {
            return Err(FailureKind::Invalid
                .because(format!("{} mode has no user to abort or steer", link.mode())));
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
