//! Reads one client's lines, and does what they ask. All that the client had ends with its connection.

use std::any::Any;
use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use harness_core::internal::PackedRecord;
use harness_core::{Error, Failure, FailureKind};
use harness_driver::internal::Transport;
use harness_mockpi::MockPi;
use harness_mockpi::internal::terse_pi;
use harness_process::internal::jsonl::{self, Framer};
use harness_process::{Output, Overlay};
use parking_lot::Mutex;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::client::Client;
use crate::protocol::{Failed, FromClient, Progress, Request, ToClient};
use crate::screen::ScreenData;
use crate::session::{Common, Session};
use crate::{fixtures, packages};

struct Connection {
    client: Arc<Client>,
    common: Arc<Common>,
    /// The sessions and fixtures, by the client's numbers.
    held: Mutex<HashMap<u64, Arc<dyn Any + Send + Sync>>>,
}

/// Serves a client until it hangs up. If there is a `token`, that must be its first line.
pub(crate) async fn serve(
    transport: Arc<dyn Transport>,
    token: Option<String>,
    common: Arc<Common>,
) {
    let client = Arc::new(Client::new(transport));
    client.send(&ToClient::Version(env!("CARGO_PKG_VERSION").to_owned()));
    let connection =
        Arc::new(Connection { client: client.clone(), common, held: Mutex::default() });
    let mut requests = JoinSet::new();
    if let Err(failure) = connection.read(token, &mut requests).await {
        client.send(&ToClient::Refused(failure.message));
    }
    requests.shutdown().await;
    client.on_gone();
    if connection.common.closes_what_is_left {
        connection.close_what_is_left().await;
    }
    connection.held.lock().clear();
    client.transport.close();
}

impl Connection {
    async fn read(
        self: &Arc<Self>,
        mut token: Option<String>,
        requests: &mut JoinSet<()>,
    ) -> Result<(), Failure> {
        let mut framer = Framer::default();
        while let Some(Output::Bridge(bytes)) = self.client.transport.next().await {
            while requests.try_join_next().is_some() {}
            for line in framer.push(&bytes)? {
                match (jsonl::parse(&line), token.take()) {
                    (Ok(FromClient::Token(given)), Some(token)) if given == token => {}
                    (_, Some(_)) => {
                        return Err(FailureKind::Protocol
                            .because("the first line must be the engine's token"));
                    }
                    (Ok(message), None) => self.take(message, requests),
                    (Err(error), None) => self.on_unreadable(&line, &error)?,
                }
            }
        }
        Ok(())
    }

    fn take(self: &Arc<Self>, message: FromClient, requests: &mut JoinSet<()>) {
        match message {
            FromClient::Token(_) => {}
            FromClient::Returned { id, value } => self.client.on_result(id, Ok(value)),
            FromClient::Threw { id, message } => self.client.on_result(id, Err(message)),
            FromClient::Bridge { session, message } => self
                .get::<Session>(session)
                .iter()
                .for_each(|session| session.on_bridge_line(message.get())),
            FromClient::Request { id, request } => {
                let (connection, session) =
                    (self.clone(), request.session().and_then(|id| self.get::<Session>(id).ok()));
                requests.spawn(async move {
                    connection.reply(id, connection.perform(request).await, session.as_deref())
                });
            }
        }
    }

    /// A request with a value of the wrong type is the test's mistake, and fails alone.
    fn on_unreadable(&self, line: &[u8], error: &serde_json::Error) -> Result<(), Failure> {
        let id = jsonl::parse::<Value>(line).ok().and_then(|line| line["request"]["id"].as_u64());
        let id = id.ok_or_else(|| {
            FailureKind::Protocol
                .because(format!("cannot read the line {}: {error}", jsonl::quote(line)))
        })?;
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        self.reply(id, Err(FailureKind::Invalid.because(cause).into()), None);
        Ok(())
    }

    fn reply(&self, id: u64, outcome: Result<Box<RawValue>, Error>, session: Option<&Session>) {
        let failed = |error: &Error| Failed {
            kind: error.kind().name(),
            text: session.map_or_else(|| error.to_string(), |session| session.text_of(error)),
        };
        let warnings = session.iter().flat_map(|session| session.observer().take_warnings());
        self.client.send(&ToClient::Outcome {
            id,
            failure: outcome.as_ref().err().map(failed),
            value: outcome.unwrap_or_default(),
            warnings: warnings.map(|warning| warning.to_string()).collect(),
        });
    }

