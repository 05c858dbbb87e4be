//! Interactive Pi, driven by keys.

use std::time::Duration;

use harness_rpc::*;

fn screen(pi: &TestPi) -> String {
    pi.events().screen.as_ref().unwrap().text()
}

#[track_caller]
fn shows(pi: &TestPi, text: &str) {
    assert!(screen(pi).contains(text), "no {text:?} in\n{}", screen(pi));
}

#[track_caller]
fn lacks(pi: &TestPi, text: &str) {
    assert!(!screen(pi).contains(text), "{text:?} in\n{}", screen(pi));
}

#[track_caller]
fn fails_with(result: Result<(), Error>, kind: FailureKind, texts: &[&str]) {
    let error = result.unwrap_err();
    let failure = &error.failures()[0];
    assert_eq!(failure.kind, kind, "{error}");
    for text in texts {
        assert!(failure.message.contains(text), "no {text:?} in\n{error}");
    }
}

fn with_extension(body: &str) -> Builder<TestCli> {
    TestCli::tui().extension_source(format!("export default function (pi) {{ {body} }}"))
}

fn asks_for_a_colour() -> Reply {
    let options = json!([{ "label": "Red" }, { "label": "Green" }]);
    calls("question", json!({ "question": "Which colour?", "options": options }))
}

#[tokio::test]
async fn the_question_example_is_answered_with_keys() -> Result<(), Error> {
    let mut pi = TestCli::tui().example("question.ts").start().await?;
    pi.run([when("Ask", [asks_for_a_colour(), says("Green it is.")])]).await?;
    shows(&pi, "> 1. Red");
    pi.run([press(["Down"])]).await?;
    shows(&pi, "> 2. Green");
    pi.run([press(["Enter"])]).await?;
    shows(&pi, "Green it is.");
    lacks(&pi, "Enter to select");

    pi.run([
        when("Again", [asks_for_a_colour()]),
        press(["Down", "Down", "Enter", "x", "Escape", "Enter"]),
        type_text("Grün 🌿"),
        press(["Enter"]).then([says("Noted.")]),
        when("Once more", [asks_for_a_colour(), says("Never mind.")]),
        press(["Escape"]),
    ])
    .await?;
    let record = pi.close().await?;
    let answers: Vec<_> = record.tool_calls.iter().map(|call| &call.details["answer"]).collect();
    assert_eq!(answers, [&json!("Green"), &json!("Grün 🌿"), &json!(null)]);
    assert_eq!(record.exit_code, Some(0));
    Ok(())
}

#[tokio::test]
async fn the_plan_mode_example_is_driven_by_its_shortcut_and_its_dialog() -> Result<(), Error> {
    let builder = TestCli::tui().example("plan-mode/index.ts").terminal(80, 40);
    let mut pi = builder.leave_dialogs().start().await?;
    lacks(&pi, "⏸ plan");
    pi.run([press(["Ctrl+Alt+P"])]).await?;
    shows(&pi, "⏸ plan");
    assert!(pi.events().ui.iter().any(|call| call.method == "notify"));

    let plan = "Plan:\n1. Measure the kitchen wall\n2. Paint the kitchen wall";
    pi.run([when("Plan it", [says(plan)])]).await?;
    shows(&pi, "Plan mode - what next?");
    pi.run([press(["Enter"]).then([says("Starting."), says("Measured. [DONE:1]")])]).await?;
    shows(&pi, "📋 1/2");
    shows(&pi, "☐ Paint the kitchen wall");
    lacks(&pi, "what next?");
    let record = pi.close().await?;
    let select = record.ui.iter().find(|call| call.method == "select").unwrap();
    assert_eq!(select.return_value, "Execute the plan (track progress)");
    Ok(())
}

#[tokio::test]
async fn a_prompt_reaches_the_model_as_written_whatever_the_editor_held() -> Result<(), Error> {
    let mut pi = TestCli::tui().example("todo.ts").start().await?;
    let long = "line\n".repeat(2000) + "end";
    let prompts = ["two\n\n  lines", "/todo", "see @a", "ends in \\", &long];
    pi.run([type_text("/tod")]).await?;
    shows(&pi, "Show all todos");
    pi.run(prompts.map(|prompt| when(prompt, [says("Yes.")]))).await?;
    pi.run([fork(), when("after a fork", [says("Half").abort()])]).await?;
    pi.run([reload(), restart(), new_session(), when("!echo from-$((1+1))", [])]).await?;
    shows(&pi, "from-2");

    let record = pi.close().await?;
    let sent = record.messages.iter().filter(|message| message.role == "user");
    let sent: Vec<_> = sent.map(|message| message.text.as_str()).collect();
    assert_eq!(sent, [&prompts[..], &["after a fork"]].concat());
    assert_eq!(record.messages.last().unwrap().stop_reason.as_deref(), Some("aborted"));
    Ok(())
}

