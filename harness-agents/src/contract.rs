//! The behaviour that every [`AgentManager`] shares, as tests.
//!
//! Implement [`Fixture`], then let [`contract_tests!`](crate::contract_tests) declare one test for
//! each check here. A check panics when it does not hold.

use std::time::Duration;

use async_trait::async_trait;

use crate::{
    AgentError, AgentId, AgentInfo, AgentManager, AgentResult, AgentStatus, EventBus, EventKind,
    SpawnRequest, StopReason,
};

/// The message of an agent that succeeds.
pub const MESSAGE: &str = "The work is done.";
/// The question of an agent that asks.
pub const QUESTION: &str = "Which colour?";
/// What the suite answers.
pub const ANSWER: &str = "blue";

/// How long to wait for one event, so that a manager that never sends it fails and does not hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// What an agent must do for a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// Completes with [`MESSAGE`].
    Succeed,
    /// Crashes, with any error that is not empty.
    Crash,
    /// Asks [`QUESTION`], takes [`ANSWER`], and completes with [`MESSAGE`].
    AskThenSucceed,
    /// Keeps running until it is stopped.
    RunUntilStopped,
}

/// A manager under test, and the means to make its agents behave.
#[async_trait]
pub trait Fixture: Sized + Send + Sync {
    /// The implementation under test.
    type Manager: AgentManager;

    /// A fixture whose manager has no agents and publishes on `bus`.
    async fn start(bus: EventBus) -> Self;

    /// The manager.
    fn manager(&self) -> &Self::Manager;

    /// A request for an agent called `name` that will behave so.
    fn request(&self, name: &str, behaviour: Behaviour) -> SpawnRequest;
}

/// Declares a `#[tokio::test]` for each check of the [contract](crate::contract) on a
/// [`Fixture`](crate::contract::Fixture) type. Further arguments go to the attribute.
#[macro_export]
macro_rules! contract_tests {
    ($fixture:ty $(, $($options:tt)*)?) => {
        $crate::contract_tests!(@each $fixture, ($($($options)*)?),
            an_agent_that_succeeds_completes_with_a_result
            an_agent_that_crashes_has_a_failed_result
            an_agent_that_asks_is_resumed_in_the_same_session
            a_running_agent_can_be_stopped_once_and_not_resumed
            a_waiting_agent_can_be_stopped
            agents_are_listed_in_order_and_found_by_id_and_name
            a_name_is_given_only_once
            unknown_ids_and_names_are_errors
        );
    };
    (@each $fixture:ty, $options:tt, $($check:ident)*) => {$(
        #[tokio::test $options]
        async fn $check() {
            $crate::contract::$check::<$fixture>().await;
        }
    )*};
}

/// Success gives `agent:spawned`, `agent:stopped` and a result, and is final.
pub async fn an_agent_that_succeeds_completes_with_a_result<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::Succeed).await;
    test.expect_events(&agent, &[EventKind::Spawned, COMPLETED]).await;
    let result = test.result(&agent).await.expect("a completed agent has a result");
    assert_eq!((result.success, result.message.as_str()), (true, MESSAGE));
    test.expect_final(&agent, AgentStatus::Completed).await;
}

/// A crash gives `agent:crashed` with the result's error, and is final.
pub async fn an_agent_that_crashes_has_a_failed_result<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::Crash).await;
    let events = test.events(&agent, 2).await;
    let result = test.result(&agent).await.expect("a crashed agent has a result");
    assert!(!result.success && !result.message.is_empty(), "{result:?}");
    assert_eq!(events, [EventKind::Spawned, EventKind::Crashed { error: result.message }]);
    test.expect_final(&agent, AgentStatus::Crashed).await;
}

/// A question gives `agent:waiting`; the answer gives `agent:resumed`, and the work goes on.
pub async fn an_agent_that_asks_is_resumed_in_the_same_session<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::AskThenSucceed).await;
    test.expect_events(&agent, &[EventKind::Spawned, waiting()]).await;
    let asking = test.get(&agent).await;
    assert_eq!(asking.status, AgentStatus::WaitingForInput);
    assert_eq!(asking.question.as_deref(), Some(QUESTION));
    assert_eq!(test.result(&agent).await, None);

    assert_eq!(test.manager().resume(&agent.id, ANSWER).await, Ok(()));
    let resumed = EventKind::Resumed { answer: ANSWER.to_owned() };
    test.expect_events(&agent, &[EventKind::Spawned, waiting(), resumed, COMPLETED]).await;
    let done = test.get(&agent).await;
    assert_eq!((done.question, done.answers), (None, vec![ANSWER.to_owned()]));
    assert_eq!(done.session_id, agent.session_id);
    assert_eq!(test.result(&agent).await.map(|result| result.message).as_deref(), Some(MESSAGE));
}

/// A stop gives `agent:stopped` and no result, and nothing follows it.
pub async fn a_running_agent_can_be_stopped_once_and_not_resumed<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::RunUntilStopped).await;
    let refusal = illegal(&agent, AgentStatus::Running, AgentStatus::Running);
    assert_eq!(test.manager().resume(&agent.id, ANSWER).await, refusal);
    test.stop(&agent, &[EventKind::Spawned, REQUESTED]).await;
}

/// A stop also ends an agent that waits, and withdraws its question.
pub async fn a_waiting_agent_can_be_stopped<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::AskThenSucceed).await;
    test.expect_events(&agent, &[EventKind::Spawned, waiting()]).await;
    test.stop(&agent, &[EventKind::Spawned, waiting(), REQUESTED]).await;
    assert_eq!(test.get(&agent).await.question, None);
}

