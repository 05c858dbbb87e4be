//! The lifecycle's rules.

use parking_lot::{Mutex, MutexGuard};

use crate::agent::{AgentId, AgentInfo, AgentResult, AgentStatus, SpawnRequest};
use crate::event::{AgentEvent, EventBus, EventKind, StopReason};
use crate::manager::AgentError;

/// The bookkeeping for an implementation of [`AgentManager`](crate::AgentManager): it keeps the
/// agents, refuses illegal transitions, and publishes each change.
///
/// A change and its event are one atomic step, so of a stop and a finish that race, one wins and
/// the other gets [`AgentError::IllegalTransition`].
#[derive(Debug, Default)]
pub struct Roster {
    agents: Mutex<Vec<Agent>>,
    bus: Option<EventBus>,
}

#[derive(Debug)]
struct Agent {
    info: AgentInfo,
    result: Option<AgentResult>,
}

impl Roster {
    /// An empty roster that publishes on `bus`, if there is one.
    pub fn new(bus: Option<EventBus>) -> Self {
        Self { agents: Mutex::default(), bus }
    }

    /// Adds a running agent.
    pub fn add(
        &self,
        request: SpawnRequest,
        session_id: impl Into<String>,
    ) -> Result<AgentInfo, AgentError> {
        let SpawnRequest { name, prompt, task_id } = request;
        let mut agents = self.agents();
        if agents.iter().any(|agent| agent.info.name == name) {
            return Err(AgentError::DuplicateName(name));
        }
        let info = AgentInfo {
            id: AgentId::random(),
            name,
            prompt,
            task_id,
            session_id: session_id.into(),
            status: AgentStatus::Running,
            question: None,
            answers: Vec::new(),
        };
        agents.push(Agent { info: info.clone(), result: None });
        self.publish(&info, EventKind::Spawned);
        Ok(info)
    }

    /// A running agent asks `question`.
    pub fn ask(&self, id: &AgentId, question: impl Into<String>) -> Result<(), AgentError> {
        self.change(id, AgentStatus::WaitingForInput, |agent| {
            let question = agent.info.question.insert(question.into()).clone();
            EventKind::Waiting { question }
        })
    }

    /// A waiting agent gets its answer.
    pub fn resume(&self, id: &AgentId, answer: &str) -> Result<(), AgentError> {
        self.change(id, AgentStatus::Running, |agent| {
            agent.info.answers.push(answer.to_owned());
            EventKind::Resumed { answer: answer.to_owned() }
        })
    }

    /// An agent completes or crashes, as `result` says.
    pub fn finish(&self, id: &AgentId, result: AgentResult) -> Result<(), AgentError> {
        let (status, kind) = if result.success {
            (AgentStatus::Completed, EventKind::Stopped(StopReason::Completed))
        } else {
            (AgentStatus::Crashed, EventKind::Crashed { error: result.message.clone() })
        };
        self.change(id, status, |agent| {
            agent.result = Some(result);
            kind
        })
    }

    /// An agent is stopped from outside.
    pub fn stop(&self, id: &AgentId) -> Result<(), AgentError> {
        self.change(id, AgentStatus::Stopped, |_| EventKind::Stopped(StopReason::Requested))
    }

    /// Every agent, in the order in which they were added.
    pub fn list(&self) -> Vec<AgentInfo> {
        self.agents().iter().map(|agent| agent.info.clone()).collect()
    }

    /// The agent with this id.
    pub fn get(&self, id: &AgentId) -> Result<AgentInfo, AgentError> {
        find(&mut self.agents(), id).map(|agent| agent.info.clone())
    }

    /// The agent with this name.
    pub fn get_by_name(&self, name: &str) -> Result<AgentInfo, AgentError> {
        let agents = self.agents();
        let info = agents.iter().map(|agent| &agent.info).find(|info| info.name == name);
        info.cloned().ok_or_else(|| AgentError::UnknownName(name.to_owned()))
    }

    /// The agent's result, once it has completed or crashed.
    pub fn result(&self, id: &AgentId) -> Result<Option<AgentResult>, AgentError> {
        find(&mut self.agents(), id).map(|agent| agent.result.clone())
    }

    fn change(
        &self,
        id: &AgentId,
        to: AgentStatus,
        apply: impl FnOnce(&mut Agent) -> EventKind,
    ) -> Result<(), AgentError> {
        let mut agents = self.agents();
        let agent = find(&mut agents, id)?;
        let from = agent.info.status;
        // A waiting agent may end in any way: its process can die, and its question can expire.
        if from.is_final() || from == to {
            return Err(AgentError::IllegalTransition { name: agent.info.name.clone(), from, to });
        }
        agent.info.status = to;
        agent.info.question = None;
        let kind = apply(agent);
        self.publish(&agent.info, kind);
        Ok(())
    }

    fn publish(&self, info: &AgentInfo, kind: EventKind) {
        if let Some(bus) = &self.bus {
            bus.publish(AgentEvent {
                agent_id: info.id.clone(),
                agent_name: info.name.clone(),
                task_id: info.task_id.clone(),
                session_id: info.session_id.clone(),
                kind,
            });
        }
    }

    fn agents(&self) -> MutexGuard<'_, Vec<Agent>> {
        self.agents.lock()
    }
}

fn find<'a>(agents: &'a mut [Agent], id: &AgentId) -> Result<&'a mut Agent, AgentError> {
    let agent = agents.iter_mut().find(|agent| agent.info.id == *id);
    agent.ok_or_else(|| AgentError::UnknownId(id.clone()))
}
