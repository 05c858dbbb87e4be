//! Reads everything that a Pi process writes.

use std::sync::Arc;

use harness_core::{Failure, FailureKind, ToolResult};
use harness_process::jsonl::{Framer, TextDecoder};
use harness_process::{Input, MAX_OUTPUT_BYTES, Output, Process};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::facts::Question;
use super::{Link, lock};

/// The bridge repeats a tool's result in several events.
const MAX_BRIDGE_BYTES: usize = 4 * MAX_OUTPUT_BYTES;

/// Checks or interprets Pi's standard output. A failure ends the run.
pub trait StdoutHandler: Send + 'static {
    /// Takes the next bytes.
    fn push(&mut self, _link: &Link, _bytes: &[u8]) -> Result<(), Failure> {
        Ok(())
    }

    /// Called when Pi has exited.
    fn finish(&mut self, _link: &Link) -> Result<(), Failure> {
        Ok(())
    }
}

/// Takes any output.
impl StdoutHandler for () {}

struct Pump<H> {
    link: Link,
    generation: u64,
    bridge: Option<Input>,
    handler: H,
    framer: Framer,
    stdout: TextDecoder,
    stderr: TextDecoder,
    bridge_bytes: usize,
    answers: JoinSet<()>,
}

pub(super) async fn run(
    link: Link,
    process: Arc<Process>,
    generation: u64,
    handler: impl StdoutHandler,
) {
    let (framer, stdout, stderr, answers) = Default::default();
    let bridge = process.bridge().cloned();
    let mut pump = Pump {
        link,
        generation,
        bridge,
        handler,
        framer,
        stdout,
        stderr,
        bridge_bytes: 0,
        answers,
    };
    while let Some(output) = process.next().await {
        if let Err(failure) = pump.take(output) {
            return pump.link.update(|state| state.die(failure));
        }
    }
    pump.link.update(|state| {
        if state.connection.generation == generation && state.connection.is_open() {
            state.die(FailureKind::Crashed.because("Pi's supervisor was killed"));
        }
    });
}

impl<H: StdoutHandler> Pump<H> {
    fn take(&mut self, output: Output) -> Result<(), Failure> {
        let link = &self.link.clone();
        match output {
            Output::Stdout(bytes) => {
                link.update(|state| state.on_stdout(&self.stdout.push(&bytes)))?;
                self.handler.push(link, &bytes)?;
            }
            Output::Stderr(bytes) => {
                link.update(|state| state.on_stderr(&self.stderr.push(&bytes)))?
            }
            Output::Bridge(bytes) => {
                self.bridge_bytes += bytes.len();
                if self.bridge_bytes > MAX_BRIDGE_BYTES {
                    return Err(FailureKind::Limit.because(format!(
                        "Pi's events came to more than {MAX_BRIDGE_BYTES} bytes"
                    )));
                }
                for line in self.framer.push(&bytes)? {
                    if let Some((id, question)) =
                        link.update(|state| state.on_fact(link.plan(), &line))?
                    {
                        self.answer(id, question);
                    }
                }
            }
            Output::Exited(exit) => {
                let finished = self.handler.finish(link);
                link.update(|state| {
                    if state.connection.generation == self.generation {
                        state.on_exit(exit);
                    }
                    // A crash may cut a record short, and is the better explanation.
                    finished
                        .or_else(|failure| if state.dead { Ok(()) } else { Err(failure) })
                        .unwrap_or_else(|failure| state.die(failure));
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, id: u64, question: Question) {
        let (link, bridge) = (self.link.clone(), self.bridge.clone());
        let reply = move |value: Value| {
            bridge.inspect(|bridge| {
                bridge.send(format!("{}\n", json!({ "id": id, "value": value })))
            });
        };
        while self.answers.try_join_next().is_some() {}
        match question {
            Question::Model(post) => drop(self.answers.spawn(async move {
                if let Some(model) = link.read(|state| state.shortcut.clone()) {
                    reply(json!(model.post(post).await));
                }
            })),
            Question::Dialog(dialog) => reply(link.answer_dialog(&dialog)),
            Question::Mock { tool, input } => {
                let running = lock(&link.0.tool_mocks)
                    .iter_mut()
                    .find(|mock| mock.tool() == tool)
                    .map(|mock| mock.call(&input));
                self.answers.spawn(async move {
                    let result = match running {
                        Some(running) => running.await,
                        None => Err(FailureKind::Protocol
                            .because(format!("the bridge asked for a mock of `{tool}`"))),
                    };
                    reply(json!(result.unwrap_or_else(|failure| {
                        link.update(|state| state.fail(failure));
                        ToolResult::throws("the mock failed")
                    })));
                });
            }
        }
    }
}
