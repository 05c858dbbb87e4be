//! The agent manager on real processes.

use std::sync::Arc;

use harness_agents::contract::{ANSWER, Behaviour, Fixture, MESSAGE, QUESTION};
use harness_agents::{
    AgentError, AgentManager, AgentResult, EventBus, EventKind, SpawnRequest, async_trait,
};
use harness_model::{Answer, AnswerCall, Api, Fault, Incoming, ModelServer, Responder};
use harness_rpc::{PiAgentManager, RpcClient, json};

const EXTENSION: &str = r#"
export default function (pi) {
  pi.registerTool({
    name: "ask", label: "Ask", description: "Asks the user",
    parameters: { type: "object", properties: { question: { type: "string" } } },
    execute: async (_id, { question }, _signal, _update, ctx) =>
      ({ content: [{ type: "text", text: await ctx.ui.input(question) }], details: {} }),
  });
  pi.registerCommand("die", { handler: async () => process.exit(7) });
  pi.registerCommand("twice", { handler: async (_, { ui }) => {
    const answers = await Promise.all([ui.confirm("Sure?", ""), ui.select("Pick", ["a", "b"])]);
    throw new Error(answers.join());
  } });
}"#;

/// Does what the prompt names.
struct Model;

#[async_trait]
impl Responder for Model {
    async fn respond(&self, incoming: Incoming) -> Answer {
        let texts: Vec<_> = incoming.request.messages.iter().map(|m| m.text.as_str()).collect();
        match texts[..] {
            ["Succeed"] | ["AskThenSucceed", _, ANSWER] | ["Write", _, ..] => Answer::text(MESSAGE),
            ["AskThenSucceed"] => {
                Answer::calls([AnswerCall::new("1", "ask", json!({ "question": QUESTION }))])
            }
            ["Write"] => Answer::calls([
                AnswerCall::new("1", "write", json!({ "path": "new.txt", "content": "made" })),
                AnswerCall::new("2", "write", json!({ "path": ".", "content": "refused" })),
            ]),
            ["RunUntilStopped"] => std::future::pending().await,
            _ => Answer::fault(Fault::status(400, "out of order")),
        }
    }
}

struct RealPi {
    manager: PiAgentManager,
    _server: ModelServer,
}

#[async_trait]
impl Fixture for RealPi {
    type Manager = PiAgentManager;

    async fn start(bus: EventBus) -> Self {
        let server = ModelServer::builder().start(Arc::new(Model)).await.unwrap();
        let models = server.models_json(Api::default(), None);
        let manager = PiAgentManager::new(move |_| {
            let pi = RpcClient::builder().models_json(models.clone());
            pi.file("ask.ts", EXTENSION).args(["-e", "ask.ts"])
        });
        Self { manager: manager.with_bus(bus), _server: server }
    }

    fn manager(&self) -> &PiAgentManager {
        &self.manager
    }

    fn request(&self, name: &str, behaviour: Behaviour) -> SpawnRequest {
        SpawnRequest::new(name, format!("{behaviour:?}"))
    }
}

harness_agents::contract_tests!(RealPi);

async fn event(bus: &EventBus, wanted: impl Fn(&EventKind) -> bool) -> EventKind {
    let event = bus.wait_for(|event| wanted(&event.kind));
    tokio::time::timeout(harness_process::default_timeout(), event).await.unwrap().kind
}

#[tokio::test]
async fn the_result_lists_the_files_that_were_written() {
    let bus = EventBus::new();
    let RealPi { manager, _server } = RealPi::start(bus.clone()).await;
    let agent = manager.spawn(SpawnRequest::new("a", "Write")).await.unwrap();
    event(&bus, |kind| *kind != EventKind::Spawned).await;
    let expected = AgentResult::success(MESSAGE).with_files(["new.txt"]);
    assert_eq!(manager.result(&agent.id).await, Ok(Some(expected)));
    assert!(manager.working_directory(&agent.id).unwrap().join("new.txt").exists());
}

#[tokio::test]
async fn dialogs_are_asked_one_by_one_and_take_only_answers_that_fit() {
    let bus = EventBus::new();
    let RealPi { manager, _server } = RealPi::start(bus.clone()).await;
    let agent = manager.spawn(SpawnRequest::new("a", "/twice")).await.unwrap();
    for (question, unfit, answer) in [("Sure?", "maybe", "Yes"), ("Pick", "c", "b")] {
        event(&bus, |kind| *kind == EventKind::Waiting { question: question.into() }).await;
        let refusal = manager.resume(&agent.id, unfit).await.unwrap_err();
        assert!(matches!(&refusal, AgentError::InvalidAnswer(why) if why.contains(question)));
        manager.resume(&agent.id, answer).await.unwrap();
    }
    let crash = event(&bus, |kind| matches!(kind, EventKind::Crashed { .. })).await;
    assert_eq!(crash, EventKind::Crashed { error: "an extension threw: true,b".into() });
}

#[tokio::test]
async fn a_process_that_dies_is_a_crash_and_one_that_cannot_start_is_refused() {
    let bus = EventBus::new();
    let RealPi { manager, _server } = RealPi::start(bus.clone()).await;
    manager.spawn(SpawnRequest::new("a", "/die")).await.unwrap();
    let crash = event(&bus, |kind| *kind != EventKind::Spawned).await;
    assert!(
        matches!(&crash, EventKind::Crashed { error } if error.contains("code 7")),
        "{crash:?}"
    );

    let manager = PiAgentManager::new(|_| RpcClient::builder().extension("no/such.ts"));
    let refusal = manager.spawn(SpawnRequest::new("a", "Succeed")).await.unwrap_err();
    assert!(matches!(&refusal, AgentError::Backend(why) if why.contains("no/such.ts")));
    assert_eq!(manager.list().await, []);
}
