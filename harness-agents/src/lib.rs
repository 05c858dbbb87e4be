//! [`AgentManager`], a port for code that starts and supervises agents, and [`MockAgentManager`],
//! which plays their lives in memory.
//!
//! ```
//! use harness_agents::{AgentManager, EventBus, MockAgentManager, Scenario, SpawnRequest};
//!
//! # #[tokio::main] async fn main() -> Result<(), harness_agents::AgentError> {
//! let bus = EventBus::new();
//! let manager = MockAgentManager::new().with_bus(bus.clone());
//! manager.set_scenario("fixer", Scenario::asks("Which file?").then(Scenario::succeeds("Fixed.")));
//!
//! let agent = manager.spawn(SpawnRequest::new("fixer", "Fix the bug")).await?;
//! bus.wait_for(|event| event.name() == "agent:waiting").await;
//! manager.resume(&agent.id, "main.rs").await?;
//! bus.wait_for(|event| event.name() == "agent:stopped").await;
//!
//! assert_eq!(manager.result(&agent.id).await?.unwrap().message, "Fixed.");
//! # Ok(()) }
//! ```
//!
#![doc = include_str!("../guide.md")]

mod agent;
#[cfg(feature = "contract")]
pub mod contract;
mod event;
mod manager;
mod mock;
mod roster;
mod scenario;

pub use agent::{AgentId, AgentInfo, AgentResult, AgentStatus, SpawnRequest};
pub use async_trait::async_trait;
pub use event::{AgentEvent, EventBus, EventKind, StopReason, Subscription};
pub use manager::{AgentError, AgentManager};
pub use mock::MockAgentManager;
pub use roster::Roster;
pub use scenario::Scenario;
