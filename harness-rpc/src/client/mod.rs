//! A client for `pi --mode rpc`.

mod builder;
mod connection;
mod events;
mod options;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use harness_core::{Error, FailureKind};
use harness_process::{Exit, Home, Launch, Signal};
use serde_json::Value;

pub use builder::RpcBuilder;
pub use events::{DialogRequest, RpcEvent};
pub use options::RpcOptions;
pub use stream::EventStream;

use crate::command::Command;
use crate::response::Response;
use connection::Connection;

const RECHECK: Duration = Duration::from_millis(50);

/// A running `pi --mode rpc`. Dropping it kills Pi and all that Pi started.
///
/// Both of Pi's pipes are read all the time, and every event is kept. Each wait has a timeout.
///
/// ```no_run
/// use harness_rpc::{Command, RpcClient};
///
/// # async fn test() -> Result<(), harness_rpc::Error> {
/// let pi = RpcClient::builder().extension("src/index.ts").start().await?;
/// let listed = pi.request(Command::GetCommands).await?;
/// assert_eq!(listed["commands"][0]["name"], "greet");
/// assert!(pi.close().await?.success());
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct RpcClient {
    connection: Arc<Connection>,
    home: Option<Home>,
}

/// What [`RpcClient::run`] leaves behind.
#[derive(Debug)]
#[non_exhaustive]
pub struct RpcRun {
    /// One response for each command, in order, whether it succeeded or not.
    pub responses: Vec<Response>,
    /// Everything else on standard output, up to the exit.
    pub events: Vec<RpcEvent>,
    /// Standard error.
    pub stderr: String,
    /// How Pi ended.
    pub exit: Exit,
    /// The isolated home, if the builder made one. It is removed on drop.
    pub home: Option<Home>,
}

impl RpcClient {
    /// Sets up a Pi that is isolated from the user's own.
    pub fn builder() -> RpcBuilder {
        RpcBuilder::default()
    }

    /// Starts any command that speaks the protocol, on the current tokio runtime.
    pub fn spawn(launch: &Launch) -> Result<Self, Error> {
        Self::spawn_with(launch, RpcOptions::new())
    }

    /// Like [`spawn`](Self::spawn), with other limits or with answers to dialogs.
    pub fn spawn_with(launch: &Launch, options: RpcOptions) -> Result<Self, Error> {
        Ok(Self { connection: Connection::open(launch, options)?, home: None })
    }

    /// The isolated home, if the builder made one.
    pub fn home(&self) -> Option<&Home> {
        self.home.as_ref()
    }

    /// Writes a command at once. The future gives its response, which may be a refusal.
    pub fn send(
        &self,
        command: Command,
    ) -> impl Future<Output = Result<Response, Error>> + Send + use<> {
        let connection = Arc::clone(&self.connection);
        let response = connection.wire.send(&command);
        async move {
            connection.wait(|| format!("the response to `{}`", command.name()), response).await
        }
    }

    /// Sends a command and returns its data. A refusal is an error.
    pub async fn request(&self, command: Command) -> Result<Value, Error> {
        Ok(self.send(command).await?.into_data()?)
    }

    /// Sends a prompt, and returns the events up to its run's `agent_settled`.
    ///
    /// An extension's command must start a run. Any other prompt may be handled by an `input` hook instead.
    pub async fn prompt(&self, message: impl Into<String>) -> Result<Vec<RpcEvent>, Error> {
        let (message, first) = (message.into(), self.connection.log().events.len());
        let (mut events, is_command) =
            (self.subscribe_from_now(), self.is_command(&message).await?);
        self.request(Command::prompt(message)).await?;
        if is_command {
            events.wait_for("`agent_settled`", |event| event.kind() == "agent_settled").await?;
        }
        if is_command {
            self.idle().await?
        } else {
            self.after_prompt(events).await?
        }
        Ok(self.connection.log().events[first..].to_vec())
    }

    async fn is_command(&self, message: &str) -> Result<bool, Error> {
        let Some(name) = message.strip_prefix('/').and_then(|rest| rest.split(' ').next()) else {
            return Ok(false);
        };
        let listed = self.request(Command::GetCommands).await?;
        let mut commands = listed["commands"].as_array().into_iter().flatten();
        Ok(commands.any(|command| command["name"] == name && command["source"] == "extension"))
    }

