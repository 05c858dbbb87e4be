//! A run whose bridge plays back a list of steps.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use harness_core::prelude::*;
use harness_core::{Answer, Record};
use harness_process::{Exit, Output};

use crate::driver::Driver;
use crate::engine::{Engine, Rules};
use crate::link::{Closures, DriveError, Link};
use crate::protocol::{Config, commands};
use crate::responder::Playbook;
use crate::runner::Runner;
use crate::time_limit::TimeLimit;
use crate::transport::{FarEnd, Memory};

/// One thing that the far end does.
#[derive(Clone)]
pub(super) enum Step {
    Line(Value),
    Bytes(Vec<u8>),
    /// Waits for the command with this name.
    Await(&'static str),
    /// Replies to the command that was awaited last.
    Reply(Value),
    /// Asks the model as the parent, after all the lines so far, and waits for its answer.
    AskModel,
    /// The same, but the request overtakes this many lines, and nothing waits for its answer.
    AskModelEarly(u64),
    /// Lets time pass, for a test whose clock is paused.
    Take(Duration),
    Exit(i32),
    Disconnect,
}

pub(super) fn fact(name: &str, details: Value) -> Step {
    Step::Line(json!({ "fact": { name: details } }))
}

pub(super) fn event(event: Value) -> Step {
    fact("event", json!({ "kind": event["type"], "event": event }))
}

pub(super) fn done(value: Value) -> Step {
    Step::Reply(json!({ "done": value }))
}

pub(super) fn answer(stop_reason: &str) -> Step {
    event(
        json!({ "type": "message_end", "message": { "role": "assistant", "stopReason": stop_reason } }),
    )
}

pub(super) fn extension_error() -> Step {
    fact("extensionError", json!({ "extension": "a.ts", "event": "agent_end", "error": "boom" }))
}

/// The facts of the script's first call, or of one nested in it, which got as far as `stage`.
pub(super) fn call(stage: &str, parent: Option<&str>) -> Vec<Step> {
    let (id, is_error) = (if parent.is_some() { "call_0_0/1" } else { "call_0_0" }, stage != "ran");
    let content = json!([{ "type": "text", "text": "result" }]);
    let result = match parent {
        Some(_) => json!({
            "type": "tool_execution_end", "toolCallId": id, "parentToolCallId": parent,
            "isError": is_error, "result": { "content": content },
        }),
        None => json!({
            "type": "message_end",
            "message": { "role": "toolResult", "toolCallId": id, "isError": is_error, "content": content },
        }),
    };
    vec![
        event(
            json!({ "type": "tool_execution_start", "toolCallId": id, "toolName": "t", "parentToolCallId": parent }),
        ),
        fact(
            "callEnded",
            json!({ "id": id, "stage": stage, "mocked": false, "aborted": false, "interrupted": false }),
        ),
        event(result),
    ]
}

/// A whole run of one prompt, with `turn` between the prompt and its reply.
pub(super) fn run_with(turn: impl IntoIterator<Item = Step>) -> Vec<Step> {
    let settle = [Step::Await("settle"), done(json!({ "needsKeys": false }))];
    let start = [Step::Await("open"), fact("ready", json!({})), done(json!(null))];
    let close = [
        Step::Await("close"),
        fact("disposing", json!({})),
        fact("disposed", json!({})),
        done(json!(null)),
    ];
    let prompt = [Step::Await("prompt")].into_iter().chain(turn).chain([done(json!(null))]);
    start.into_iter().chain(settle.clone()).chain(prompt).chain(settle).chain(close).collect()
}

struct MemoryDriver(Arc<Memory>);

#[async_trait]
impl Driver for MemoryDriver {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        link.attach(self.0.clone(), ());
        link.open(&[]).await
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        link.call(commands::Close {}).await?;
        link.detach().await;
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Rig {
    pub(super) rules: Rules,
    pub(super) closures: Closures,
    pub(super) limit: Option<Duration>,
}

pub(super) struct Outcome {
    pub(super) failures: Vec<Failure>,
    pub(super) record: Arc<Record>,
    pub(super) link: Link,
}

impl Outcome {
    /// Each failure's kind and first line.
    pub(super) fn headlines(&self) -> Vec<String> {
        self.failures
            .iter()
            .map(|failure| failure.to_string().lines().next().unwrap().to_owned())
            .collect()
    }
}

impl Rig {
    /// Starts, sends one prompt that has `replies`, and shuts down.
    pub(super) async fn play(self, replies: Vec<Reply>, steps: Vec<Step>) -> Outcome {
        let (near, far) = Memory::pair();
        let engine = Engine::new(Record::new(Mode::Session), self.rules, Vec::new());
        let link = Link::new(Config::new(Mode::Session), engine, self.closures);
        let bridge = tokio::spawn(play_back(steps, far, link.clone()));
        let limit = TimeLimit::each(self.limit.unwrap_or(Duration::from_secs(30)));
        let mut runner =
            Runner::new(Box::new(MemoryDriver(Arc::new(near))), link.clone(), limit, Vec::new());
        let is_alive = || !link.engine().read(|engine| engine.judge.is_dead());
        runner.start().await;
        if is_alive() {
            runner.play(vec![when("Go", replies).into_parts().unwrap()], false).await;
        }
        if is_alive() {
            runner.finish().await;
        }
        let (mut failures, record) =
            link.engine().update(|engine| (engine.judge.take_failures(), engine.record().clone()));
        if failures.is_empty() {
            failures = runner.leftovers();
        }
        bridge.abort();
        Outcome { failures, record, link }
    }
}

async fn play_back(steps: Vec<Step>, mut far: FarEnd, link: Link) -> Option<()> {
    let (mut lines, mut command) = (0, Value::Null);
    let ask = |lines| {
        let playbook = Playbook(link.clone());
        tokio::spawn(async move {
            let answered = playbook.answer(ModelRequest::default(), Some(lines), ()).await;
            answered.unwrap_or_else(|failure| {
                playbook.0.engine().fail(failure);
                None::<Answer>
            })
        })
    };
    for step in steps {
        let line = match step {
            Step::Line(line) => line,
            Step::Reply(result) => json!({ "reply": { "id": command["id"], "result": result } }),
            Step::Await(name) => {
                while command["command"].get(name).is_none() {
                    command =
                        serde_json::from_str::<Value>(&far.lines.recv().await?).unwrap()["command"]
                            .take();
                    // It comes only if the run has not failed.
                    if command["command"].get("windDown").is_some() {
                        let reply =
                            json!({ "reply": { "id": command["id"], "result": { "done": null } } });
                        lines += 1;
                        far.output.send(Output::Bridge(format!("{reply}\n").into())).ok()?;
                    }
                }
                command["command"].take();
                continue;
            }
            Step::AskModel => {
                ask(lines).await.unwrap();
                continue;
            }
            Step::AskModelEarly(overtaken) => {
                ask(lines + overtaken);
                tokio::task::yield_now().await;
                continue;
            }
            Step::Bytes(bytes) => {
                far.output.send(Output::Bridge(bytes)).ok()?;
                continue;
            }
            Step::Take(time) => {
                tokio::time::sleep(time).await;
                continue;
            }
            Step::Exit(code) => {
                far.output.send(Output::Exited(Exit::Code(code))).ok()?;
                break;
            }
            Step::Disconnect => return None,
        };
        lines += 1;
        far.output.send(Output::Bridge(format!("{line}\n").into())).ok()?;
    }
    std::future::pending().await
}
