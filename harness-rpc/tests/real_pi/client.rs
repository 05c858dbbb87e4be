//! The plain client, and the readers on what Pi really writes.

use std::sync::Arc;

use harness_model::{ModelServer, Script};
use harness_rpc::{
    Api, Command, FailureKind, MockUi, QueueMode, Reply, RpcBuilder, RpcClient, RpcOptions,
    SessionLog, StateFiles, calls, json, says,
};

const EXTENSION: &str = r#"
import { appendFileSync, writeSync } from "node:fs";
export default function (pi) {
  const command = (name, handler) => pi.registerCommand(name, { handler });
  command("delegate", async (text) => { pi.sendUserMessage(text); });
  command("stray", async () => { writeSync(1, "debugging\n"); });
  command("ask", async (_, { ui }) => {
    const answers = [await ui.confirm("Sure?", "Really"), await ui.select("Pick", ["a", "b"]),
      await ui.input("Name"), await ui.editor("Edit", "draft")];
    ui.notify(JSON.stringify(answers));
  });
  pi.on("agent_start", () => pi.appendEntry("runs", { greeting: process.env.GREETING }));
  pi.on("session_shutdown", () => {
    console.log("leaving");
    appendFileSync(`${process.env.HOME}/exits.jsonl`, '{"clean":true}\n');
  });
}"#;

fn with_extension(source: &str) -> RpcBuilder {
    RpcClient::builder().file("subject.ts", source).args(["-e", "subject.ts"])
}

async fn model(replies: impl IntoIterator<Item = Reply>) -> (Arc<Script>, ModelServer) {
    let script = Arc::new(Script::new(replies));
    let server = ModelServer::builder().start(script.clone()).await.unwrap();
    (script, server)
}

#[tokio::test]
async fn one_call_awaits_each_run_and_leaves_files_to_read() {
    let read = calls("read", json!({ "path": "notes.txt" }));
    let (script, server) = model([read, says("One\u{2028}line."), says("Two.")]).await;
    let run = with_extension(EXTENSION)
        .models_json(server.models_json(Api::default(), None))
        .file("notes.txt", "a note")
        .env("GREETING", "hello")
        .run([Command::prompt("Read"), Command::prompt("/delegate More"), Command::raw("nope", [])])
        .await
        .unwrap();
    script.verify().unwrap();
    assert!(run.exit.success());
    assert_eq!(run.stderr, "leaving\n");
    let errors: Vec<_> = run.responses.iter().map(|response| response.error.as_deref()).collect();
    assert_eq!(errors, [None, None, Some("Unknown command: nope")]);
    assert_eq!(run.events.iter().filter(|event| event.kind() == "agent_settled").count(), 2);

    let home = run.home.unwrap();
    let exits: Vec<serde_json::Value> = StateFiles::new(home.path()).jsonl("exits.jsonl").unwrap();
    assert_eq!(exits, [json!({ "clean": true })]);
    let log = SessionLog::read(&SessionLog::find_in(home.path()).unwrap()[0]).unwrap();
    let texts: Vec<_> = log.messages().into_iter().map(|message| message.text).collect();
    assert_eq!(texts, ["Read", "", "a note", "One\u{2028}line.", "More", "Two."]);
    assert_eq!(log.tool_calls()[0].result.as_ref().unwrap().text, "a note");
    assert_eq!(log.custom_entries()[0].data, json!({ "greeting": "hello" }));
}

#[tokio::test]
async fn pi_accepts_every_typed_command() {
    let (script, server) = model([says("First."), says("Second.")]).await;
    let pi = RpcClient::builder()
        .models_json(server.models_json(Api::default(), None))
        .settings(json!({ "compaction": { "keepRecentTokens": 1 } }))
        .start()
        .await
        .unwrap();
    let request = async |command| pi.request(command).await.unwrap();
    pi.prompt("One").await.unwrap();
    assert_eq!(pi.prompt("Two").await.unwrap().last().unwrap().kind(), "agent_settled");
    assert_eq!(request(Command::GetLastAssistantText).await["text"], "Second.");

    request(Command::steer("s")).await;
    request(Command::follow_up("f")).await;
    assert_eq!(request(Command::ClearQueue).await, json!({ "steering": ["s"], "followUp": ["f"] }));
    assert_eq!(request(Command::bash("echo hi")).await["output"], "hi\n");
    let entry_id = request(Command::GetForkMessages).await["messages"][1]["entryId"].clone();
    let entry_id = entry_id.as_str().unwrap().to_owned();
    let later = request(Command::GetEntries { since: Some(entry_id.clone()) }).await;
    assert_eq!(later["entries"][0]["parentId"], entry_id);
    let exported = pi.home().unwrap().cwd().join("out.html");
    for command in [
        Command::Abort,
        Command::AbortBash,
        Command::AbortRetry,
        Command::GetMessages,
        Command::GetTree,
        Command::GetCommands,
        Command::GetSessionStats,
        Command::GetAvailableModels,
        Command::GetAvailableThinkingLevels,
        Command::CycleModel,
        Command::CycleThinkingLevel,
        Command::SetModel { provider: "harness".into(), model_id: "scripted".into() },
        Command::SetThinkingLevel { level: "low".into() },
        Command::SetSteeringMode { mode: QueueMode::All },
        Command::SetFollowUpMode { mode: QueueMode::OneAtATime },
        Command::SetAutoCompaction { enabled: false },
        Command::SetAutoRetry { enabled: false },
        Command::SetSessionName { name: "named".into() },
        Command::ExportHtml { output_path: Some(exported.clone()) },
        Command::Compact { custom_instructions: Some("briefly".into()) },
    ] {
        request(command).await;
    }
    assert!(exported.exists());
    let state = request(Command::GetState).await;
    let set = ["thinkingLevel", "steeringMode", "autoCompactionEnabled", "sessionName"];
    assert_eq!(json!(set.map(|key| &state[key])), json!(["low", "all", false, "named"]));

    let session_path = std::path::PathBuf::from(state["sessionFile"].as_str().unwrap());
    request(Command::Clone).await;
    assert_eq!(request(Command::Fork { entry_id }).await["text"], "Two");
    request(Command::NewSession { parent_session: Some(session_path.clone()) }).await;
    request(Command::SwitchSession { session_path }).await;
    assert_eq!(request(Command::GetState).await["sessionId"], state["sessionId"]);
    script.verify().unwrap();
}

