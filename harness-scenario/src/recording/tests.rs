use harness_document::{Document, Node};
use harness_process::internal::RealPath;
use proptest::prelude::*;
use serde_json::Value;

use super::template::Template;
use super::*;
use crate::lower::Lowering;
use crate::variables::Variables;

fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

fn reply(content: Value, stop_reason: &str) -> Value {
    json!({ "role": "assistant", "content": content, "stopReason": stop_reason })
}

fn says(text: &str) -> Value {
    reply(json!([{ "type": "text", "text": text }]), "stop")
}

fn calls(tools: &[&str]) -> Value {
    let call = |(id, name)| json!({ "type": "toolCall", "id": id, "name": name, "arguments": {} });
    reply(tools.iter().enumerate().map(call).collect(), "toolUse")
}

fn result(id: usize, text: &str, is_error: bool) -> Value {
    let content = json!([{ "type": "text", "text": text }]);
    json!({ "role": "toolResult", "toolCallId": id, "content": content, "isError": is_error })
}

fn with(mut message: Value, key: &str, value: Value) -> Value {
    message[key] = value;
    message
}

fn error(message: &str) -> Value {
    with(reply(json!([]), "error"), "errorMessage", message.into())
}

/// A log of messages and other entries, each the child of the last unless it names a parent.
fn log(items: &[Value]) -> String {
    let mut text = json!({ "type": "session", "version": 3, "cwd": "/w/app" }).to_string();
    for (index, item) in items.iter().enumerate() {
        let mut entry = match item.get("role") {
            Some(_) => json!({ "type": "message", "message": item }),
            None => item.clone(),
        };
        entry["id"] = (index + 2).to_string().into();
        entry["parentId"] = item.get("parent").cloned().unwrap_or((index + 1).to_string().into());
        text += &format!("\n{entry}");
    }
    text + "\n"
}

fn record(log: &str) -> Result<Recording, Error> {
    let log = SessionLog::parse(log.as_bytes())?;
    Recording::of(&log, "bug.pi.yaml".as_ref(), &["src/lib.rs".into()])
}

fn parse(yaml: &str) -> Document {
    Document::parse("a.pi.yaml".as_ref(), yaml.as_bytes()).unwrap()
}

/// The scenario's keys, after checking that the notes start as `notes` do.
#[track_caller]
fn convert(items: &[Value], notes: &[&str]) -> Value {
    let recording = record(&log(items)).unwrap();
    let given: Vec<_> = recording.notes.iter().map(Note::to_string).collect();
    let agree = given.iter().zip(notes).all(|(given, start)| given.starts_with(start));
    assert!(agree && given.len() == notes.len(), "{given:#?}");
    parse(&recording.yaml).root.to_value()
}