#[tokio::test]
async fn a_shortcut_is_mocked_awaited_and_fails_the_test_if_it_throws() -> Result<(), Error> {
    let builder = with_extension(
        r#"pi.registerShortcut("f5", { handler: async (ctx) => {
             const name = await ctx.ui.input("Name?");
             await new Promise((resolve) => setTimeout(resolve, 100));
             ctx.ui.setWidget("w", [`\x1b[1;31mHello ${name}\x1b[0m`]);
           } });
           pi.registerShortcut("f6", { handler: async () => { throw new Error("no luck"); } });"#,
    );
    let mut pi = builder.mock_ui(MockUi::new().input("Ada")).start().await?;
    pi.run([press(["F5"]), type_text("abc")]).await?;
    let drawn = pi.events().screen.clone().unwrap();
    let style = drawn.style_of("Hello Ada").unwrap();
    assert_eq!((style.foreground, style.bold), (Colour::Indexed(1), true));
    let row = screen(&pi).lines().position(|row| row == "abc").unwrap();
    assert_eq!(drawn.cursor, (row as u16, 3));
    assert_eq!(pi.events().ui[0].return_value, "Ada");
    fails_with(pi.run([press(["F6"])]).await, FailureKind::ExtensionError, &["no luck"]);
    Ok(())
}

#[tokio::test]
async fn dialogs_are_left_at_start_up_and_in_operations_and_block_a_prompt() -> Result<(), Error> {
    let builder = with_extension(
        r#"pi.on("session_start", async (event, ctx) => {
             ctx.ui.setStatus("s", `got ${await ctx.ui.input(`Why ${event.reason}?`)}`);
           });"#,
    );
    let mut pi = builder.leave_dialogs().start().await?;
    shows(&pi, "Why startup?");
    pi.run([press(["a", "Enter"])]).await?;
    shows(&pi, "got a");
    pi.run([new_session()]).await?;
    shows(&pi, "Why new?");
    let refused = pi.run([when("Hello", [])]).await;
    fails_with(refused, FailureKind::Expectation, &["did not reach Pi's editor", "Why new?"]);
    assert_eq!(pi.close().await?.exit_code, Some(0));
    Ok(())
}

#[tokio::test]
async fn an_overlay_holds_up_no_later_run_and_slow_work_is_awaited() -> Result<(), Error> {
    let builder = with_extension(
        r#"const component = (text) => ({ render: () => [text], invalidate() {} });
           pi.on("session_start", (_event, ctx) => void ctx.ui.custom(() => component("BADGE"), {
             overlay: true, overlayOptions: { nonCapturing: true, anchor: "top-right", width: 5 },
           }));
           pi.on("user_bash", async () => {
             await new Promise((resolve) => setTimeout(resolve, 100));
             return { result: { output: "HOOKED", exitCode: 0, cancelled: false, truncated: false } };
           });
           pi.registerCommand("slow", { handler: (_args, ctx) => ctx.ui.custom(async () => {
             await new Promise((resolve) => setTimeout(resolve, 100));
             return component("LOADED");
           }) });"#,
    );
    let mut pi = builder.start().await?;
    pi.run([when("Hi", [says("Late.").delay(Duration::from_millis(100))])]).await?;
    shows(&pi, "BADGE");
    shows(&pi, "Late.");
    pi.run([when("!true", [])]).await?;
    shows(&pi, "HOOKED");
    pi.run([when("/slow", [])]).await?;
    shows(&pi, "LOADED");
    pi.close().await.map(drop)
}

#[tokio::test]
async fn pi_shuts_down_under_an_open_component_whose_replies_are_then_missed() -> Result<(), Error>
{
    let mut pi = TestCli::tui().example("question.ts").start().await?;
    let reloaded = pi.run([when("Ask", [asks_for_a_colour()]), reload()]).await;
    fails_with(reloaded, FailureKind::Expectation, &["a run is still waiting for keys"]);
    pi.run([press(["Down", "Up"]).then([says("Never sent.")])]).await?;
    fails_with(pi.shut_down().await, FailureKind::PlaybookUnconsumed, &["1 reply left"]);
    assert_eq!(pi.events().exit_code, Some(0));
    shows(&pi, "> 1. Red");
    Ok(())
}

#[tokio::test]
async fn quitting_with_keys_is_a_shutdown_after_which_pi_takes_no_more() -> Result<(), Error> {
    let builder = with_extension(
        r#"pi.on("session_shutdown", () => require("node:fs").appendFileSync("bye", "x"));"#,
    );
    let mut pi = builder.start().await?;
    pi.run([when("Hi", [says("Hello.")]), press(["Ctrl+D"])]).await?;
    assert_eq!(pi.events().exit_code, Some(0));
    shows(&pi, "Hello.");
    pi.run([restart(), when("/quit", [])]).await?;
    assert_eq!(std::fs::read_to_string(pi.path("bye")).unwrap(), "xx");
    fails_with(pi.run([type_text("a")]).await, FailureKind::Crashed, &["Pi has shut down"]);
    Ok(())
}

