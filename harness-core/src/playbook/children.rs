//! Scripts for child agents, each routed to its own conversation.

use serde_json::Value;

use super::cursor::Cursor;
use super::reply::{Reply, request_pattern};
use crate::answer::Answer;
use crate::callback::catch_panic;
use crate::failure::{Failure, FailureKind, Place};
use crate::record::ModelRequest;
use crate::text::head;

/// Gives why a request is not this child's, or nothing if it is.
type Claim = Box<dyn Fn(&ModelRequest) -> Result<Option<Failure>, Failure> + Send>;

/// The script of one child agent.
#[must_use]
pub struct Child {
    claims: Result<Claim, Failure>,
    replies: Vec<Reply>,
}

/// Gives `replies` to the first child agent whose first request matches `pattern`.
pub fn child(pattern: Value, replies: impl IntoIterator<Item = Reply>) -> Child {
    match request_pattern(&pattern) {
        Ok(pattern) => {
            let differs = move |request: &ModelRequest| {
                Ok(pattern
                    .check(&request.document(&pattern))
                    .err()
                    .map(|mismatch| mismatch.failure("the request")))
            };
            Child::unless(differs, replies)
        }
        Err(failure) => Child { claims: Err(failure), replies: Vec::new() },
    }
}

impl Child {
    /// Gives `replies` to the first child agent whose first request `claims` accepts.
    pub fn new(
        claims: impl Fn(&ModelRequest) -> Result<bool, Failure> + Send + 'static,
        replies: impl IntoIterator<Item = Reply>,
    ) -> Self {
        let refusal = || FailureKind::Expectation.because("its closure did not accept the request");
        Self::unless(move |request| Ok((!claims(request)?).then(refusal)), replies)
    }

    /// Like [`new`](Self::new), but `differs` gives why a request is not this child's, which a failure then shows.
    pub fn unless(
        differs: impl Fn(&ModelRequest) -> Result<Option<Failure>, Failure> + Send + 'static,
        replies: impl IntoIterator<Item = Reply>,
    ) -> Self {
        Self { claims: Ok(Box::new(differs)), replies: replies.into_iter().collect() }
    }
}

struct Script {
    claims: Claim,
    cursor: Cursor,
    /// The last request of the conversation that took this script, and its answer.
    last: Option<(ModelRequest, Answer)>,
    /// Why it did not take the last request that it was offered.
    mismatch: Option<Failure>,
}

impl Script {
    /// How surely `request` continues this script's conversation; `None` if it cannot.
    fn continuity(&self, request: &ModelRequest) -> Option<u8> {
        let (last, answer) = self.last.as_ref()?;
        let same_start =
            last.messages.first() == request.messages.first() && last.system == request.system;
        if answer.fault.is_some() && last.messages == request.messages && same_start {
            return Some(2);
        }
        let previous = request.messages.iter().rfind(|message| message.role == "assistant")?;
        if let Some(id) = previous.call_ids.first() {
            let ours = answer.calls.iter().any(|call| id.starts_with(&call.id));
            return ours.then_some(3);
        }
        let same_words = answer.text.as_ref() == Some(&previous.text);
        same_words.then_some(u8::from(same_start))
    }
}

/// The scripts of all child agents. Their requests may arrive in any order.
#[derive(Default)]
pub struct Children(Vec<Script>);

impl Children {
    /// Adds a script, or reports the mistake that was made in writing it.
    pub fn add(&mut self, child: Child) -> Result<(), Failure> {
        child.replies.iter().try_for_each(Reply::validate)?;
        let mut cursor = Cursor::for_child(self.0.len());
        cursor.begin_turn(child.replies);
        self.0.push(Script { claims: child.claims?, cursor, last: None, mismatch: None });
        Ok(())
    }

    /// The answer to `request`, or `None` if it belongs to no script.
    pub async fn serve(&mut self, request: &ModelRequest) -> Result<Option<Answer>, Failure> {
        let Some(index) = self.route(request)? else { return Ok(None) };
        let script = &mut self.0[index];
        let served =
            script.cursor.serve(request).await.map_err(|failure| of_child(index, failure))?;
        if served.needs_a_user() || script.cursor.checks_results() {
            let message =
                "its calls and its user are out of reach; check the next request with `sees`";
            return Err(of_child(index, FailureKind::Invalid.because(message)));
        }
        script.last = Some((request.clone(), served.answer.clone()));
        Ok(Some(served.answer))
    }

    fn route(&mut self, request: &ModelRequest) -> Result<Option<usize>, Failure> {
        let scripts = || self.0.iter().enumerate();
        let continued = scripts().rev().filter_map(|(index, script)| {
            Some((index, (script.continuity(request)?, script.cursor.has_replies())))
        });
        if let Some((index, _)) = continued.max_by_key(|(_, rank)| *rank) {
            return Ok(Some(index));
        }
        for (index, script) in
            self.0.iter_mut().enumerate().filter(|(_, script)| script.last.is_none())
        {
            script.mismatch = catch_panic("the match of a child", || (script.claims)(request))??;
            if script.mismatch.is_none() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The failure for a child agent that asked the model and has no script.
    pub fn unscripted(&self, request: &ModelRequest) -> Failure {
        let mut failure = FailureKind::PlaybookExhausted.because(format!(
            "a child agent asked the model, and no unused child script matches its request\nit was sent: {:?}",
            head(&request.text(), 300)
        ));
        for (index, script) in self.0.iter().enumerate().filter(|(_, script)| script.last.is_none())
        {
            if let Some(mismatch) = &script.mismatch {
                failure.message += &format!("\nchild script {index}: {}", mismatch.message);
                failure.place = failure.place.or(mismatch.place.clone());
            }
        }
        failure
    }

    /// A failure for each script that was not used to its end.
    pub fn unconsumed(&self) -> Vec<Failure> {
        let unconsumed = self.0.iter().enumerate().filter_map(|(index, script)| {
            let failure = match script.last {
                Some(_) => script.cursor.unconsumed("it ended")?,
                None => {
                    let mut failure = FailureKind::PlaybookUnconsumed
                        .because("no child agent's first request matched it");
                    if let Some(mismatch) = &script.mismatch {
                        failure.message += &format!("\n{}", mismatch.message);
                        failure.place.clone_from(&mismatch.place);
                    }
                    failure
                }
            };
            Some(of_child(index, failure))
        });
        unconsumed.collect()
    }
}

fn of_child(index: usize, mut failure: Failure) -> Failure {
    failure.message = format!("child script {index}: {}", failure.message);
    // A step would be taken for one of the parent's.
    failure.place = failure.place.filter(|place| matches!(place, Place::Source(_)));
    failure.at(Place::Child(index))
}
