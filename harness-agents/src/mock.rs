//! The in-memory manager.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};
use tokio::task::JoinHandle;

use crate::agent::{AgentId, AgentInfo, AgentResult, SpawnRequest};
use crate::event::EventBus;
use crate::manager::{AgentError, AgentManager};
use crate::roster::Roster;
use crate::scenario::{Attempt, Outcome, Scenario};

/// An [`AgentManager`] whose agents play [`Scenario`]s. It starts no process.
///
/// An outcome always comes from another task, even with no delay. Dropping the manager cancels
/// those that are still to come.
#[derive(Debug, Default)]
pub struct MockAgentManager {
    roster: Arc<Roster>,
    default: Scenario,
    /// By name, since a scenario is set before its agent exists.
    players: Mutex<HashMap<String, Player>>,
}

#[derive(Debug, Default)]
struct Player {
    scenario: Option<Scenario>,
    files: Vec<String>,
    pending: Option<Pending>,
}

/// An outcome on its way, which is cancelled when dropped.
#[derive(Debug)]
struct Pending(JoinHandle<()>);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl MockAgentManager {
    /// A manager with no bus, whose agents succeed at once.
    pub fn new() -> Self {
        Self::default()
    }

    /// Publishes lifecycle events on `bus`.
    ///
    /// # Panics
    ///
    /// If an agent has been spawned already.
    #[must_use]
    #[track_caller]
    pub fn with_bus(self, bus: EventBus) -> Self {
        assert!(self.roster.list().is_empty(), "`with_bus` must come before the first spawn");
        Self { roster: Arc::new(Roster::new(Some(bus))), ..self }
    }

    /// Sets what agents do that have no scenario of their own.
    #[must_use]
    pub fn with_default(self, scenario: Scenario) -> Self {
        Self { default: scenario, ..self }
    }

    /// Sets what the agent called `name` does from its next spawn or resume on.
    pub fn set_scenario(&self, name: impl Into<String>, scenario: Scenario) {
        self.players().entry(name.into()).or_default().scenario = Some(scenario);
    }

    /// Schedules the agent's next outcome.
    fn play(&self, players: &mut HashMap<String, Player>, agent: &AgentInfo) {
        let player = players.entry(agent.name.clone()).or_default();
        let Attempt { outcome, delay, files } =
            player.scenario.get_or_insert_with(|| self.default.clone()).advance();
        for file in files {
            if !player.files.contains(&file) {
                player.files.push(file);
            }
        }
        let (roster, id, files) =
            (Arc::clone(&self.roster), agent.id.clone(), player.files.clone());
        // Made here, so that the delay counts from the call and not from the task's first poll.
        let timer = tokio::time::sleep(delay);
        player.pending = Some(Pending(tokio::spawn(async move {
            timer.await;
            // The roster refuses only if a stop came first, and then there is nothing to do.
            let _ = match outcome {
                Outcome::Finish(result) => roster.finish(&id, result.with_files(files)),
                Outcome::Ask(question) => roster.ask(&id, question),
                Outcome::Never => Ok(()),
            };
        })));
    }

    /// Held across a transition and its scheduling, so that concurrent calls cannot interleave.
    fn players(&self) -> MutexGuard<'_, HashMap<String, Player>> {
        self.players.lock()
    }
}

#[async_trait]
impl AgentManager for MockAgentManager {
    async fn spawn(&self, request: SpawnRequest) -> Result<AgentInfo, AgentError> {
        let mut players = self.players();
        let agent = self.roster.add(request, uuid::Uuid::new_v4())?;
        self.play(&mut players, &agent);
        Ok(agent)
    }

    async fn stop(&self, id: &AgentId) -> Result<(), AgentError> {
        let mut players = self.players();
        self.roster.stop(id)?;
        players.remove(&self.roster.get(id)?.name);
        Ok(())
    }

    async fn resume(&self, id: &AgentId, answer: &str) -> Result<(), AgentError> {
        let mut players = self.players();
        self.roster.resume(id, answer)?;
        self.play(&mut players, &self.roster.get(id)?);
        Ok(())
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
