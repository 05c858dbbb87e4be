//! The client against shell scripts that play Pi's part, well or badly.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use harness_rpc::{
    Command, Error, Exit, FailureKind, Image, Launch, MockUi, QueueMode, RpcClient, RpcOptions,
    StreamingBehavior, Value, json,
};

fn shell_with(script: &str, options: RpcOptions) -> RpcClient {
    let launch = Launch::new("/bin/sh").args(["-c", script]).env("PATH", "/usr/bin:/bin");
    RpcClient::spawn_with(&launch, options).unwrap()
}

fn shell(script: &str) -> RpcClient {
    shell_with(script, RpcOptions::new())
}

#[track_caller]
fn check(error: Error, kind: FailureKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "no {part:?} in:\n{error}");
    }
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn responses_find_their_commands_in_any_order() {
    let pi = shell(
        r#"read a; read b
        echo '{"type":"response","id":"harness-2","command":"abort","success":false,"error":"no"}'
        echo '{"type":"response","id":"stranger","success":true}'
        echo '{"type":"response","id":"harness-1","command":"get_state","success":true,"data":7}'"#,
    );
    let (first, second) = (pi.send(Command::GetState), pi.send(Command::Abort));
    assert_eq!(first.await.unwrap().data, 7);
    let refusal = second.await.unwrap().into_data().unwrap_err();
    assert_eq!(refusal.message, "`abort` failed: no");
    assert_eq!(pi.events().iter().map(|event| &event["id"]).collect::<Vec<_>>(), ["stranger"]);
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn commands_are_written_as_pi_spells_them() {
    let pi = shell("cat");
    let prompt = Command::Prompt {
        message: "a\u{2028}b\n".into(),
        images: vec![Image::new("image/png", "AA==")],
        streaming_behavior: Some(StreamingBehavior::FollowUp),
    };
    let mode = Command::SetSteeringMode { mode: QueueMode::OneAtATime };
    for command in [prompt, mode, Command::raw("novel", [("id", json!("mine")), ("n", json!(1))])] {
        drop(pi.send(command));
    }
    pi.close().await.unwrap();
    let echoed: Vec<Value> = pi.events().iter().map(|event| Value::clone(event)).collect();
    let image = json!({ "type": "image", "data": "AA==", "mimeType": "image/png" });
    assert_eq!(
        echoed,
        [
            json!({ "type": "prompt", "id": "harness-1", "message": "a\u{2028}b\n",
                "images": [image], "streamingBehavior": "followUp" }),
            json!({ "type": "set_steering_mode", "id": "harness-2", "mode": "one-at-a-time" }),
            json!({ "type": "novel", "id": "harness-3", "n": 1 }),
        ]
    );
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn a_stream_keeps_unknown_events_and_ends_at_the_exit() {
    let pi = shell(r#"printf '%s\r\n' '{"type":"from_the_future","text":"\ud83d"}'; exit 3"#);
    let mut events = pi.subscribe();
    let event = events.next().await.unwrap().unwrap();
    assert_eq!((event.kind(), &event["text"]), ("from_the_future", &json!("\u{fffd}")));
    assert_eq!(events.next().await.unwrap(), None);
    assert_eq!(pi.exited().await.unwrap(), Exit::Code(3));
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn bytes_that_are_no_record_fail_and_are_quoted() {
    for (output, quoted) in [
        (r"debug: hi\n", r#""debug: hi""#),
        (r"\n", r#""""#),
        (r"[1]\n", r#""[1]""#),
        (r#"{"type":1}\n"#, "a JSON object with a string `type`"),
        (r#"{"type":"cut"}"#, "not a whole record"),
    ] {
        let pi = shell(&format!(r#"printf '{{"type":"sound"}}\n{output}'"#));
        check(pi.close().await.unwrap_err(), FailureKind::Protocol, &[quoted]);
        let mut events = pi.subscribe();
        assert_eq!(events.next().await.unwrap().unwrap().kind(), "sound");
        check(events.next().await.unwrap_err(), FailureKind::Protocol, &[quoted]);
    }
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn an_exit_fails_the_commands_that_wait_and_later_ones() {
    let pi = shell("read line; echo 'it broke' >&2; exit 4");
    for _ in 0..2 {
        let parts = ["exited with code 4", "the response to `get_tree`", "stderr: it broke"];
        check(pi.send(Command::GetTree).await.unwrap_err(), FailureKind::Crashed, &parts);
    }
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn a_timeout_says_what_was_awaited_and_shows_the_last_output() {
    let script = r#"echo 'stuck' >&2
        printf '{"type":"extension_ui_request","id":"d","method":"input","title":"Name?"}\n{"ty'
        sleep 600"#;
    let pi = shell_with(script, RpcOptions::new().timeout(Duration::from_millis(300)));
    pi.subscribe().next().await.unwrap();
    let parts = [
        "waited 300 ms for the response to `get_state`",
        r#"a dialog has no answer: "Name?""#,
        r#"with no line feed yet: "{\"ty""#,
        "stderr: stuck",
    ];
    check(pi.send(Command::GetState).await.unwrap_err(), FailureKind::Timeout, &parts);
    check(pi.close().await.unwrap_err(), FailureKind::Timeout, &["Pi to exit once its stdin"]);
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn both_pipes_are_drained_while_nobody_waits_and_capped() {
    let flood = "head -c 20000000 /dev/zero >&2";
    let pi = shell(flood);
    assert!(pi.exited().await.unwrap().success());
    assert_eq!(pi.stderr().len(), 20_000_000);

    let pi = shell_with(flood, RpcOptions::new().max_output_bytes(1000));
    check(pi.exited().await.unwrap_err(), FailureKind::Limit, &["more than 1000 bytes"]);
}

const SELECT: &str = r#"
    echo '{"type":"extension_ui_request","id":"d","method":"select","title":"Pick","options":["a",2]}'
    cat"#;

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn an_answer_that_no_user_could_give_is_refused() {
    let pi = shell(SELECT);
    let mut events = pi.subscribe();
    let dialog = events.next_dialog().await.unwrap();
    let parts = [r#"the dialog "Pick" takes one of ["a", "2"], not "c""#];
    check(pi.answer(&dialog, "c").unwrap_err(), FailureKind::Invalid, &parts);
    pi.answer(&dialog, Value::Null).unwrap();
    let sent = json!({ "type": "extension_ui_response", "id": "d", "cancelled": true });
    assert_eq!(*events.next().await.unwrap().unwrap(), sent);

    let pi = shell_with(SELECT, RpcOptions::new().mock_ui(MockUi::new().select("c")));
    check(pi.exited().await.unwrap_err(), FailureKind::Expectation, &["the UI mock selects"]);
}

#[tokio::test]
#[cfg_attr(windows, ignore = "a script for `sh` plays Pi")]
async fn the_builder_refuses_bad_paths_before_it_looks_for_pi() {
    let missing = RpcClient::builder().extension("no/such.ts").start().await.unwrap_err();
    check(missing, FailureKind::Invalid, &["cannot find the extension no/such.ts"]);
    for path in ["../out", "/out"] {
        let outside = RpcClient::builder().home_file(path, "").start().await.unwrap_err();
        check(outside, FailureKind::Invalid, &[path, "relative path without `..`"]);
    }
}
