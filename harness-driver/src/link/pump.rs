//! Feeds the engine with everything that comes over a transport.

use std::io::Write;
use std::sync::Arc;

use harness_core::{Failure, FailureKind};
use harness_model::internal::Shortcut;
use harness_process::internal::jsonl::{self, Framer, TextDecoder};
use harness_process::{Exit, Output};
use serde_json::json;
use tokio::task::JoinSet;

use super::callbacks::Callbacks;
use super::connection::Connection;
use super::shared::SharedEngine;
use crate::engine::{Effect, unreadable};
use crate::protocol::{FromBridge, Question};

/// These stop an extension that reports in an endless loop before memory runs out. Much of what
/// arrives is held twice, raw and parsed, and Pi may hold it too.
const MAX_LINES: u64 = 1_000_000;
const MAX_BRIDGE_BYTES: usize = 384 << 20;

/// What Node itself writes to stderr about a debugger.
const DEBUGGER_NOTICES: [&str; 5] = [
    "Debugger listening on ws://",
    "Debugger ending on ws://",
    "Debugger attached.",
    "For help, see: https://nodejs.org/",
    "Waiting for the debugger to disconnect",
];

/// Checks or interprets Pi's standard output. A failure ends the run.
pub trait StdoutHandler: Send + 'static {
    /// Takes the next bytes.
    fn push(&mut self, _bytes: &[u8]) -> Result<(), Failure> {
        Ok(())
    }

    /// Called when Pi has exited.
    fn finish(&mut self) -> Result<(), Failure> {
        Ok(())
    }
}

/// Takes any output.
impl StdoutHandler for () {}

/// What a pump works with.
pub(super) struct Pump {
    pub(super) engine: SharedEngine,
    pub(super) callbacks: Callbacks,
    pub(super) connection: Arc<Connection>,
    pub(super) shortcut: Option<Shortcut>,
    pub(super) handler: Box<dyn StdoutHandler>,
    pub(super) generation: u64,
    pub(super) inspecting: bool,
}

/// What it keeps between one piece of output and the next.
#[derive(Default)]
struct Streams {
    framer: Framer,
    stdout: TextDecoder,
    stderr: TextDecoder,
    bridge_bytes: usize,
    model_requests: JoinSet<()>,
}

impl Pump {
    pub(super) async fn run(mut self) {
        let mut streams = Streams::default();
        while let Some(output) = self.connection.transport.next().await {
            if let Err(failure) = self.take(output, &mut streams) {
                return self.engine.die(failure);
            }
            self.engine.announce_change();
        }
        self.engine.update(|engine| {
            if engine.life.generation == self.generation && engine.life.connected {
                engine.judge.die(FailureKind::Crashed.because(self.connection.transport.loss()));
            }
        });
    }

    fn take(&mut self, output: Output, streams: &mut Streams) -> Result<(), Failure> {
        match output {
            Output::Stdout(bytes) => {
                let text = streams.stdout.push(&bytes);
                self.engine.update_quietly(|engine| engine.recorder.add_stdout(&text))?;
                self.handler.push(&bytes)?;
            }
            Output::Stderr(bytes) => {
                let mut text = streams.stderr.push(&bytes);
                if self.inspecting {
                    let is_notice =
                        |line: &str| DEBUGGER_NOTICES.iter().any(|notice| line.starts_with(notice));
                    text = text.split_inclusive('\n').filter(|line| !is_notice(line)).collect();
                }
                self.engine.update_quietly(|engine| engine.recorder.add_stderr(&text))?;
            }
            Output::Bridge(bytes) => {
                streams.bridge_bytes += bytes.len();
                if streams.bridge_bytes > MAX_BRIDGE_BYTES {
                    return Err(FailureKind::Limit.because(format!(
                        "Pi's events came to more than {MAX_BRIDGE_BYTES} bytes"
                    )));
                }
                for line in streams.framer.push(&bytes)? {
                    if self.engine.read(|engine| engine.judge.is_dead()) {
                        break;
                    }
                    self.on_line(&line, streams)?;
                }
            }
            Output::Exited(exit) => self.on_exit(exit),
            _ => {}
        }
        Ok(())
    }

    fn on_line(&self, line: &[u8], streams: &mut Streams) -> Result<(), Failure> {
        let message = jsonl::parse(line).map_err(|error| {
            let is_ours = ["fact", "question", "reply"]
                .iter()
                .any(|key| line.starts_with(format!("{{\"{key}\":").as_bytes()));
            let garbled =
                || format!("something wrote to the bridge's descriptor: {}", jsonl::quote(line));
            if is_ours {
                unreadable(&error, line)
            } else {
                FailureKind::Protocol.because(garbled())
            }
        })?;
        match message {
            FromBridge::Fact(fact) => self.engine.update_quietly(|engine| engine.on_fact(fact))?,
            FromBridge::Question { id, question } => self.on_question(id, question, streams)?,
            FromBridge::Reply { id, result } => {
                self.engine.update_quietly(|engine| engine.life.uncaught = None);
                self.connection.on_reply(id, result);
            }
        }
        for effect in self.engine.update_quietly(|engine| std::mem::take(&mut engine.effects)) {
            match effect {
                Effect::Check(checks, call) => self.callbacks.check(checks, call),
                Effect::Command(command) => drop(self.connection.command(command.into())),
                Effect::Announce(text) => drop(writeln!(std::io::stderr(), "pi-harness: {text}")),
            }
        }
        // Counted last, so that a request which waits for this line also waits for its checks.
        let lines = self.engine.update_quietly(|engine| {
            engine.life.lines += 1;
            engine.life.lines
        });
        if lines > MAX_LINES {
            return Err(
                FailureKind::Limit.because(format!("Pi reported more than {MAX_LINES} events"))
            );
        }
        Ok(())
    }

    fn on_question(
        &self,
        id: u64,
        question: Question,
        streams: &mut Streams,
    ) -> Result<(), Failure> {
        let connection = self.connection.clone();
        let respond = move |value| connection.answer(id, value);
        match question {
            Question::Mock { tool, input } => self.callbacks.mock(tool, input, respond),
            Question::Dialog(dialog) => self.callbacks.dialog(dialog, respond),
            Question::Asking { model } => {
                self.engine.update_quietly(|engine| engine.requests.announced = Some(model));
                respond(json!(null));
            }
            Question::PlugIn { name, question } => {
                respond(self.engine.update_quietly(|engine| engine.on_plug_in(&name, question))?);
            }
            Question::Model(post) => {
                while streams.model_requests.try_join_next().is_some() {}
                if let Some(model) = self.shortcut.clone() {
                    streams
                        .model_requests
                        .spawn(async move { respond(json!(model.post(post).await)) });
                }
            }
        }
        Ok(())
    }

    fn on_exit(&mut self, exit: Exit) {
        let finished = self.handler.finish();
        self.engine.update_quietly(|engine| {
            if engine.life.generation == self.generation {
                engine.on_exit(exit);
            }
            // A crash may cut a record short. It is the better explanation, and the first death counts.
            finished.unwrap_or_else(|failure| engine.judge.die(failure));
        });
        self.connection.end();
    }
}
