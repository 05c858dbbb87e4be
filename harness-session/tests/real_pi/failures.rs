//! Each way in which a Rust test fails, with its message.

use std::time::Duration;

use harness_session::*;

use crate::{bash, play};

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: FailureKind, text: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "no {text:?} in\n{error}");
}

#[tokio::test]
async fn an_error_names_the_step_and_shows_the_transcript() -> Result<(), Error> {
    let mut pi = TestSession::builder().mock_tool_result("bash", "a.txt").start().await?;
    let error = pi
        .run([when("List", [bash("ls"), says("One."), says("Two.")]), when("More", [says("No.")])])
        .await
        .unwrap_err();

    insta::assert_snapshot!(format!("{error:?}"), @r#"
    playbook-unconsumed at step 2: the turn ended with 1 reply left; the next says "Two."

       user   List
       tool   bash {"command":"ls"} → ok (mocked)
              a.txt
       model  One.
    "#);
    assert_eq!((pi.playbook().consumed, pi.playbook().remaining), (2, 2));
    pi.close().await.map(drop)
}

#[tokio::test]
async fn a_panic_in_any_closure_fails_the_test() {
    let go = |reply| [when("Go", [reply, says("Done.")])];
    let plain = TestSession::builder;
    let asks = r#"export default (pi) => pi.on("tool_call", async (_, ctx) => void (await ctx.ui.confirm("a", "b")))"#;
    let ui = MockUi::new().confirm_with(|_, _| panic!("boom"));
    let later = |input: Value| async move { input["missing"].as_str().expect("boom").to_owned() };
    for (builder, reply, culprit) in [
        (
            plain().mock_tool("bash", |_| -> String { panic!("boom") }),
            bash("x"),
            "the mock of `bash`",
        ),
        (plain().mock_tool_async("bash", later), bash("x"), "the mock of `bash`"),
        (plain().extension_source(asks).mock_ui(ui), bash("true"), "the UI mock"),
        (plain(), calls_with("bash", || panic!("boom")), "a closure of the reply"),
        (plain(), bash("true").on_result(|_| panic!("boom")), "the callback on a call's result"),
    ] {
        assert_fails(
            play(builder, go(reply)).await,
            FailureKind::Panic,
            &format!("{culprit} panicked: boom"),
        );
    }
}

#[tokio::test]
async fn a_rejected_call_fails_unless_it_is_expected_or_errors_do_not_propagate()
-> Result<(), Error> {
    let go = |reply| [when("Go", [reply, says("Done.")])];
    let unknown = || calls("bsah", json!({}));
    let result = play(TestSession::builder(), go(unknown())).await;
    assert_fails(
        result,
        FailureKind::ToolError,
        "tool-error at step 0: Pi rejected the call of `bsah`",
    );
    play(TestSession::builder(), go(unknown().expect(json!({ "outcome": "rejected" })))).await?;
    play(TestSession::builder().propagate_errors(false), go(unknown())).await.map(drop)
}

#[tokio::test]
async fn closing_reports_an_error_in_session_shutdown_unless_it_is_allowed() -> Result<(), Error> {
    let builder = || {
        TestSession::builder().extension_source(r#"export default (pi) => pi.on("session_shutdown", () => { throw new Error("no flush"); })"#)
    };
    assert_fails(
        play(builder(), []).await,
        FailureKind::ExtensionError,
        "`session_shutdown` threw: no flush",
    );
    let other = builder().allow_extension_errors(json!({ "event": "turn_end" }));
    assert_fails(play(other, []).await, FailureKind::ExtensionError, "no flush");
    let record = play(builder().allow_extension_errors(json!({ "error": "no flush" })), []).await?;
    assert_eq!(record.extension_errors.len(), 1);
    Ok(())
}

#[tokio::test]
async fn an_extension_that_does_not_load_fails_the_start() {
    let started = TestSession::builder().extension_source("export default 7").start().await;
    assert_fails(started, FailureKind::LoadError, "does not export a valid factory function");
}

#[tokio::test]
async fn a_mistake_in_the_script_is_refused_before_anything_runs() -> Result<(), Error> {
    let mut pi = TestSession::builder().start().await?;
    for (entry, text) in [
        (
            when("Go", [says("a").sees(json!({ "txet": "a" }))]),
            "unknown field `txet`: did you mean `text`?",
        ),
        (when("Go", [says("a").may_fail()]), "only a single call has a result"),
        (press(["Enter"]), "session mode cannot do `press Enter`"),
    ] {
        assert_fails(
            pi.run([when("First", [says("Hi.")]), entry]).await,
            FailureKind::Invalid,
            text,
        );
    }
    assert_fails(
        pi.events().expect(json!({ "exitCode": null })),
        FailureKind::Invalid,
        "has no `exitCode`",
    );
    assert!(pi.close().await?.messages.is_empty());
    Ok(())
}

#[tokio::test]
async fn after_a_timeout_nothing_more_passes() -> Result<(), Error> {
    let mut pi = TestSession::builder().timeout(Duration::from_secs(6)).start().await?;
    assert_fails(
        pi.run([when("Go", [bash("sleep 600")])]).await,
        FailureKind::Timeout,
        "the tool `bash` was running",
    );
    assert_fails(pi.run([]).await, FailureKind::Invalid, "Pi was killed after an earlier failure");
    Ok(())
}

#[tokio::test]
#[should_panic(expected = "the mocked tool `bsah` never existed")]
async fn forgetting_to_close_does_not_hide_an_unused_mock() {
    let _pi = TestSession::builder().mock_tool_result("bsah", "ok").start().await.unwrap();
}
