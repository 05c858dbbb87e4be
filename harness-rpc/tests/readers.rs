//! Session logs and state files.
#![allow(clippy::unwrap_used)]

use harness_process::internal::write_file;
use harness_rpc::{SessionLog, StateFiles, Value, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LOG: &str = r#"{"type":"session","version":3,"id":"s1","cwd":"/p"}
{"type":"message","id":"a","parentId":null,"message":{"role":"system","content":""}}
{"type":"message","id":"b","parentId":"a","message":{"role":"user","content":"Réad"}}
{"type":"custom","id":"c","parentId":"b","customType":"abandoned"}
{"type":"message","id":"d","parentId":"b","message":{"role":"assistant","stopReason":"toolUse","content":[{"type":"toolCall","id":"1","name":"read","arguments":{"path":"x"}},{"type":"toolCall","id":"2","name":"ls","arguments":{}}]}}
{"type":"message","id":"e","parentId":"d","message":{"role":"toolResult","toolCallId":"1","isError":true,"content":[{"type":"text","text":"gone \ud83d"}]}}
{"type":"novel","id":"f","parentId":"e"}
{"type":"custom","id":"g","parentId":"f","customType":"kept","data":{"n":-1.5e3,"t":"\udc00é","b":true}}
"#;

fn error(log: &str) -> String {
    SessionLog::parse(log.as_bytes()).unwrap_err().to_string()
}

#[test]
fn the_views_follow_the_active_branch_however_the_file_was_saved() {
    for text in [LOG.to_owned(), format!("\u{feff}{}\r\n", LOG.replace('\n', "\r\n"))] {
        let log = SessionLog::parse(text.as_bytes()).unwrap();
        assert_eq!((log.header().id(), log.entries().len()), (Some("s1"), 7));
        assert_eq!(
            log.active_branch().filter_map(|entry| entry.id()).collect::<String>(),
            "abdefg"
        );
        let roles: Vec<_> = log.messages().into_iter().map(|message| message.role).collect();
        assert_eq!(roles, ["user", "assistant", "toolResult"]);
        let custom: Vec<_> = log.custom_entries().into_iter().map(|e| e.custom_type).collect();
        assert_eq!(custom, ["kept"]);
        let calls = log.tool_calls();
        let result = calls[0].result.as_ref().unwrap();
        assert_eq!((calls[0].line, &calls[0].input), (5, &json!({ "path": "x" })));
        assert_eq!((result.text.as_str(), result.is_error), ("gone \u{fffd}", true));
        assert_eq!((calls[1].name.as_str(), &calls[1].result), ("ls", &None));
        assert_eq!(log.truncated_line(), None);
    }
}

#[test]
fn a_last_line_that_is_cut_anywhere_is_skipped_and_reported() {
    let start = LOG.trim_end().rfind('\n').unwrap() + 1;
    for end in start + 1..LOG.len() - 1 {
        let log = SessionLog::parse(&LOG.as_bytes()[..end]).unwrap();
        assert_eq!((log.truncated_line(), log.entries().len()), (Some(8), 6), "cut at {end}");
    }
}

#[test]
fn corruption_is_an_error_with_its_line() {
    let middle = error(&LOG.replace(r#""abandoned"}"#, "?"));
    assert!(middle.contains("line 4: expected value at column"), "{middle}");
    assert!(error(&format!("{LOG}oops\n")).contains("line 9: expected value"));
    assert!(error(&format!("{LOG}[]\n")).contains("line 9 has no `type`"));
    assert!(error(&LOG.replace("null", r#""e""#)).ends_with("line 6 is its own ancestor"));
    for headless in ["", LOG.split_once('\n').unwrap().1] {
        assert!(error(headless).ends_with("it does not start with a `session` header"));
    }
}

#[test]
fn a_log_without_ids_is_one_branch() {
    let said = r#"{"type":"message","message":{"role":"user","content":"hi"}}"#;
    let log = SessionLog::parse(format!("{{\"type\":\"session\"}}\n{said}\n{said}").as_bytes());
    assert_eq!(log.unwrap().messages().len(), 2);
}

#[test]
fn logs_are_found_by_their_header_and_errors_name_the_file() {
    let home = tempfile::tempdir().unwrap();
    let path = |name: &str| home.path().join(name);
    write_file(&path(".pi/s/2.jsonl"), format!("{LOG}oops\n")).unwrap();
    write_file(&path(".pi/s/1.jsonl"), LOG).unwrap();
    write_file(&path("state.jsonl"), "{}\n").unwrap();
    harness_process::internal::link(home.path(), path("loop")).unwrap();
    let found = SessionLog::find_in(home.path()).unwrap();
    assert_eq!(found, [path(".pi/s/1.jsonl"), path(".pi/s/2.jsonl")]);
    let corrupt = SessionLog::read(&found[1]).unwrap_err().to_string();
    assert!(corrupt.contains("2.jsonl is not a sound session log: line 9"), "{corrupt}");
    assert!(
        SessionLog::find_in(path("none")).unwrap_err().to_string().contains(if cfg!(windows) {
            "none: "
        } else {
            "none: No such"
        })
    );
}

#[test]
fn state_files_are_read_as_text_json_and_lines_or_named_in_an_error() {
    let home = tempfile::tempdir().unwrap();
    write_file(&home.path().join("a.json"), "\u{feff}{\"n\":1}").unwrap();
    write_file(&home.path().join("b.jsonl"), "1\r\n\r\n\"two\"\r\n").unwrap();
    write_file(&home.path().join("c.bin"), [0xff]).unwrap();
    let files = StateFiles::new(home.path());
    assert_eq!(files.text("a.json").unwrap(), "{\"n\":1}");
    assert_eq!(files.json::<Value>("a.json").unwrap(), json!({ "n": 1 }));
    assert_eq!(files.jsonl::<Value>("b.jsonl").unwrap(), [json!(1), json!("two")]);
    for (error, part) in [
        (files.jsonl::<u8>("b.jsonl").unwrap_err(), "b.jsonl: line 3: invalid type"),
        (files.json::<Value>("b.jsonl").unwrap_err(), "b.jsonl: trailing characters at line 3"),
        (files.text("c.bin").unwrap_err(), "c.bin: it is not UTF-8"),
        (files.text("d").unwrap_err(), if cfg!(windows) { "d: " } else { "d: No such file" }),
    ] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

/// Whatever the bytes, there is an error that says so or a log whose views agree.
fn read_everything(bytes: &[u8]) {
    match SessionLog::parse(bytes) {
        Err(error) => assert!(error.to_string().contains("is not a sound session log")),
        Ok(log) => {
            let branch = log.active_branch().count();
            assert_eq!(log.active_branch().last(), log.entries().last());
            assert!(log.messages().len() + log.custom_entries().len() <= branch);
            assert!(log.tool_calls().iter().all(|call| call.line > log.header().line()));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 2000, ..Default::default()
    })]

    #[test]
    fn no_bytes_panic_the_log_reader(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        read_everything(&bytes);
    }

    #[test]
    fn no_damage_to_a_log_panics_the_reader(
        edits in prop::collection::vec((0..LOG.len(), prop_oneof![any::<u8>(), b'a'..b'h']), 0..4),
        end in 0..=LOG.len(),
    ) {
        let mut bytes = LOG.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        read_everything(&bytes);
        read_everything(&bytes[..end]);
    }
}
