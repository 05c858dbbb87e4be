//! What every driver must do alike.

use harness_rpc::*;
use harness_session::TestSession;

const EXTENSION: &str = r#"export default (pi) => {
    const parameters = { type: "object", properties: {} };
    pi.registerTool({ name: "broken", label: "broken", description: "Throws", parameters, execute() { throw new Error("no luck"); } });
    pi.on("tool_call", (event) => (event.input.command === "sudo" ? { block: true, reason: "never" } : undefined));
    pi.on("agent_end", (_, ctx) => { ctx.ui.notify("ended"); pi.appendEntry("run", { in: ctx.cwd }); });
}"#;

fn builder(mode: Mode) -> Builder {
    if mode == Mode::Session {
        TestSession::builder().erase()
    } else {
        TestCli::builder(mode).unwrap().erase()
    }
}

fn bash(command: &str) -> Reply {
    calls("bash", json!({ "command": command }))
}

async fn conversation(mode: Mode) -> Result<Record, Error> {
    let builder = builder(mode).extension_source(EXTENSION).file("a.txt", "é\u{2028}🎉");
    let mut pi = builder
        .mock_tool("bash", |input| ToolResult::text(input["command"].to_string()).error())
        .start()
        .await?;
    let first = [
        fails(Fault::status(429, "slow down")),
        parallel([bash("ls"), bash("sudo"), calls("read", json!({ "path": "a.txt" }))])
            .thinks("Three at once."),
        calls("broken", json!({})).may_fail(),
        says("First."),
    ];
    let remembers =
        branch(json!({ "text": { "$contains": "First." } }), says("Second."), says("Forgot."));
    pi.run([when("One", first), when("Two", [remembers])]).await?;
    pi.close().await
}

#[tokio::test]
async fn every_driver_gives_the_same_normalised_record() -> Result<(), Error> {
    let comparable = |record: &Record| {
        let mut document = record.normalised();
        document
            .as_object_mut()
            .unwrap()
            .retain(|field, _| Mode::ALL.iter().all(|mode| mode.has_field(field)));
        document
    };
    let session = conversation(Mode::Session).await?;
    session.expect(json!({
        "toolCalls": [
            { "step": 1, "outcome": "error", "isError": true, "mocked": true },
            { "step": 1, "outcome": "blocked", "blockReason": "never", "mocked": false },
            { "step": 1, "outcome": "ok", "text": "é\u{2028}🎉" },
            { "step": 2, "outcome": "threw", "text": "no luck" },
        ],
        "messages": { "$last": { "text": "Second." } },
        "retries": 1, "tools": ["broken"], "entries": { "$len": 3 }, "ui": { "$len": 3 },
    }))?;
    for &mode in &Mode::ALL[1..] {
        assert_eq!(
            format!("{:#}", comparable(&conversation(mode).await?)),
            format!("{:#}", comparable(&session)),
            "{mode}"
        );
    }
    Ok(())
}

#[tokio::test]
async fn every_driver_fails_a_turn_that_runs_out_of_replies() -> Result<(), Error> {
    for &mode in Mode::ALL {
        let mut pi = builder(mode).start().await?;
        let error = pi
            .run([when("One", [bash("true")]), when("Two", [says("Not for the first turn.")])])
            .await
            .unwrap_err();
        let kinds: Vec<_> = error.failures().iter().map(|failure| failure.kind).collect();
        assert_eq!(kinds, [FailureKind::PlaybookExhausted], "{mode}: {error}");
        pi.close().await?;
    }
    Ok(())
}

#[tokio::test]
async fn every_driver_with_a_user_steers_follows_up_and_aborts() -> Result<(), Error> {
    for &mode in Mode::ALL {
        let mut pi = builder(mode).start().await?;
        let after =
            |text: &str| json!({ "messages": { "$last": { "role": "user", "text": text } } });
        let replies = [
            bash("true").follow_up("Then this").steer("Rather that"),
            says("That.").sees(after("Rather that")),
            says("Thi").sees(after("Then this")).abort(),
        ];
        let played = pi.run([when("Go", replies)]).await;
        if mode.is_interactive() {
            played?;
            pi.close().await?.expect(
                json!({ "messages": { "$last": { "text": "Thi", "stopReason": "aborted" } } }),
            )?;
        } else {
            assert_eq!(
                played.unwrap_err().to_string(),
                format!("invalid: {mode} mode has no user to abort or steer")
            );
        }
    }
    Ok(())
}

#[tokio::test]
async fn real_pi_completes_a_tool_calling_turn_on_each_api() -> Result<(), Error> {
    for api in [Api::OpenAiCompletions, Api::AnthropicMessages, Api::OpenAiResponses] {
        let mut pi = builder(Mode::Session).api(api).start().await?;
        let both = parallel([bash("printf é"), bash("printf b")]).thinks("Hm.").usage(70, 3);
        pi.run([when("Go", [fails(Fault::Cut), both, says("All done.")])]).await?;
        pi.close().await?.expect(json!({
            "toolCalls": [{ "step": 1, "text": "é" }, { "step": 1, "text": "b" }],
            "requests": { "$last": { "tools": { "$contains": "bash" }, "messages": [
                { "role": "user" }, { "role": "assistant" }, { "role": "toolResult", "text": "é" }, { "role": "toolResult" },
            ] } },
            "events": { "$contains": { "message": { "usage": { "input": 70, "output": 3 }, "content": { "$first": { "thinking": "Hm." } } } } },
            "messages": { "$last": { "text": "All done." } },
        }))?;
    }
    Ok(())
}
