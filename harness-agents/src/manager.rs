//! The port.

use async_trait::async_trait;

use crate::agent::{AgentId, AgentInfo, AgentResult, AgentStatus, SpawnRequest};

/// Starts agents and follows them to their end.
///
/// An agent runs, may wait for input any number of times, and ends as completed, crashed or
/// stopped. A change shows in the queries by the time that its event is published.
#[async_trait]
pub trait AgentManager: Send + Sync {
    /// Starts an agent and returns it as running. It never waits for the work.
    async fn spawn(&self, request: SpawnRequest) -> Result<AgentInfo, AgentError>;

    /// Ends an agent that runs or waits. No event and no result follows its `agent:stopped`.
    async fn stop(&self, id: &AgentId) -> Result<(), AgentError>;

    /// Answers the question of an agent that waits for input, so that it runs again.
    async fn resume(&self, id: &AgentId, answer: &str) -> Result<(), AgentError>;

    /// Every agent, ended ones too, in the order in which they were spawned.
    async fn list(&self) -> Vec<AgentInfo>;

    /// The agent with this id.
    async fn get(&self, id: &AgentId) -> Result<AgentInfo, AgentError>;

    /// The agent with this name.
    async fn get_by_name(&self, name: &str) -> Result<AgentInfo, AgentError>;

    /// The agent's result, once it has completed or crashed.
    async fn result(&self, id: &AgentId) -> Result<Option<AgentResult>, AgentError>;
}

/// Why a manager refused. A refused call changes nothing and publishes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// No agent has this id.
    #[error("no agent has the id `{0}`")]
    UnknownId(AgentId),
    /// No agent has this name.
    #[error("no agent is named `{0}`")]
    UnknownName(String),
    /// An agent has this name already.
    #[error("an agent is already named `{0}`")]
    DuplicateName(String),
    /// The agent's status does not allow the change.
    #[error("the agent `{name}` is {from}, so it cannot become {to}")]
    IllegalTransition {
        /// The agent's name.
        name: String,
        /// Its status.
        from: AgentStatus,
        /// The status that was asked for.
        to: AgentStatus,
    },
    /// The answer does not fit the question, such as free text for a yes or no.
    #[error("the answer does not fit the question: {0}")]
    InvalidAnswer(String),
    /// What runs the agents failed: a process did not start, say.
    #[error("the agent could not be run: {0}")]
    Backend(String),
}
