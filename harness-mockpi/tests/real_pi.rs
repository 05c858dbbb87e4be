//! Holds the fake to the real Pi that `PI_HARNESS_PI` selects.
#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use harness_mockpi::{MockPi, Overlay, PiReply, Signal, json};
use harness_model::{Api, ModelServer, Script, says};
use harness_process::internal::{ISOLATION_FLAGS, write_file};
use harness_process::{Exit, Finished, Home, Launch, Selection, Toolchain, default_timeout};
use serde_json::Value;

const ANSWER: &str = "Hello.";

async fn toolchain() -> Toolchain {
    Toolchain::resolve(&Selection::new()).await.unwrap()
}

async fn finish(launch: Launch) -> Finished {
    tokio::time::timeout(default_timeout(), launch.finish()).await.unwrap().unwrap()
}

/// Runs real Pi and the fake, each as `node SCRIPT`, with the same arguments.
async fn real_and_fake(args: &[&str], answers: usize) -> [Finished; 2] {
    let toolchain = toolchain().await;
    let home = Home::new(&toolchain).unwrap();
    let script = Arc::new(Script::new((0..answers).map(|_| says(ANSWER))));
    let model = ModelServer::builder().start(script.clone()).await.unwrap();
    let models = model.models_json(Api::OpenAiCompletions, None).to_string();
    write_file(&home.agent_dir().join("models.json"), models).unwrap();
    write_file(&home.cwd().join("notes.md"), "Some notes").unwrap();
    let fake = MockPi::new().unwrap();
    fake.imitate(&toolchain.pi().version).on_call(PiReply::output(ANSWER));

    let [real, faked] = [toolchain.pi().cli(), fake.entry_script().unwrap()].map(|entry| {
        let node = Launch::new(&toolchain.node().path).envs(home.environment(&[])).cwd(home.cwd());
        let plain = ["--model", "harness/scripted", "--no-tools", "--system-prompt", "Be brief."];
        node.arg(entry).args(ISOLATION_FLAGS).args(plain).args(args)
    });
    let both = [finish(real).await, finish(faked).await];
    script.verify().unwrap();
    fake.verify().unwrap();
    both
}

/// The keys and types of `value`, and the strings that carry the conversation.
fn shape(key: &str, value: &Value) -> Value {
    const EXACT: [&str; 8] =
        ["type", "role", "stopReason", "text", "delta", "content", "provider", "api"];
    match value {
        Value::Object(fields) => Value::Object(
            fields.iter().map(|(key, item)| (key.clone(), shape(key, item))).collect(),
        ),
        Value::Array(items) => items.iter().map(|item| shape(key, item)).collect(),
        Value::String(_) if !EXACT.contains(&key) => "a string".into(),
        Value::Number(_) if key != "version" => "a number".into(),
        _ => value.clone(),
    }
}

fn shapes(run: &Finished) -> Vec<Value> {
    assert!(run.exit.success() && run.stderr.is_empty(), "{run:?}");
    let shape = |line: &str| {
        let mut event = shape("", &line.parse().unwrap());
        // In real Pi, how much of the answer these show depends on when it arrived.
        if event["type"] == "message_start" && event["message"]["role"] == "assistant" {
            event["message"] = event["message"]["role"].clone();
        } else if event["type"] == "message_update" {
            event["usage"] = event["usage"]["totalTokens"].clone();
        }
        event
    };
    run.stdout.lines().map(shape).collect()
}

#[tokio::test]
async fn json_events_have_the_shapes_of_real_pi() {
    for (prompts, answers) in [(&["Hi"][..], 1), (&["@notes.md", "One", "Two"], 2)] {
        let args = [&["--mode", "json", "-p"], prompts].concat();
        let [real, fake] = real_and_fake(&args, answers).await.map(|run| shapes(&run));
        assert!(real.len() >= 13, "{real:?}");
        for (real, fake) in real.iter().zip(&fake) {
            assert!(real == fake, "real: {real}\nfake: {fake}");
        }
        assert_eq!(real.len(), fake.len());
    }
}

#[tokio::test]
async fn print_mode_and_a_missing_attachment_end_as_in_real_pi() {
    for (args, answers) in [(["-p", "Hi"], 1), (["-p", "@gone.md"], 0)] {
        let [real, fake] = real_and_fake(&args, answers).await;
        assert_eq!((fake.exit, fake.stdout, fake.stderr), (real.exit, real.stdout, real.stderr));
    }
}

#[tokio::test]
async fn the_entry_script_becomes_the_fake() {
    let pi = MockPi::new().unwrap();
    pi.on_call(PiReply::echo().stderr("dying").signal(Signal::Terminate));
    let node = Launch::new(&toolchain().await.node().path).arg(pi.entry_script().unwrap());
    let run = finish(node.args(["-p", "a b"])).await;
    let killed = if cfg!(windows) { Exit::Code(1) } else { Exit::Signal(15) };
    assert_eq!((run.exit, &*run.stdout, &*run.stderr), (killed, "a b\n", "dying"));
    assert_eq!(json!(pi.spawns()[0].args), json!(["-p", "a b"]));
}

#[tokio::test]
async fn node_reads_a_split_character_in_two_chunks() {
    let pi = MockPi::standalone().unwrap();
    pi.on_call(PiReply::output("é").split_utf8());
    let caller =
        "require('child_process').spawn(process.argv[1], ['-p', 'a'], { stdio: ['ignore'] })
        .stdout.on('data', (chunk) => console.log(chunk.toString('hex')))";
    let node = Launch::new(&toolchain().await.node().path);
    assert_eq!(finish(node.args(["-e", caller]).arg(pi.path())).await.stdout, "c3\na90a\n");
}