    /// Waits for the end of the run that a prompt started, unless an `input` hook handled it.
    ///
    /// Call it once the prompt has its response, with a stream from before the prompt was sent.
    pub async fn after_prompt(&self, mut events: EventStream) -> Result<(), Error> {
        /// The hook may send a prompt of its own in place of the user's, and Pi gives no sign of that.
        const PATIENCE: Duration = Duration::from_millis(500);
        self.idle().await?;
        let start = events.wait_for("a run", |event| event.kind() == "agent_start");
        match tokio::time::timeout(PATIENCE.min(self.connection.timeout / 2), start).await {
            Ok(started) => started?,
            Err(_) => return self.idle().await,
        };
        events.wait_for("`agent_settled`", |event| event.kind() == "agent_settled").await?;
        self.idle().await
    }

    /// Waits until no run and no compaction is under way.
    ///
    /// Pi gives no sign of a run that an extension is yet to start, from a timer for example. Use
    /// [`prompt`](Self::prompt) where a run is certain.
    pub async fn idle(&self) -> Result<(), Error> {
        self.connection.wait(|| "the run to end".to_owned(), self.until_idle()).await?
    }

    /// Runs a prompt to its end with no timeout, for work that may wait on a person.
    pub(crate) async fn work_on(&self, prompt: &str) -> Result<(), Error> {
        let ended = || self.connection.explain("the run to end");
        self.connection.wire.send(&Command::prompt(prompt)).await.ok_or_else(ended)?.into_data()?;
        self.until_idle().await.ok_or_else(ended)?
    }

    async fn until_idle(&self) -> Option<Result<(), Error>> {
        loop {
            let mut events = self.subscribe_from_now();
            match self.connection.wire.send(&Command::GetState).await?.into_data() {
                Ok(state) if state["isStreaming"] == true => {
                    while events.receive().await?.kind() != "agent_settled" {}
                }
                // A branch's summary counts as one too, and no event tells of its end.
                Ok(state) if state["isCompacting"] == true => {
                    if let Ok(event) = tokio::time::timeout(RECHECK, events.receive()).await {
                        event?;
                    }
                }
                state => return Some(state.map(drop).map_err(Error::from)),
            }
        }
    }

    /// Every event so far.
    pub fn events(&self) -> Vec<RpcEvent> {
        self.connection.log().events.clone()
    }

    /// A stream that starts at the first event, so it misses none.
    pub fn subscribe(&self) -> EventStream {
        EventStream::new(&self.connection, 0)
    }

    /// A stream of the events still to come.
    pub fn subscribe_from_now(&self) -> EventStream {
        EventStream::new(&self.connection, self.connection.log().events.len())
    }

    /// Answers a dialog: with a boolean for `confirm`, text for the others, or null to cancel.
    pub fn answer(&self, request: &DialogRequest, answer: impl Into<Value>) -> Result<(), Error> {
        let answer = answer.into();
        request.check(&answer).map_err(|why| FailureKind::Invalid.because(why))?;
        self.connection.answer(request, &answer);
        Ok(())
    }

    /// Standard error so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.connection.log().stderr).into_owned()
    }

    /// Signals Pi.
    pub fn signal(&self, signal: Signal) {
        self.connection.process.signal(signal);
    }

    /// Kills Pi and all that it started, and returns once they are gone.
    pub fn kill(&self) {
        self.connection.process.kill();
    }

    /// Waits for Pi to exit, with any code.
    pub async fn exited(&self) -> Result<Exit, Error> {
        self.connection.wait(|| "Pi to exit".to_owned(), self.connection.exit()).await
    }

    /// Closes standard input, at which Pi abandons any run and shuts down, and waits for the exit.
    pub async fn close(&self) -> Result<Exit, Error> {
        self.connection.process.stdin().close();
        let awaited = || "Pi to exit once its stdin was closed".to_owned();
        self.connection.wait(awaited, self.connection.exit()).await
    }

    /// Sends each command once the last has its response and Pi is [idle](Self::idle), then closes.
    pub async fn run(
        mut self,
        commands: impl IntoIterator<Item = Command>,
    ) -> Result<RpcRun, Error> {
        let mut responses = Vec::new();
        for command in commands {
            responses.push(self.send(command).await?);
            self.idle().await?;
        }
        let exit = self.close().await?;
        let (events, stderr) = (self.events(), self.stderr());
        Ok(RpcRun { responses, events, stderr, exit, home: self.home.take() })
    }
}

impl Drop for RpcClient {
    fn drop(&mut self) {
        self.kill();
    }
}
