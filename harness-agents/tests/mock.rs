//! The mock manager, on tokio's paused clock.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use harness_agents::contract::{Behaviour, Fixture, MESSAGE, QUESTION};
use harness_agents::{
    AgentId, AgentManager, AgentResult, AgentStatus, EventBus, EventKind, MockAgentManager,
    Scenario, SpawnRequest, StopReason, async_trait,
};

const SECOND: Duration = Duration::from_secs(1);

struct Mock {
    manager: MockAgentManager,
    bus: EventBus,
}

impl Mock {
    fn new(default: Scenario) -> Self {
        let bus = EventBus::new();
        Self { manager: MockAgentManager::new().with_default(default).with_bus(bus.clone()), bus }
    }

    async fn spawn(&self, name: &str) -> AgentId {
        self.manager.spawn(SpawnRequest::new(name, "Work")).await.unwrap().id
    }

    async fn status(&self, id: &AgentId) -> AgentStatus {
        self.manager.get(id).await.unwrap().status
    }

    async fn result(&self, id: &AgentId) -> Option<AgentResult> {
        self.manager.result(id).await.unwrap()
    }

    fn events(&self) -> Vec<&'static str> {
        self.bus.events().iter().map(|event| event.name()).collect()
    }
}

/// Moves the paused clock on, running everything that falls due.
async fn pass(time: Duration) {
    tokio::time::sleep(time).await;
}

#[async_trait]
impl Fixture for Mock {
    type Manager = MockAgentManager;

    async fn start(bus: EventBus) -> Self {
        Self { manager: MockAgentManager::new().with_bus(bus.clone()), bus }
    }

    fn manager(&self) -> &MockAgentManager {
        &self.manager
    }

    fn request(&self, name: &str, behaviour: Behaviour) -> SpawnRequest {
        let scenario = match behaviour {
            Behaviour::Succeed => Scenario::succeeds(MESSAGE),
            Behaviour::Crash => Scenario::crashes("out of memory"),
            Behaviour::AskThenSucceed => Scenario::asks(QUESTION).then(Scenario::succeeds(MESSAGE)),
            Behaviour::RunUntilStopped => Scenario::runs_until_stopped(),
        };
        self.manager.set_scenario(name, scenario);
        SpawnRequest::new(name, "Work")
    }
}

mod contract {
    harness_agents::contract_tests!(super::Mock, start_paused = true);
}

mod contract_on_threads {
    harness_agents::contract_tests!(super::Mock, flavor = "multi_thread");
}

#[tokio::test(start_paused = true)]
async fn by_default_an_agent_succeeds_but_never_within_spawn() {
    let manager = MockAgentManager::new();
    let id = manager.spawn(SpawnRequest::new("a", "Work")).await.unwrap().id;
    assert_eq!(manager.get(&id).await.unwrap().status, AgentStatus::Running);
    assert_eq!(manager.result(&id).await, Ok(None));
    pass(Duration::from_millis(1)).await;
    assert_eq!(manager.result(&id).await, Ok(Some(AgentResult::success("Task completed."))));
}

#[tokio::test(start_paused = true)]
async fn a_delay_counts_from_the_spawn() {
    let mock = Mock::new(Scenario::succeeds("Done").delay(10 * SECOND).files_modified(["a.rs"]));
    let id = mock.spawn("a").await;
    tokio::time::advance(9 * SECOND).await;
    assert_eq!(mock.status(&id).await, AgentStatus::Running);
    pass(2 * SECOND).await;
    assert_eq!(mock.result(&id).await, Some(AgentResult::success("Done").with_files(["a.rs"])));
}

#[tokio::test(start_paused = true)]
async fn a_crash_is_published_and_gives_a_failed_result() {
    let mock = Mock::new(Scenario::crashes("boom"));
    let id = mock.spawn("a").await;
    let event = mock.bus.wait_for(|event| event.name() == "agent:crashed").await;
    assert_eq!(event.kind, EventKind::Crashed { error: "boom".to_owned() });
    assert_eq!(mock.result(&id).await, Some(AgentResult::failure("boom")));
}

#[tokio::test(start_paused = true)]
async fn a_question_waits_for_ever_and_is_asked_again_if_nothing_follows_it() {
    let mock = Mock::new(Scenario::asks("Why?"));
    let id = mock.spawn("a").await;
    pass(3600 * SECOND).await;
    assert_eq!(mock.status(&id).await, AgentStatus::WaitingForInput);
    mock.manager.resume(&id, "Because").await.unwrap();
    assert_eq!(mock.status(&id).await, AgentStatus::Running);
    pass(SECOND).await;
    assert_eq!(mock.events(), ["agent:spawned", "agent:waiting", "agent:resumed", "agent:waiting"]);
}