#[test]
fn a_conversation_becomes_a_readable_file() {
    let content = json!([
        { "type": "thinking", "thinking": "Both at once." },
        { "type": "text", "text": "Let me look." },
        { "type": "toolCall", "id": 0, "name": "grep", "arguments": { "path": "/w/app/src" } },
        { "type": "toolCall", "id": 1, "name": "todo", "arguments": { "text": "No", "id": "7" } },
    ]);
    let added = with(result(1, "Added", false), "details", json!({ "n": 1, "s": { "$ref": "#" } }));
    let items = [
        user("Find {{x}}"),
        reply(content, "toolUse"),
        added,
        result(0, "a\nb\n", false),
        says("Done."),
    ];
    insta::assert_snapshot!(record(&log(&items)).unwrap().yaml, @r##"
    # Recorded by pi-harness. It holds the text of a conversation.
    name: bug
    extensions:
      - ./src/lib.rs
    tools:
      - read
      - bash
      - edit
      - write
      - grep
      - todo
    mockTools:
      grep:
        - |
          a
          b
      read:
        throws: this tool never ran in the recording
      bash:
        throws: this tool never ran in the recording
      edit:
        throws: this tool never ran in the recording
      write:
        throws: this tool never ran in the recording
    script:
      - when: "Find \\{{x}}"
        then:
          - parallel:
              - calls: grep
                with:
                  path: "{{cwd}}/src"
              - calls: todo
                with:
                  text: "No"
                  id: "7"
                expect:
                  text: Added
                  isError: false
                  details:
                    "n": 1
                    s:
                      $equals:
                        $ref: "#"
            says: Let me look.
            thinks: Both at once.
          - says: Done.
    "##);
}

#[test]
fn a_call_that_never_ran_takes_no_result_from_the_mock() {
    let turn = |timed: &dyn Fn(Value) -> Value, failure: &str| {
        vec![
            user("Go"),
            calls(&["bash", "bash", "bash", "bash", "write"]),
            result(0, "Not today", true),
            result(1, "Validation failed for tool \"bash\"", true),
            timed(result(2, failure, true)),
            timed(result(3, "fine", false)),
            result(4, "Blocked (no UI)", true),
            says("Done."),
        ]
    };
    let (blocked, no_ui) = ("lines 4, 8: a call was blocked", "line 8: the reason for a block");
    let exited = "oops\n\nCommand exited with code 1";
    let old = convert(&turn(&|it| it, exited), &["lines 4, 8: this Pi does not", blocked, no_ui]);
    let new = convert(&turn(&|it| with(it, "durationMs", 3.into()), "Odd"), &[blocked, no_ui]);
    for (keys, failure) in [(old, exited), (new, "Odd")] {
        assert_eq!(
            keys["mockTools"]["bash"],
            json!([{ "content": failure, "isError": true }, "fine"])
        );
        assert!(keys["mockTools"]["write"]["throws"].is_string());
        let calls = keys["script"][0]["then"][0]["parallel"].as_array().unwrap();
        assert_eq!(
            calls.iter().map(|call| call["expect"].clone()).collect::<Value>(),
            json!([
                { "outcome": "blocked", "text": "Not today" },
                { "outcome": "rejected" },
                { "mocked": true },
                null,
                { "outcome": "blocked" },
            ])
        );
    }
}

#[test]
fn only_the_errors_that_pi_retried_are_retried() {
    let limit = r#"429: {"message":"slow down"}"#;
    let items = [user("A"), error(limit), error("terminated"), user("B"), error("401 timeout")];
    let keys = convert(&items, &["line 6: an error was reworded"]);
    assert_eq!(keys["settings"]["retry"], json!({ "maxRetries": 1 }));
    let fault = |status: u16, message| json!({ "fails": { "status": status, "message": message } });
    assert_eq!(
        keys["script"][0]["then"],
        json!([fault(429, "slow down"), fault(500, "terminated")])
    );
    assert_eq!(keys["script"][1]["then"], json!([fault(401, "the provider refused")]));
    let keys = convert(&[user("A"), error(limit)], &[]);
    assert_eq!(keys["settings"]["retry"], json!({ "enabled": false }));
}

#[test]
fn a_turn_that_has_no_last_reply_gets_one_unless_its_tool_ended_the_run() {
    let at = |message, time: u64| with(message, "timestamp", time.into());
    let items = [
        user("Steered"),
        calls(&["todo"]),
        at(result(0, "ok", false), 20),
        at(user("Ended"), 10),
        calls(&["todo"]),
        at(result(0, "ok", false), 30),
        at(user("Killed"), 40),
        calls(&["bash"]),
    ];
    let notes =
        ["lines 3, 8: the run broke off", "line 7: no reply follows", "line 9: a call that"];
    let script = &convert(&items, &notes)["script"];
    assert!(script[0]["then"][1]["says"].is_string() && script[2]["then"][0]["says"].is_string());
    assert_eq!(script[1]["then"].as_array().unwrap().len(), 1);
}

#[test]
fn what_a_scenario_cannot_hold_is_named_with_its_line() {
    let image = json!({ "type": "image", "data": "AA==", "mimeType": "image/png" });
    let items = [
        json!({ "type": "custom", "customType": "plan" }),
        with(user(""), "content", json!([image])),
        says("Abandoned."),
        with(error("400 prompt is too long"), "parent", "3".into()),
        json!({ "type": "compaction", "summary": "Mid-run" }),
        calls(&["read"]),
        with(result(0, "", false), "content", json!([image])),
        says("A cat."),
        json!({ "role": "bashExecution", "command": "ls", "output": "a", "exitCode": 2 }),
        json!({ "type": "compaction", "summary": "Cats" }),
        json!({ "type": "hologram" }),
    ];
    let notes = [
        "line 4: entries that are not on the active branch",
        "line 2: an extension acted between turns",
        "line 12: an entry of an unknown kind",
        "line 5: an overflow",
        "line 6: a compaction within a run",
    ];
    let keys = convert(&items, &notes);
    let then = json!([{ "calls": "read" }, { "says": "A cat." }]);
    let turn = json!({ "when": "", "images": ["data:image/png;base64,AA=="], "then": then });
    let command = json!({ "do": "bash", "command": "ls", "output": "a", "exitCode": 2 });
    assert_eq!(keys["script"], json!([turn, command, { "do": "compact" }]));
    assert_eq!(keys["mockTools"]["read"], json!([{ "content": [image] }]));
    assert_eq!(keys["model"]["summary"], "Cats");
}

#[test]
fn a_second_final_reply_is_a_run_of_its_own_or_is_left_out() {
    let woken = json!({ "type": "custom_message", "customType": "job", "content": "Done" });
    let items = [user("Go"), says("One."), woken, says("Two."), says("Three.")];
    let notes = [
        "line 4: an extension acted",
        "line 5: an extension started a run",
        "line 6: replies that",
    ];
    assert_eq!(
        convert(&items, &notes)["script"],
        json!([
            { "when": "Go", "then": [{ "says": "One." }] },
            { "do": "wait", "ms": 0, "then": [{ "says": "Two." }] },
        ])
    );
}

#[test]
fn a_log_that_pi_resumed_after_a_cut_write_keeps_what_follows() {
    let whole = log(&[user("A"), says("One."), user("B"), says("Two.")]);
    let cut = r#"{"type":"message","id":"x","message":{"role":"assis"#;
    for separator in ["\n", ""] {
        let mut lines: Vec<_> = whole.lines().map(str::to_owned).collect();
        lines[3] = format!("{cut}{separator}{}", lines[3]);
        let recording = record(&lines.join("\n")).unwrap();
        assert_eq!(
            recording.notes[0].to_string(),
            "line 4: a write was cut short here, and was skipped"
        );
        assert_eq!(parse(&recording.yaml).root.to_value()["script"][1]["when"], "B");
    }
}

#[test]
fn a_log_without_a_prompt_or_too_deep_for_a_scenario_is_refused() {
    let message = |items: &[Value]| record(&log(items)).unwrap_err().to_string();
    assert!(message(&[says("Hi.")]).contains("the log's active branch has no prompt"));
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    let items = [user("Go"), calls(&["todo"]), with(result(0, "", false), "details", deep)];
    assert!(message(&items).contains("does not fit in a scenario"));
}

#[test]
fn only_the_working_directory_itself_becomes_a_variable() {
    let text = Template { cwd: "/w/app" }.text("/w/app/a /w/apple /x/w/app /w/app.git in /w/app.");
    assert_eq!(text, "{{cwd}}/a /w/apple /x/w/app /w/app.git in {{cwd}}.");
    assert_eq!(Template { cwd: "/" }.text("/a"), "/a");
}

/// What a scenario makes of `written`, in the same working directory.
fn read_back<T>(written: Value, read: impl Fn(&Lowering, &Node, &Variables) -> T) -> T {
    let variables = Variables::default();
    variables.set("cwd", "/w/app");
    let document = parse(&Node::from_value(&json!({ "it": written })).unwrap().to_yaml());
    read(&Lowering::new("/".into()), &document.root.field("it").unwrap().1, &variables)
}

fn matches(recorded: &Value, actual: &Value) -> bool {
    let pattern = Template { cwd: "/w/app" }.pattern(recorded, &mut false);
    read_back(pattern, |lowering, node, variables| {
        let pattern = lowering.any_pattern(node, harness_core::pattern::Shape::Any).unwrap();
        pattern.expand(variables).unwrap().pattern.matches(actual)
    })
}

#[test]
fn an_expectation_takes_another_id_or_time_and_nothing_else() {
    let made = |id: char, word, at: u64| {
        let id = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx".replace('x', &id.to_string());
        json!({ "text": format!("{word} {id}"), "createdAt": at, "rest": {} })
    };
    assert!(matches(&made('a', "a.c", 1), &made('b', "a.c", 2)));
    assert!(!matches(&made('a', "a.c", 1), &made('a', "abc", 1)));
    assert!(!matches(&made('a', "x", 1), &with(made('a', "x", 1), "rest", json!({ "a": 1 }))));
}

#[test]
fn an_expectation_takes_another_epoch_time_process_id_or_temporary_path() {
    let made = |at: u64, pid: u32, folder: &str, count: u32| {
        let text = format!("Started pid {pid} at {at}, logging to /tmp/{folder}/out.log");
        json!({ "text": text, "startTime": at, "pid": pid, "count": count })
    };
    let recorded = made(1_790_000_000_000, 41, "job-a1", 3);
    assert!(matches(&recorded, &made(1_800_000_000_123, 5012, "x/job-b2", 3)));
    assert!(!matches(&recorded, &made(1_790_000_000_000, 41, "job-a1", 4)));
}

#[test]
fn the_extensions_come_from_the_nearest_manifest() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().real().unwrap();
    harness_process::internal::write_file(&root.join("src/a.ts"), "").unwrap();
    let find = |manifest: &str| {
        std::fs::write(root.join("package.json"), manifest).unwrap();
        Recording::find_extensions(&root.join("src"))
    };
    assert_eq!(find(r#"{"pi":{"extensions":["src/a.ts"]}}"#).unwrap(), [root.join("src/a.ts")]);
    assert_eq!(find(r#"{"pi":{"extensions":["src/*.ts"]}}"#).unwrap(), [root.as_path()]);
    assert!(find("{}").unwrap().is_empty());
    assert!(find("{").unwrap_err().to_string().contains("package.json"));
}

fn awkward_value() -> impl Strategy<Value = Value> {
    let words = "No|null|~|0x1F|1e3|\\.5|<<|---|\\$not|/w/app|cwd|2020-01-02T03:04:05";
    let parts =
        format!("({words}|[{{}}\\\\]|\\{{\\{{|\\}}\\}}|[\n\n\n\t\r :#'\"|>a-]|(?s:.)){{0,8}}");
    let text = || proptest::string::string_regex(&parts).unwrap();
    let leaf = prop_oneof![
        6 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => Just(json!({ "k".repeat(1100): [true, null] })),
    ];
    let key = text().boxed();
    leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key.clone(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_is_read_back_exactly_and_matches_its_own_pattern(value in awkward_value()) {
        let written = Template { cwd: "/w/app" }.value(&value);
        prop_assert_eq!(&read_back(written, |lowering, node, variables| lowering.value(node).expand(variables).unwrap()), &value);
        prop_assert!(matches(&value, &value));
    }
}