#[tokio::test]
async fn dialogs_are_answered_by_hand_and_a_stray_write_fails() {
    let pi = with_extension(EXTENSION).start().await.unwrap();
    let mut events = pi.subscribe();
    let asked = pi.send(Command::prompt("/ask"));
    for answer in [json!(true), json!("b"), json!(null), json!("final")] {
        pi.answer(&events.next_dialog().await.unwrap(), answer).unwrap();
    }
    assert!(asked.await.unwrap().success);
    assert_eq!(pi.events().last().unwrap()["message"], r#"[true,"b",null,"final"]"#);

    let error = pi.run([Command::prompt("/stray")]).await.unwrap_err();
    assert_eq!(error.kind(), FailureKind::Protocol);
    assert!(error.to_string().contains(r#"not a record: "debugging""#), "{error}");
}

#[tokio::test]
async fn a_mock_answers_the_dialogs_of_one_call() {
    let options = RpcOptions::new().mock_ui(MockUi::new().confirm(false).input("Ada"));
    let run = with_extension(EXTENSION).options(options).run([Command::prompt("/ask")]).await;
    assert_eq!(run.unwrap().events.last().unwrap()["message"], r#"[false,"a","Ada",""]"#);
}

#[tokio::test]
async fn an_extension_that_does_not_load_fails_the_start_with_pis_words() {
    let broken = with_extension("export default () => { throw new Error('NO_CONFIG'); }");
    let error = broken.start().await.unwrap_err().to_string();
    assert!(error.starts_with("crashed: Pi exited with code 1 during the wait for Pi to start"));
    assert!(error.contains("NO_CONFIG"), "{error}");
}

#[tokio::test]
async fn a_prompt_that_a_hook_handles_ends_without_a_run() {
    let swallows = r#"export default (pi) => pi.on("input", () => ({ action: "handled" }));"#;
    let (_, server) = model([]).await;
    let builder = with_extension(swallows).models_json(server.models_json(Api::default(), None));
    let events = builder.start().await.unwrap().prompt("Hello").await.unwrap();
    assert!(events.iter().all(|event| event.kind() != "agent_start"), "{events:?}");
}

#[tokio::test]
async fn idle_waits_for_a_compaction() {
    const SLOW: &str = r#"export default (pi) => {
      pi.registerCommand("squeeze", { handler: async (_, ctx) => void ctx.compact() });
      pi.on("session_before_compact", async ({ preparation: { firstKeptEntryId, tokensBefore } }) => {
        await new Promise((resolve) => setTimeout(resolve, 300));
        return { compaction: { summary: "Short", firstKeptEntryId, tokensBefore } };
      });
    }"#;
    let (_, server) = model([says("One."), says("Two.")]).await;
    let builder = with_extension(SLOW).models_json(server.models_json(Api::default(), None));
    let settings = r#"{ "compaction": { "keepRecentTokens": 1 } }"#;
    let pi = builder.file("~/.pi/agent/settings.json", settings).start().await.unwrap();
    for prompt in ["A", "B"] {
        pi.prompt(prompt).await.unwrap();
    }
    let mut events = pi.subscribe_from_now();
    pi.request(Command::prompt("/squeeze")).await.unwrap();
    events.wait_for("a compaction", |event| event.kind() == "compaction_start").await.unwrap();
    pi.idle().await.unwrap();
    assert!(pi.events().iter().any(|event| event.kind() == "compaction_end"));
}
