//! Answers the model's requests from the playbook.

use async_trait::async_trait;
use harness_core::playbook::{Children, Interjection};
use harness_core::record::Moment;
use harness_core::{Answer, Failure, FailureKind, Fault, ModelRequest, catch_panic};
use harness_model::{Incoming, Responder};
use serde_json::json;

use crate::link::{Link, State};

/// Set by the bridge on the parent's requests, to the number of facts that it has sent.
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
        self.0.update(|state| state.fail(failure));
    }
}

impl Playbook {
    /// The answer, or `None` if the test has failed already.
    async fn answer(
        &self,
        request: ModelRequest,
        facts: Option<u64>,
    ) -> Result<Option<Answer>, Failure> {
        let link = &self.0;
        if let Some(facts) = facts {
            // A reply may depend on the last call's result, which travels by another route.
            link.until(|state| state.connection.facts >= facts && !state.opening).await;
        }
        let Some((answer, interjections)) =
            link.update(|state| serve(state, request, facts.is_some()))?
        else {
            return Ok(None);
        };
        if !interjections.is_empty() && !link.plan().mode.is_interactive() {
            return Err(FailureKind::Invalid
                .because(format!("{} mode has no user to abort or steer", link.plan().mode)));
        }
        for interjection in interjections {
            let (name, arguments) = match interjection {
                Interjection::Steer(text) => ("steer", json!({ "text": text })),
                Interjection::FollowUp(text) => ("followUp", json!({ "text": text })),
                _ => ("armAbort", json!({ "on": abort_trigger(&answer) })),
            };
            link.call(name, arguments).await?;
        }
        Ok(Some(answer))
    }
}

fn serve(
    state: &mut State,
    mut request: ModelRequest,
    from_parent: bool,
) -> Result<Option<(Answer, Vec<Interjection>)>, Failure> {
    if !state.failures.is_empty() {
        return Ok(None);
    }
    if from_parent {
        request.base_system = state.base_prompt.clone();
    } else if let Some(answer) = state.children.serve(&request)? {
        return Ok(Some((answer, Vec::new())));
    } else if !request.tools.is_empty() && state.improviser.is_none() {
        // Without tools it is an extension's own question to the model, and so the turn's.
        return Err(Children::unscripted(&request));
    }
    if let Some(improvise) = state.improviser.as_mut().filter(|_| !state.cursor.has_replies()) {
        let reply = catch_panic("the closure of `improvise`", || improvise(&request))?;
        state.cursor.announce(1);
        state.cursor.begin_turn(vec![reply]);
    }
    state.runs += 1;
    let served = state.cursor.serve(&request);
    state.add(|record| &mut record.requests, Moment::Request, request);
    let served = served?;
    state.fault_scripted = from_parent && served.answer.fault.is_some();
    Ok(Some((served.answer, served.interjections)))
}

fn abort_trigger(answer: &Answer) -> &'static str {
    match &answer.text {
        _ if !answer.calls.is_empty() => "tool",
        Some(text) if !text.is_empty() => "text",
        _ => "start",
    }
}
