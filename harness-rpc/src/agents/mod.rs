//! The agent-manager port, on real Pi processes.

mod outcome;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use harness_agents::{
    AgentError, AgentId, AgentInfo, AgentManager, AgentResult, EventBus, Roster, SpawnRequest,
    async_trait,
};
use harness_core::{Dialog, Error};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Command, DialogRequest, Home, RpcBuilder, RpcClient};

/// An [`AgentManager`] whose agents are `pi --mode rpc` processes, each in a home of its own.
///
/// An agent waits for input while an extension's dialog is open. It crashes if Pi dies, the model's
/// last answer is an error, or an extension throws. Dropping the manager stops its agents.
///
/// ```no_run
/// use harness_agents::{AgentManager, SpawnRequest};
/// use harness_rpc::{PiAgentManager, RpcClient};
///
/// # async fn test(models: harness_rpc::Value) -> Result<(), harness_agents::AgentError> {
/// let manager = PiAgentManager::new(move |_request| {
///     RpcClient::builder().extension("src/index.ts").models_json(models.clone())
/// });
/// let agent = manager.spawn(SpawnRequest::new("fixer", "Fix the bug")).await?;
/// # Ok(()) }
/// ```
pub struct PiAgentManager {
    configure: Box<dyn Fn(&SpawnRequest) -> RpcBuilder + Send + Sync>,
    roster: Arc<Roster>,
    agents: Mutex<HashMap<AgentId, Arc<Agent>>>,
}

impl PiAgentManager {
    /// A manager that sets up each agent's Pi as `configure` says.
    pub fn new(configure: impl Fn(&SpawnRequest) -> RpcBuilder + Send + Sync + 'static) -> Self {
        Self { configure: Box::new(configure), roster: Arc::default(), agents: Mutex::default() }
    }

    /// A manager like this one, with no agents, that publishes lifecycle events on `bus`.
    #[must_use]
    pub fn with_bus(mut self, bus: EventBus) -> Self {
        self.stop_all();
        self.roster = Arc::new(Roster::new(Some(bus)));
        self
    }

    /// The agent's working directory, which lasts as long as the manager.
    pub fn working_directory(&self, id: &AgentId) -> Result<PathBuf, AgentError> {
        let folder = self.agent(id)?.pi.home().map(Home::cwd);
        folder.ok_or_else(|| AgentError::UnknownId(id.clone()))
    }

    fn agent(&self, id: &AgentId) -> Result<Arc<Agent>, AgentError> {
        self.agents.lock().get(id).cloned().ok_or_else(|| AgentError::UnknownId(id.clone()))
    }

    fn stop_all(&self) {
        for (_, agent) in self.agents.lock().drain() {
            let _ = agent.stop();
        }
    }
}

impl Drop for PiAgentManager {
    fn drop(&mut self) {
        self.stop_all();
    }
}

#[async_trait]
impl AgentManager for PiAgentManager {
    async fn spawn(&self, request: SpawnRequest) -> Result<AgentInfo, AgentError> {
        if self.roster.get_by_name(&request.name).is_ok() {
            return Err(AgentError::DuplicateName(request.name));
        }
        let backend = |error: Error| AgentError::Backend(error.to_string());
        let pi = (self.configure)(&request).start().await.map_err(backend)?;
        let state = pi.request(Command::GetState).await.map_err(backend)?;
        let session_id = state["sessionId"].as_str();
        let session_id =
            session_id.ok_or_else(|| AgentError::Backend("Pi gave no session id".to_owned()))?;

        // Held across the event, so that a listener can stop the agent at once.
        let mut agents = self.agents.lock();
        let info = self.roster.add(request, session_id)?;
        let roster = Arc::clone(&self.roster);
        let agent = Arc::new(Agent { id: info.id.clone(), pi, roster, dialogs: Mutex::default() });
        agents.insert(info.id.clone(), Arc::clone(&agent));
        tokio::spawn(agent.live(info.prompt.clone()));
        Ok(info)
    }

    async fn stop(&self, id: &AgentId) -> Result<(), AgentError> {
        self.agent(id)?.stop()
    }

    async fn resume(&self, id: &AgentId, answer: &str) -> Result<(), AgentError> {
        self.agent(id)?.resume(answer)
    }

    async fn list(&self) -> Vec<AgentInfo> {
        self.roster.list()
    }

    async fn get(&self, id: &AgentId) -> Result<AgentInfo, AgentError> {
        self.roster.get(id)
    }

    async fn get_by_name(&self, name: &str) -> Result<AgentInfo, AgentError> {
        self.roster.get_by_name(name)
    }

    async fn result(&self, id: &AgentId) -> Result<Option<AgentResult>, AgentError> {
        self.roster.result(id)
    }
}

struct Agent {
    id: AgentId,
    pi: RpcClient,
    roster: Arc<Roster>,
    /// Parallel tools can open several at once. The first is the agent's question.
    dialogs: Mutex<VecDeque<DialogRequest>>,
}

impl Agent {
    async fn live(self: Arc<Self>, prompt: String) {
        let work = async {
            self.pi.work_on(&prompt).await?;
            self.pi.close().await
        };
        let (ended, ()) = tokio::join!(
            async {
                let ended = work.await;
                self.pi.kill();
                ended
            },
            self.relay_dialogs()
        );
        let result = match ended {
            Ok(exit) => outcome::result(&self.pi.events(), exit),
            Err(error) => AgentResult::failure(error.to_string()),
        };
        // Refused only if a stop came first.
        let _ = self.roster.finish(&self.id, result);
    }

    async fn relay_dialogs(&self) {
        let mut events = self.pi.subscribe();
        while let Ok(Some(event)) = events.next().await {
            let mut dialogs = self.dialogs.lock();
            dialogs.extend(event.dialog());
            self.ask(&dialogs);
        }
    }

    /// Does nothing if the agent already waits or has ended.
    fn ask(&self, dialogs: &VecDeque<DialogRequest>) {
        if let Some(first) = dialogs.front() {
            let _ = self.roster.ask(&self.id, first.question());
        }
    }

    fn resume(&self, answer: &str) -> Result<(), AgentError> {
        let mut dialogs = self.dialogs.lock();
        let is_waiting = self.roster.get(&self.id)?.question.is_some();
        let open = dialogs.front().filter(|_| is_waiting);
        let value = open.map(|request| value_for(request, answer)).transpose()?;
        self.roster.resume(&self.id, answer)?;
        if let Some((request, value)) = dialogs.pop_front().zip(value) {
            let sent = self.pi.answer(&request, value);
            sent.map_err(|error| AgentError::Backend(error.to_string()))?;
        }
        self.ask(&dialogs);
        Ok(())
    }

    fn stop(&self) -> Result<(), AgentError> {
        self.roster.stop(&self.id)?;
        self.pi.kill();
        Ok(())
    }
}

fn value_for(request: &DialogRequest, answer: &str) -> Result<Value, AgentError> {
    let value = match (&request.dialog, answer.trim().to_lowercase().as_str()) {
        (Dialog::Confirm { .. }, "yes" | "true") => true.into(),
        (Dialog::Confirm { .. }, "no" | "false") => false.into(),
        _ => answer.into(),
    };
    request.check(&value).map(|()| value).map_err(AgentError::InvalidAnswer)
}
