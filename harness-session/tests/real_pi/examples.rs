//! Pi's own example extensions, loaded from its package.

use std::sync::{Arc, OnceLock};

use harness_session::*;

use crate::{bash, play};

fn example(name: &str) -> Builder<TestSession> {
    TestSession::builder().example(name)
}

#[tokio::test]
async fn permission_gate_blocks_what_the_user_refuses() -> Result<(), Error> {
    let builder = example("permission-gate.ts")
        .mock_tool("bash", |input| format!("ran {}", input["command"]))
        .mock_ui(MockUi::new().select("No"));
    let record = play(
        builder,
        [when("Clean up", [bash("pwd"), bash("sudo rm -r build"), says("Stopped.")])],
    )
    .await?;

    assert_eq!(record.blocked_calls().len(), 1);
    assert_eq!(
        record.ensure_not_blocked().unwrap_err().to_string(),
        "`bash` was blocked at step 1: Blocked by user"
    );
    insta::assert_snapshot!(record.transcript());
    Ok(())
}

#[tokio::test]
async fn todo_takes_an_id_from_an_earlier_result() -> Result<(), Error> {
    let id = Arc::new(OnceLock::new());
    let seen = id.clone();
    let add = calls("todo", json!({ "action": "add", "text": "milk" }))
        .on_result(move |call| seen.set(call.details["todos"][0]["id"].clone()).unwrap());
    let toggle = calls_with("todo", move || json!({ "action": "toggle", "id": id.get() }));
    let record = play(example("todo.ts"), [when("Milk", [add, toggle, says("Done.")])]).await?;

    assert_eq!(record.tool_results_for("todo")[1].text, "Todo #1 completed");
    Ok(())
}

#[tokio::test]
async fn hello_greets() -> Result<(), Error> {
    let greet = calls("hello", json!({ "name": "Pi" }));
    let record = play(example("hello.ts"), [when("Greet", [greet, says("Done.")])]).await?;
    let call = record.tool_calls_for("hello")[0];
    assert_eq!(
        (call.text.as_str(), call.outcome, call.mocked),
        ("Hello, Pi!", Some(Outcome::Ok), false)
    );
    Ok(())
}

#[tokio::test]
async fn protected_paths_keeps_a_file_from_being_written() -> Result<(), Error> {
    let write = |path| calls("write", json!({ "path": path, "content": "x" }));
    let mut pi = example("protected-paths.ts").start().await?;
    pi.run([when("Save", [parallel([write(".env"), write("notes.txt")]), says("Saved one.")])])
        .await?;

    assert_eq!([pi.path(".env").exists(), pi.path("notes.txt").exists()], [false, true]);
    assert_eq!(pi.events().ui_calls_for("notify").len(), 1);
    pi.close().await.map(drop)
}

#[tokio::test]
async fn pirate_changes_the_system_prompt_and_a_snapshot_keeps_only_that() -> Result<(), Error> {
    let script = [when("Hi", [says("Hi.")]), when("/pirate", []), when("Hi", [says("Arr.")])];
    let record = play(example("pirate.ts"), script).await?;

    let requests = &record.normalised()["requests"];
    assert_eq!(requests[0]["system"], "{{Pi's system prompt}}");
    assert!(requests[1]["system"].as_str().unwrap().contains("PIRATE MODE"));
    Ok(())
}

#[tokio::test]
async fn input_transform_swallows_a_prompt() -> Result<(), Error> {
    let record = play(example("input-transform.ts"), [when("ping", [])]).await?;
    record.expect(
        json!({ "requests": [], "ui": [{ "method": "notify", "args": { "$first": "pong" } }] }),
    )
}

#[tokio::test]
async fn dynamic_tools_registers_a_tool_that_can_be_mocked() -> Result<(), Error> {
    let script = [
        when("/add-echo-tool shout", []),
        when("Shout", [calls("shout", json!({ "message": "a" })), says("Done.")]),
    ];
    let record = play(example("dynamic-tools.ts").mock_tool_result("shout", "A"), script).await?;
    record.expect(json!({ "toolCalls": [{ "text": "A", "mocked": true }], "tools": ["echo_session", "shout"] }))
}

#[tokio::test]
async fn plan_mode_starts_from_its_flag() -> Result<(), Error> {
    let mut pi = example("plan-mode/index.ts").flag("plan", true).start().await?;
    let active = pi.state().await?.active_tools;
    assert!(
        active.contains(&"read".to_owned()) && !active.contains(&"write".to_owned()),
        "{active:?}"
    );
    assert!(pi.commands().await?.iter().any(|command| command.name == "plan"));
    pi.close().await.map(drop)
}

#[tokio::test]
async fn session_name_names_the_session() -> Result<(), Error> {
    let mut pi = example("session-name.ts").start().await?;
    pi.run([when("/session-name Refactor", [])]).await?;
    assert_eq!(pi.state().await?.session_name.as_deref(), Some("Refactor"));
    assert!(pi.entries().await?.iter().any(|entry| entry["type"] == "session_info"));
    pi.close().await.map(drop)
}

#[tokio::test]
async fn confirm_destructive_keeps_the_session_when_the_user_declines() -> Result<(), Error> {
    let builder = example("confirm-destructive.ts").mock_ui(MockUi::new().confirm(false));
    let still_there = says("Yes.").sees(json!({ "text": { "$contains": "One" } }));
    let record = play(
        builder,
        [when("One", [says("First.")]), new_session(), when("Still there?", [still_there])],
    )
    .await?;
    assert_eq!(record.ui_calls_for("confirm")[0].return_value, false);
    Ok(())
}
