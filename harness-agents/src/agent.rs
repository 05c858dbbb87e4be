//! What is known about an agent.

use std::fmt;

/// Names one agent of one manager.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentId(String);

impl AgentId {
    /// A new id: a random UUID.
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().to_string())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for AgentId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What to start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpawnRequest {
    /// A name that no other agent of the manager has had.
    pub name: String,
    /// What the agent is asked to do.
    pub prompt: String,
    /// The caller's own id for the work.
    pub task_id: Option<String>,
}

impl SpawnRequest {
    /// An agent called `name` that works on `prompt`.
    pub fn new(name: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self { name: name.into(), prompt: prompt.into(), task_id: None }
    }

    /// Sets the caller's own id for the work, which every event repeats.
    #[must_use]
    pub fn task_id(mut self, id: impl Into<String>) -> Self {
        self.task_id = Some(id.into());
        self
    }
}

/// Where an agent is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentStatus {
    /// It is working.
    Running,
    /// It asked a question, and goes on when it is resumed.
    WaitingForInput,
    /// It finished its work.
    Completed,
    /// It failed.
    Crashed,
    /// It was stopped before it finished.
    Stopped,
}

impl AgentStatus {
    /// Whether the agent has ended for good.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Running | Self::WaitingForInput)
    }
}

impl fmt::Display for AgentStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "running",
            Self::WaitingForInput => "waiting for input",
            Self::Completed => "completed",
            Self::Crashed => "crashed",
            Self::Stopped => "stopped",
        })
    }
}

/// An agent at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentInfo {
    /// Its id.
    pub id: AgentId,
    /// Its name.
    pub name: String,
    /// What it was asked to do.
    pub prompt: String,
    /// The caller's own id for the work.
    pub task_id: Option<String>,
    /// The UUID of its conversation, which a resume keeps.
    pub session_id: String,
    /// Where it is in its life.
    pub status: AgentStatus,
    /// What it asked, while it waits for input.
    pub question: Option<String>,
    /// The answers that it was resumed with, in order.
    pub answers: Vec<String>,
}

/// How an agent's work ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentResult {
    /// Whether it completed rather than crashed.
    pub success: bool,
    /// Its last words, or the error.
    pub message: String,
    /// The files that it changed.
    pub files_modified: Vec<String>,
}

impl AgentResult {
    /// The result of an agent that completed.
    pub fn success(message: impl Into<String>) -> Self {
        Self { success: true, message: message.into(), files_modified: Vec::new() }
    }

    /// The result of an agent that crashed.
    pub fn failure(error: impl Into<String>) -> Self {
        Self { success: false, ..Self::success(error) }
    }

    /// Sets the files that the agent changed.
    #[must_use]
    pub fn with_files(mut self, files: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.files_modified = files.into_iter().map(Into::into).collect();
        self
    }
}
