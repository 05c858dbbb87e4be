//! The JSON form of replies.

use harness_mockpi::{CommandReply, StandIn, json};
use harness_process::Scratch;
use serde_json::from_value;

use super::*;

#[test]
fn replies_are_read_from_json() {
    let folder = Scratch::new().unwrap();
    let file = folder.path().join("out.md");
    let replies = json!([
        { "output": "A", "stderr": "E", "exitCode": 3, "delay": 1,
          "writeFiles": { file.to_str().unwrap(): "F" } },
        { "output": "unused", "jsonl": [1234], "stopMidLine": true, "signal": "SIGTERM" },
        { "match": { "task": "é" }, "delayMs": 1, "splitUtf8": true, "hang": false },
    ]);
    let pi = fake(from_value::<Vec<PiReply>>(replies).unwrap());
    assert_eq!(ask(&pi, "é"), "é");
    let Output { status, stdout, stderr } = run(&pi, &["-p", "a"]);
    assert_eq!((status.code(), text(&stdout), text(&stderr)), (Some(3), "A\n", "E"));
    assert_eq!(std::fs::read(file).unwrap(), b"F");
    let output = run(&pi, &["-p", "a"]);
    assert_eq!((died_by(output.status, 15), text(&output.stdout)), (true, "12"));

    let git = StandIn::new("git").unwrap();
    git.on_call(from_value(json!({ "stdout": "clean" })).unwrap());
    assert_eq!(command(git.path(), &[]).output().unwrap().stdout, b"clean");
}

#[test]
fn mistakes_are_refused_with_a_hint() {
    for (reply, message) in [
        (json!({ "ouptut": "a" }), "unknown key `ouptut`; did you mean `output`?"),
        (json!({ "exitCode": 256 }), "`exitCode`: invalid value: integer `256`, expected u8"),
        (json!({ "delay": 1, "delayMs": 1 }), "give `delayMs` or `delay`, not both"),
        (
            json!({ "hang": true, "exitCode": 0 }),
            "give only one of `exitCode`, `signal` and `hang`",
        ),
        (json!({ "signal": "SIGKIL" }), "unknown signal `SIGKIL`; did you mean `SIGKILL`?"),
        (json!({ "match": { "tsak": "a" } }), "did you mean `task`?"),
    ] {
        let error = from_value::<PiReply>(reply).unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
    }
    let error = from_value::<CommandReply>(json!({ "jsonl": [] })).unwrap_err();
    assert!(error.to_string().starts_with("unknown key `jsonl`"), "{error}");
}