/// Agents that live side by side keep their own ids, sessions and statuses.
pub async fn agents_are_listed_in_order_and_found_by_id_and_name<F: Fixture>() {
    let test = Test::<F>::start().await;
    assert_eq!(test.manager().list().await, []);
    let busy = test.spawn("busy", Behaviour::RunUntilStopped).await;
    let able = test.spawn("able", Behaviour::Succeed).await;
    assert!(busy.id != able.id && busy.session_id != able.session_id);
    test.expect_events(&able, &[EventKind::Spawned, COMPLETED]).await;

    let all = test.manager().list().await;
    assert_eq!(all, [busy, AgentInfo { status: AgentStatus::Completed, ..able }]);
    for agent in all {
        assert_eq!(test.get(&agent).await, agent);
        assert_eq!(test.manager().get_by_name(&agent.name).await, Ok(agent));
    }
}

/// A name stays taken, even after its agent has ended.
pub async fn a_name_is_given_only_once<F: Fixture>() {
    let test = Test::<F>::start().await;
    let agent = test.spawn("a", Behaviour::RunUntilStopped).await;
    let again = || test.manager().spawn(SpawnRequest::new("a", &agent.prompt));
    assert_eq!(again().await, Err(AgentError::DuplicateName("a".to_owned())));
    assert_eq!(test.manager().stop(&agent.id).await, Ok(()));
    assert_eq!(again().await, Err(AgentError::DuplicateName("a".to_owned())));
    assert_eq!((test.manager().list().await.len(), test.bus.events().len()), (1, 2));
}

/// Every call that takes an id or a name refuses one that it does not know.
pub async fn unknown_ids_and_names_are_errors<F: Fixture>() {
    let test = Test::<F>::start().await;
    let (manager, id) = (test.manager(), AgentId::random());
    let unknown = Some(AgentError::UnknownId(id.clone()));
    assert_eq!(manager.get(&id).await.err(), unknown);
    assert_eq!(manager.result(&id).await.err(), unknown);
    assert_eq!(manager.stop(&id).await.err(), unknown);
    assert_eq!(manager.resume(&id, ANSWER).await.err(), unknown);
    assert_eq!(manager.get_by_name("b").await, Err(AgentError::UnknownName("b".to_owned())));
    assert_eq!(test.bus.events(), []);
}

const COMPLETED: EventKind = EventKind::Stopped(StopReason::Completed);
const REQUESTED: EventKind = EventKind::Stopped(StopReason::Requested);

fn waiting() -> EventKind {
    EventKind::Waiting { question: QUESTION.to_owned() }
}

fn illegal(agent: &AgentInfo, from: AgentStatus, to: AgentStatus) -> Result<(), AgentError> {
    Err(AgentError::IllegalTransition { name: agent.name.clone(), from, to })
}

struct Test<F> {
    fixture: F,
    bus: EventBus,
}

impl<F: Fixture> Test<F> {
    async fn start() -> Self {
        let bus = EventBus::new();
        Self { fixture: F::start(bus.clone()).await, bus }
    }

    fn manager(&self) -> &F::Manager {
        self.fixture.manager()
    }

    async fn spawn(&self, name: &str, behaviour: Behaviour) -> AgentInfo {
        let request = self.fixture.request(name, behaviour).task_id("task-1");
        let agent = self.manager().spawn(request).await.expect("the agent starts");
        assert_eq!((agent.name.as_str(), agent.task_id.as_deref()), (name, Some("task-1")));
        assert_eq!(agent.status, AgentStatus::Running);
        assert!(uuid::Uuid::parse_str(&agent.session_id).is_ok(), "{agent:?} has no UUID");
        agent
    }

    async fn get(&self, agent: &AgentInfo) -> AgentInfo {
        self.manager().get(&agent.id).await.expect("the agent is known")
    }

    async fn result(&self, agent: &AgentInfo) -> Option<AgentResult> {
        self.manager().result(&agent.id).await.expect("the agent is known")
    }

    /// All of the agent's events, once there are at least `count`.
    async fn events(&self, agent: &AgentInfo, count: usize) -> Vec<EventKind> {
        let mut seen = 0;
        let enough = self.bus.wait_for(|event| {
            seen += usize::from(event.agent_id == agent.id);
            seen == count
        });
        let arrived = tokio::time::timeout(PATIENCE, enough).await;
        let mut events = self.bus.events();
        events.retain(|event| event.agent_id == agent.id);
        assert!(arrived.is_ok(), "expected {count} events, got {events:#?}");
        for event in &events {
            assert_eq!((&event.agent_name, &event.task_id), (&agent.name, &agent.task_id));
            assert_eq!(event.session_id, agent.session_id);
        }
        events.into_iter().map(|event| event.kind).collect()
    }

    async fn expect_events(&self, agent: &AgentInfo, expected: &[EventKind]) {
        assert_eq!(self.events(agent, expected.len()).await, expected);
    }

    async fn expect_final(&self, agent: &AgentInfo, status: AgentStatus) {
        let (manager, id) = (self.manager(), &agent.id);
        assert_eq!(manager.stop(id).await, illegal(agent, status, AgentStatus::Stopped));
        assert_eq!(manager.resume(id, ANSWER).await, illegal(agent, status, AgentStatus::Running));
        assert_eq!(self.get(agent).await.status, status);
    }

    async fn stop(&self, agent: &AgentInfo, expected: &[EventKind]) {
        assert_eq!(self.manager().stop(&agent.id).await, Ok(()));
        // Another agent's whole life gives a stray event the time to show.
        let later = self.spawn("later", Behaviour::Succeed).await;
        self.expect_events(&later, &[EventKind::Spawned, COMPLETED]).await;
        self.expect_events(agent, expected).await;
        assert_eq!(self.result(agent).await, None);
        self.expect_final(agent, AgentStatus::Stopped).await;
    }
}
