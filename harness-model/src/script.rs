//! A ready responder: a list of replies.

use async_trait::async_trait;
use harness_core::internal::Cursor;
use harness_core::{Answer, Error, Failure, FailureKind, Fault, ModelRequest, Reply};
use parking_lot::{Mutex, MutexGuard};

use crate::responder::{Incoming, Responder};

/// Serves replies in order, and keeps the requests and whatever went wrong.
///
/// It sees only requests. A reply that checks a call's outcome or acts as the user needs a Pi
/// session, and fails here.
pub struct Script(Mutex<State>);

#[derive(Default)]
struct State {
    cursor: Cursor,
    requests: Vec<ModelRequest>,
    failures: Vec<Failure>,
}

impl Script {
    /// A script that gives one of `replies` to each request.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies: Vec<_> = replies.into_iter().collect();
        let mut state = State::default();
        state.cursor.announce(replies.len());
        state.cursor.begin_turn(replies);
        Self(Mutex::new(state))
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.state().requests.clone()
    }

    /// Ends the script. It is an error if a request was refused, failed a check or found no reply,
    /// or if replies are left.
    pub fn verify(&self) -> Result<(), Error> {
        let mut state = self.state();
        let left = state.cursor.end_turn();
        state.failures.extend(left);
        Error::from_failures(state.failures.clone(), String::new).map_or(Ok(()), Err)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

#[async_trait]
impl Responder for Script {
    async fn respond(&self, incoming: Incoming) -> Answer {
        let due = self.state().cursor.take(&incoming.request);
        self.state().requests.push(incoming.request.clone());
        let resolved = async { due?.resolve(&incoming.request).await }.await;
        let mut state = self.state();
        let served = resolved.map(|resolved| state.cursor.send(resolved));
        state.failures.push(match served {
            Ok(served) if !served.needs_a_user() => return served.answer,
            Ok(_) => FailureKind::Invalid
                .because("a model alone has no user to abort, steer or follow up; use a session"),
            Err(failure) => failure,
        });
        Answer::fault(Fault::status(400, "The script has no answer to this request."))
    }

    fn refused(&self, failure: Failure) {
        self.state().failures.push(failure);
    }
}