    fn hold(&self, id: u64, thing: impl Any + Send + Sync) {
        self.held.lock().insert(id, Arc::new(thing));
    }

    fn get<T: Any + Send + Sync>(&self, id: u64) -> Result<Arc<T>, Failure> {
        let held = self.held.lock().get(&id).and_then(|held| held.clone().downcast().ok());
        held.ok_or_else(|| FailureKind::Invalid.because("this session or fixture is gone"))
    }

    async fn perform(&self, request: Request) -> Result<Box<RawValue>, Error> {
        let (session_of, fake) = (|id| self.get::<Session>(id), |id| self.get::<MockPi>(id));
        let record = |id| session_of(id).map(|session| session.observer().record());
        let shown =
            |id, bus| record(id).map(|record| if bus { record.with_bus().into() } else { record });
        let value = match request {
            Request::Prepare { session, options, folder, place } => {
                let (made, prepared) =
                    Session::prepare(&self.client, session, (options, folder, place), &self.common)
                        .await?;
                self.hold(session, made);
                json!(prepared)
            }
            Request::Launch { session } => session_of(session)?.launch().await?.into(),
            Request::Run { session, entries } => session_of(session)?.run(&entries).await?.into(),
            Request::Close { session } => session_of(session)?.close().await?.into(),
            Request::Abandon { session, lines } => {
                session_of(session)?.abandon(lines).await?.into()
            }
            Request::Review { session, lines } => session_of(session)?.review(lines).await?.into(),
            Request::Expect { session, pattern } => session_of(session)?.expect(&pattern)?.into(),
            Request::Record { session } => return Ok(raw(&PackedRecord::from(&*record(session)?))),
            Request::Transcript { session, bus } => shown(session, bus)?.transcript().into(),
            Request::Snapshot { session, bus } => shown(session, bus)?.snapshot(),
            Request::Screen { session } => {
                json!(record(session)?.screen.as_ref().map(ScreenData::from))
            }
            Request::Context { session } => session_of(session)?.context().into(),
            Request::Sources { session } => session_of(session)?.sources().into(),
            Request::Report { test, sessions } => {
                // One whose options were refused never came to be.
                let records: Vec<_> = sessions.into_iter().flat_map(record).collect();
                self.common.page.iter().for_each(|page| page.lock().add(test.clone(), &records));
                Value::Null
            }
            Request::Progress { session, lines } => {
                let observer = session_of(session)?.observer().clone();
                observer.catch_up(lines).await;
                json!(Progress {
                    tool_calls: observer.record().tool_calls.clone(),
                    nested_calls: observer.record().nested_calls.clone(),
                    consumed: observer.progress().consumed
                })
            }
            Request::FakePi { fixture } => {
                let made = terse_pi()?;
                let folder = made.path_prefix().display().to_string();
                self.hold(fixture, made);
                folder.into()
            }
            Request::QueueReply { fixture, reply } => {
                fake(fixture)?.on_call(fixtures::pi_reply(reply)?);
                Value::Null
            }
            Request::ResetFake { fixture } => {
                fake(fixture)?.reset();
                Value::Null
            }
            Request::CountCalls { fixture } => fake(fixture)?.call_count().into(),
            Request::ServeMcp { fixture, name, tools, function } => {
                let (server, url) =
                    fixtures::mcp_server(self.client.clone(), name, tools, function).await?;
                self.hold(fixture, server);
                url.into()
            }
            Request::Install { fixture, folder, pi, expect } => {
                let (installed, installation) = packages::install(folder, pi, expect).await?;
                self.hold(fixture, installed);
                json!(installation)
            }
            Request::Release { id } => {
                let released = self.held.lock().remove(&id);
                drop(released);
                Value::Null
            }
        };
        Ok(raw(&value))
    }

    /// Some test runners end their process with no last word, so all that is left is to print.
    async fn close_what_is_left(&self) {
        let held: Vec<_> = self.held.lock().values().cloned().collect();
        for session in held.into_iter().filter_map(|held| held.downcast::<Session>().ok()) {
            if let Some(text) = session.close_for_client().await {
                let _ = writeln!(
                    std::io::stderr(),
                    "pi-harness: a session that was never closed has failed, too late to fail the run:\n{text}"
                );
            }
        }
    }
}

fn raw(value: &impl serde::Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("an outcome has only text keys")
}
