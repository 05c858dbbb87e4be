//! Lifecycle events, and the bus that carries them.

use tokio::sync::watch;

use crate::agent::AgentId;

/// One change in an agent's life.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentEvent {
    /// The agent's id.
    pub agent_id: AgentId,
    /// The agent's name.
    pub agent_name: String,
    /// The caller's own id for the work.
    pub task_id: Option<String>,
    /// The UUID of the agent's conversation.
    pub session_id: String,
    /// What happened.
    pub kind: EventKind,
}

/// What happened to an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// It started.
    Spawned,
    /// It waits for input.
    Waiting {
        /// What it asked.
        question: String,
    },
    /// It runs again.
    Resumed {
        /// What it was told.
        answer: String,
    },
    /// It ended without a crash.
    Stopped(StopReason),
    /// It failed.
    Crashed {
        /// What went wrong.
        error: String,
    },
}

/// Why an agent stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// It finished its work.
    Completed,
    /// [`stop`](crate::AgentManager::stop) was called.
    Requested,
}

impl AgentEvent {
    /// `agent:spawned`, `agent:waiting`, `agent:resumed`, `agent:stopped` or `agent:crashed`.
    pub fn name(&self) -> &'static str {
        match self.kind {
            EventKind::Spawned => "agent:spawned",
            EventKind::Waiting { .. } => "agent:waiting",
            EventKind::Resumed { .. } => "agent:resumed",
            EventKind::Stopped(_) => "agent:stopped",
            EventKind::Crashed { .. } => "agent:crashed",
        }
    }
}

/// Carries events in order and keeps them all, so a slow or late listener misses none.
///
/// Clones are handles to the same bus.
#[derive(Clone, Debug, Default)]
pub struct EventBus(watch::Sender<Vec<AgentEvent>>);

impl EventBus {
    /// An empty bus.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every event so far.
    pub fn events(&self) -> Vec<AgentEvent> {
        self.0.borrow().clone()
    }

    /// A listener that starts at the bus's first event.
    pub fn subscribe(&self) -> Subscription {
        Subscription { bus: self.clone(), seen: 0 }
    }

    /// The first event, past or future, that is `wanted`.
    pub async fn wait_for(&self, mut wanted: impl FnMut(&AgentEvent) -> bool) -> AgentEvent {
        let mut events = self.subscribe();
        loop {
            let event = events.next().await;
            if wanted(&event) {
                return event;
            }
        }
    }

    pub(crate) fn publish(&self, event: AgentEvent) {
        self.0.send_modify(|events| events.push(event));
    }
}

/// A position in the events of a bus.
#[derive(Debug)]
pub struct Subscription {
    bus: EventBus,
    seen: usize,
}

impl Subscription {
    /// The next event. Dropping the future loses none.
    pub async fn next(&mut self) -> AgentEvent {
        let mut changes = self.bus.0.subscribe();
        loop {
            if let Some(event) = changes.borrow_and_update().get(self.seen) {
                self.seen += 1;
                return event.clone();
            }
            // It cannot fail while `self` holds a sender.
            let _ = changes.changed().await;
        }
    }
}