#[tokio::test]
async fn a_resize_redraws_and_a_crash_shows_what_pi_printed() -> Result<(), Error> {
    let builder = with_extension(
        r#"pi.on("session_start", (_event, ctx) => ctx.ui.setWidget("w", () => ({
             render(width) {
               Error.stackTraceLimit = 20;
               if (width < 50) throw new Error("too narrow");
               return [`width ${width}`];
             },
             invalidate() {},
           })));"#,
    );
    let mut pi = builder.start().await?;
    shows(&pi, "width 80");
    pi.run([resize(120, 30)]).await?;
    shows(&pi, "width 120");
    let crashed = pi.run([resize(49, 20)]).await;
    let error = crashed.unwrap_err();
    let [thrown, crash] = error.failures() else { panic!("{error}") };
    assert!(
        thrown.message.starts_with("the renderer of `render:widget:w` threw: too narrow"),
        "{error}"
    );
    fails_with(
        Err(crash.clone().into()),
        FailureKind::Crashed,
        &["exited with code 1", "too narrow"],
    );
    Ok(())
}

#[tokio::test]
async fn looking_draws_nothing_and_a_wait_that_times_out_prints_the_screen() -> Result<(), Error> {
    let builder = with_extension(
        r#"let frames = 0;
           pi.on("session_start", (_event, ctx) =>
             ctx.ui.setWidget("w", () => ({ render: () => [`frame ${++frames}`], invalidate() {} })));"#,
    );
    let mut pi = builder.start().await?;
    let mut screens = std::collections::HashSet::new();
    for _ in 0..6 {
        pi.run([emit("unheard", json!(null))]).await?;
        screens.insert(screen(&pi));
    }
    // A frame of ours would hide a missing `requestRender`. Pi draws one when its highlighter loads.
    assert!(screens.len() <= 2, "{screens:#?}");
    // Only the test's clock jumps, so Pi had all the time that it needed to start.
    tokio::time::pause();
    let waited = pi.run([wait_for(json!({ "screen": { "$contains": "fresh" } }))]).await;
    fails_with(waited, FailureKind::Timeout, &["the screen showed", "frame "]);
    Ok(())
}

#[tokio::test]
async fn a_load_error_fails_the_start() {
    let started = with_extension("throw new Error('no config');").start().await.map(drop);
    fails_with(started, FailureKind::LoadError, &["no config"]);
    let started = TestCli::tui().arg("--no-such-flag").start().await.map(drop);
    fails_with(started, FailureKind::Crashed, &["the screen showed", "--no-such-flag"]);
}

#[tokio::test]
async fn a_normalised_screen_holds_nothing_of_the_run_or_the_machine() -> Result<(), Error> {
    let builder = TestCli::tui().example("todo.ts").terminal(24, 60).env("PATH", "/nowhere");
    let builder = builder.settings(json!({ "quietStartup": false }));
    let mut pi = builder.mock_tool_result("bash", "ok").start().await?;
    pi.run([when("Go", [calls("bash", json!({ "command": "true" })), says("Done.")])]).await?;
    let record = pi.close().await?;
    let text = record.normalised_screen();
    for wanted in ["todo.ts", "Took {{time}}", "\n{{cwd}}\n", "{{context}}"] {
        assert!(text.contains(wanted), "no {wanted:?} in\n{text}");
    }
    for unwanted in ["handle", "Warning", "pi-harness"] {
        assert!(!text.contains(unwanted), "{unwanted:?} in\n{text}");
    }
    assert_eq!(record.normalised()["screen"], text.lines().collect::<Value>());
    Ok(())
}

#[tokio::test]
async fn a_terminal_of_pipes_shows_what_the_systems_own_does() {
    let screens = async |terminal| {
        let builder = TestCli::tui().example("todo.ts").terminal(80, 24);
        let mut pi = builder.env("PI_HARNESS_TERMINAL", terminal).start().await?;
        let mut screens = Vec::new();
        for entry in [
            when("Hi", [says("One\n\n**Två**")]),
            type_text("/todos"),
            press(["Enter"]),
            resize(60, 30),
        ] {
            pi.run([entry]).await?;
            let screen = pi.events().screen.as_ref().unwrap();
            screens.push(format!(
                "{:?} {}",
                screen.style_of("Två"),
                pi.events().normalised_screen()
            ));
        }
        Ok::<_, Error>(screens)
    };
    assert_eq!(screens("pipes").await.unwrap(), screens("system").await.unwrap());
    assert!(
        screens("pty")
            .await
            .unwrap_err()
            .to_string()
            .contains("PI_HARNESS_TERMINAL is `pty`: give `system` or `pipes`")
    );
}