#[tokio::test(start_paused = true)]
async fn each_resume_plays_the_next_outcome_and_the_files_add_up() {
    let rest = Scenario::asks("Two?").then(Scenario::succeeds("Done").files_modified(["b", "a"]));
    let mock = Mock::new(Scenario::asks("One?").files_modified(["a"]).then(rest));
    let (id, other) = (mock.spawn("a").await, mock.spawn("b").await);
    for (question, answer) in [("One?", "1"), ("Two?", "2")] {
        pass(SECOND).await;
        assert_eq!(mock.manager.get(&id).await.unwrap().question.unwrap(), question);
        mock.manager.resume(&id, answer).await.unwrap();
    }
    pass(SECOND).await;
    assert_eq!(mock.result(&id).await, Some(AgentResult::success("Done").with_files(["a", "b"])));
    assert_eq!(mock.manager.get(&id).await.unwrap().answers, ["1", "2"]);
    assert_eq!(mock.manager.get(&other).await.unwrap().question.unwrap(), "One?");
}

#[tokio::test(start_paused = true)]
async fn stop_cancels_the_scheduled_outcome() {
    let mock = Mock::new(Scenario::default().delay(SECOND));
    let id = mock.spawn("a").await;
    mock.manager.stop(&id).await.unwrap();
    pass(2 * SECOND).await;
    let kinds: Vec<_> = mock.bus.events().into_iter().map(|event| event.kind).collect();
    assert_eq!(kinds, [EventKind::Spawned, EventKind::Stopped(StopReason::Requested)]);
    assert_eq!((mock.status(&id).await, mock.result(&id).await), (AgentStatus::Stopped, None));
}

#[tokio::test(start_paused = true)]
async fn dropping_the_manager_cancels_its_outcomes() {
    let mock = Mock::new(Scenario::default().delay(SECOND));
    mock.spawn("a").await;
    drop(mock.manager);
    pass(2 * SECOND).await;
    assert_eq!(mock.bus.events().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_named_scenario_overrides_the_default_and_the_list_shows_each_status() {
    let mock = Mock::new(Scenario::default());
    mock.manager.set_scenario("b", Scenario::crashes("boom"));
    mock.manager.set_scenario("c", Scenario::asks("Why?"));
    mock.manager.set_scenario("d", Scenario::runs_until_stopped());
    for name in ["a", "b", "c", "d"] {
        mock.spawn(name).await;
    }
    pass(SECOND).await;
    let all = mock.manager.list().await;
    let statuses: Vec<_> = all.iter().map(|agent| agent.status.to_string()).collect();
    assert_eq!(statuses, ["completed", "crashed", "waiting for input", "running"]);
}

#[tokio::test(start_paused = true)]
async fn a_scenario_that_is_set_while_an_agent_waits_plays_on_resume() {
    let mock = Mock::new(Scenario::asks("Why?"));
    let id = mock.spawn("a").await;
    pass(SECOND).await;
    mock.manager.set_scenario("a", Scenario::succeeds("Done"));
    mock.manager.resume(&id, "Because").await.unwrap();
    pass(SECOND).await;
    assert_eq!(mock.result(&id).await, Some(AgentResult::success("Done")));
}

#[tokio::test(start_paused = true)]
async fn events_come_in_the_order_in_which_they_happened() {
    let mock = Mock::new(Scenario::default());
    mock.manager.set_scenario("slow", Scenario::default().delay(SECOND));
    mock.spawn("slow").await;
    mock.spawn("quick").await;
    let mut events = mock.bus.subscribe();
    for expected in ["spawned slow", "spawned quick", "stopped quick", "stopped slow"] {
        let event = events.next().await;
        assert_eq!(format!("{} {}", event.name(), event.agent_name), format!("agent:{expected}"));
    }
}

#[tokio::test(start_paused = true)]
async fn errors_say_what_was_refused() {
    let mock = Mock::new(Scenario::default());
    let id = mock.spawn("a").await;
    pass(SECOND).await;
    let errors = [
        mock.manager.resume(&id, "x").await.unwrap_err(),
        mock.manager.spawn(SpawnRequest::new("a", "Work")).await.unwrap_err(),
        mock.manager.get(&"7".into()).await.unwrap_err(),
        mock.manager.get_by_name("b").await.unwrap_err(),
    ];
    let expected = [
        "the agent `a` is completed, so it cannot become running",
        "an agent is already named `a`",
        "no agent has the id `7`",
        "no agent is named `b`",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
}

#[test]
#[should_panic = "`then` must follow `asks`"]
fn an_outcome_that_can_never_happen_is_refused() {
    let _ = Scenario::succeeds("Done").then(Scenario::crashes("boom"));
}
