//! Runs the test's closures, in the order of their causes.
//!
//! One task owns them all, so none runs under a lock, and a capture is made before whatever uses it.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Waker};

use harness_core::internal::{Children, ResultChecks, Served, catch_panic};
use harness_core::record::{McpCall, Moment};
use harness_core::{
    Dialog, Failure, FailureKind, MockUi, ModelRequest, Reply, ToolCall, ToolMock, ToolResult,
};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::shared::SharedEngine;

/// Makes the replies that the script lacks.
pub(crate) type Improviser = Box<dyn FnMut(&ModelRequest) -> Reply + Send>;
/// The reply, or `None` if the test has failed already.
pub(crate) type Answered = Result<Option<Served>, Failure>;
type Respond = Box<dyn FnOnce(Value) + Send>;

/// The test's closures, apart from those in its script.
#[derive(Default)]
pub(crate) struct Closures {
    pub(crate) tool_mocks: Vec<ToolMock>,
    /// Each with its server's name.
    pub(crate) mcp_mocks: Vec<(String, ToolMock)>,
    pub(crate) ui: MockUi,
    pub(crate) children: Children,
    pub(crate) improviser: Option<Improviser>,
}

enum Job {
    Check(Pin<Box<dyn Future<Output = ()> + Send>>),
    Mock { tool: String, input: Value, respond: Respond },
    Mcp { call: McpCall, respond: oneshot::Sender<ToolResult> },
    Dialog { dialog: Dialog, respond: Respond },
    Request { request: ModelRequest, from_parent: bool, respond: oneshot::Sender<Answered> },
}

/// The way to the task. It ends, with the mocks that are under way, when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Callbacks {
    engine: SharedEngine,
    jobs: UnboundedSender<Job>,
    unfinished_checks: Arc<AtomicUsize>,
}

impl Callbacks {
    pub(super) fn start(closures: Closures, engine: SharedEngine) -> Self {
        let (jobs, queue) = unbounded_channel();
        engine.update(|engine| engine.children_left = closures.children.unconsumed());
        tokio::spawn(closures.serve(engine.clone(), queue));
        Self { engine, jobs, unfinished_checks: Arc::default() }
    }

    pub(super) fn check(&self, checks: ResultChecks, call: Box<ToolCall>) {
        let (engine, unfinished) = (self.engine.clone(), self.unfinished_checks.clone());
        let is_first = unfinished.fetch_add(1, Ordering::SeqCst) == 0;
        let mut checking = Box::pin(async move {
            let failures = checks.run(&call).await;
            engine.update(|engine| {
                failures.into_iter().for_each(|failure| engine.judge.fail(failure));
                unfinished.fetch_sub(1, Ordering::SeqCst);
            });
        });
        // A check that need not wait is over before the next fact, so its failure comes before that fact's.
        if !is_first || checking.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
        {
            let _ = self.jobs.send(Job::Check(checking));
        }
    }

    /// Waits for the checks on the calls that have finished.
    pub(crate) async fn checked(&self) {
        self.engine.until(|_| self.unfinished_checks.load(Ordering::SeqCst) == 0).await;
    }

    pub(super) fn mock(
        &self,
        tool: String,
        input: Value,
        respond: impl FnOnce(Value) + Send + 'static,
    ) {
        let _ = self.jobs.send(Job::Mock { tool, input, respond: Box::new(respond) });
    }

    /// The result of a call of a mock MCP server.
    pub(crate) async fn call_mcp(&self, call: McpCall) -> ToolResult {
        let (respond, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Mcp { call, respond });
        answered.await.unwrap_or_else(|_| ToolResult::throws("this server has no such tool"))
    }

    pub(super) fn dialog(&self, dialog: Dialog, respond: impl FnOnce(Value) + Send + 'static) {
        let _ = self.jobs.send(Job::Dialog { dialog, respond: Box::new(respond) });
    }

    pub(crate) async fn answer(&self, request: ModelRequest, from_parent: bool) -> Answered {
        let (respond, answered) = oneshot::channel();
        let _ = self.jobs.send(Job::Request { request, from_parent, respond });
        answered.await.unwrap_or(Ok(None))
    }
}

/// A mock's result. If the mock fails the test, the tool throws.
async fn settled(
    result: impl Future<Output = Result<ToolResult, Failure>>,
    engine: SharedEngine,
) -> ToolResult {
    result
        .await
        .map_err(|failure| engine.fail(failure))
        .unwrap_or_else(|()| ToolResult::throws("the mock failed"))
}

/// The user's answer. If the mock fails the test, the dialog is cancelled.
fn answered(answer: Result<Value, Failure>, dialog: &Dialog, engine: &SharedEngine) -> Value {
    match (answer, dialog) {
        (Ok(answer), _) => answer,
        (Err(failure), Dialog::Select { options, .. })
            if engine.update(|engine| engine.judge.forgives(&failure)) =>
        {
            json!(options.first())
        }
        (Err(failure), _) => {
            engine.fail(failure);
            Value::Null
        }
    }
}

impl Closures {
    async fn serve(mut self, engine: SharedEngine, mut queue: UnboundedReceiver<Job>) {
        // Mocks and dialogs start in order, and then run side by side.
        let mut running = JoinSet::new();
        while let Some(job) = queue.recv().await {
            while running.try_join_next().is_some() {}
            let engine = engine.clone();
            match job {
                Job::Check(checking) => checking.await,
                Job::Request { request, from_parent, respond } => {
                    let _ = respond.send(self.answer(&engine, request, from_parent).await);
                }
                Job::Mock { tool, input, respond } => {
                    let mock = self.tool_mocks.iter_mut().find(|mock| mock.tool() == tool);
                    let result = mock.map(|mock| mock.call(&input)).ok_or_else(|| {
                        FailureKind::Protocol
                            .because(format!("the bridge asked for a mock of `{tool}`"))
                    });
                    running.spawn(async move {
                        respond(json!(settled(async { result?.await }, engine).await))
                    });
                }
                Job::Mcp { call, respond } => {
                    let mut mocks = self.mcp_mocks.iter_mut();
                    if let Some((_, mock)) = mocks
                        .find(|(server, mock)| *server == call.server && mock.tool() == call.tool)
                    {
                        let result = mock.call(&call.input);
                        running.spawn(
                            async move { drop(respond.send(settled(result, engine).await)) },
                        );
                    }
                }
                Job::Dialog { dialog, respond } => {
                    let answer = self.ui.ask(&dialog);
                    running.spawn(async move { respond(answered(answer.await, &dialog, &engine)) });
                }
            }
        }
    }

    async fn answer(
        &mut self,
        engine: &SharedEngine,
        mut request: ModelRequest,
        from_parent: bool,
    ) -> Answered {
        if engine.read(|engine| engine.judge.has_failed()) {
            return Ok(None);
        }
        if from_parent {
            request.base_system = engine.read(|engine| engine.base_prompt.clone());
        } else {
            let served = self.children.serve(&request).await;
            engine.update(|engine| engine.children_left = self.children.unconsumed());
            if let Some(answer) = served? {
                return Ok(Some(Served::plain(answer)));
            }
            // Without tools it is an extension's own question to the model, and so the turn's.
            if !request.tools.is_empty() && self.improviser.is_none() {
                return Err(self.children.unscripted(&request));
            }
        }
        let has_replies = engine.read(|engine| engine.cursor.has_replies());
        if let Some(improvise) = self.improviser.as_mut().filter(|_| !has_replies) {
            let reply = catch_panic("the closure of `improvise`", || improvise(&request))?;
            engine.update(|engine| {
                engine.cursor.announce(1);
                engine.cursor.begin_turn(vec![reply]);
            });
        }
        let due = engine.update(|engine| {
            engine.runs += 1;
            engine.recorder.add(|record| &mut record.requests, Moment::Request, request.clone());
            engine.cursor.take(&request)
        });
        let resolved = due?.resolve(&request).await?;
        Ok(Some(engine.update(|engine| {
            let served = engine.cursor.send(resolved);
            engine.judge.fault_scripted = from_parent && served.answer.fault.is_some();
            served
        })))
    }
}
