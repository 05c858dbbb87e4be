//! Files that are refused before any Pi is looked for, and the stored form of a report.
#![allow(clippy::unwrap_used)]

use std::future::{pending, ready};

use harness_repro::{Error, Options, reduce, replay};
use serde_json::{Value, json};

const SAVED: &str = include_str!("fixtures/report-v1.json");

fn folder_with(name: &str, content: impl AsRef<[u8]>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ts"), "").unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    folder
}

#[tokio::test]
async fn a_fault_in_a_file_is_shown_at_its_line_with_its_cause() {
    let a = |id: &str, path: &str| json!({ "id": id, "path": path });
    for (key, value, cause, line) in [
        ("version", json!(2), "`version` must be 1", "\"version\": 2"),
        ("repetition", json!(3), "did you mean `repetitions`?", "\"repetition\""),
        ("repetitions", json!(1), "must be from 2 to 10", "\"repetitions\": 1"),
        ("repetitions", json!(11), "must be from 2 to 10", "\"repetitions\": 11"),
        ("timeoutMs", json!(0), "must be at least 1", "\"timeoutMs\": 0"),
        ("maxTrials", json!(-1), "a whole number", "\"maxTrials\": -1"),
        ("failure", json!({ "source": "stdout", "contains": "x" }), "unknown value", "stdout"),
        ("failure", json!({ "source": "stderr", "contains": " " }), "match any error", "contains"),
        (
            "extensions",
            json!([a("a", "a.ts"), a("a", "repro.json")]),
            "[1].id` is used twice",
            "id",
        ),
        (
            "extensions",
            json!([a("a", "a.ts"), a("b", "./a.ts")]),
            "same file as that of `a`",
            "./a",
        ),
        ("extensions", json!([a("a", "b.ts")]), "cannot find", "\"b.ts\""),
        ("watch", json!(["."]), "is not a file", "\".\""),
        ("pi", json!({}), "exactly one of `command` and `cli`", "\"pi\""),
        ("steps", json!([{ "message": "x", "waitFor": "settled" }]), "`agent_settled`", "waitFor"),
        ("model", json!({ "replies": [{}] }), "needs `text` or `toolCalls`", "{}"),
        ("ignoreStderr", json!([""]), "not blank", "\"\""),
        (
            "pi",
            json!({ "command": "no-such-pi" }),
            "cannot find `no-such-pi` on PATH",
            "pi.command",
        ),
        ("pi", json!({ "cli": "cli.js" }), "cannot find", "pi.cli"),
    ] {
        let mut repro = json!({ "version": 1, "extensions": [],
            "failure": { "source": "stderr", "contains": "x" } });
        repro[key] = value;
        let folder = folder_with("repro.json", format!("{repro:#}"));
        let error =
            reduce(folder.path().join("repro.json"), &Options::new(), drop, pending()).await;
        let Err(Error::Invalid(message)) = error else { panic!("{repro}: {error:?}") };
        assert!(message.contains(cause) && message.contains(line), "{message}");
    }
}

#[tokio::test]
async fn a_file_is_accepted_as_people_save_it() {
    let text = "\u{feff}{ // mine\r\n\"version\": 1.0, \"extensions\": [{ \"id\": 1, \"path\": \"a.ts\" },],\r\n\
        \"failure\": { \"source\": \"stderr\", \"contains\": 404 }, }";
    for bytes in [text.into(), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))] {
        let folder = folder_with("repro.json", bytes);
        // Cancellation is first looked at once the file has been read and checked.
        let ended =
            reduce(folder.path().join("repro.json"), &Options::new(), drop, ready(())).await;
        assert_eq!(ended, Err(Error::Interrupted));
    }
}

async fn replay_of(report: &str) -> Error {
    let folder = folder_with("report.json", report);
    replay(folder.path().join("report.json"), &Options::new(), drop, pending()).await.unwrap_err()
}

#[tokio::test]
async fn a_saved_report_opens_and_asks_for_the_files_of_its_selection() {
    let Error::Drift(changes) = replay_of(SAVED).await else { panic!("it did not open") };
    let files: Vec<_> = changes.iter().map(|change| change.split(' ').next().unwrap()).collect();
    assert_eq!(files, ["/saved/audit.ts", "/saved/cli.js", "/saved/orders.ts", "/saved/redact.ts"]);
}

#[tokio::test]
async fn a_report_that_is_foreign_or_damaged_is_refused() {
    for (key, value, cause) in [
        ("version", json!(2), "has version 2, and this pi-harness reads version 1"),
        ("kind", json!(null), "it is not a report"),
        ("host", json!({}), "damaged: missing field `pi`"),
        ("selected", json!(["audit", "stranger"]), "damaged: `selected` does not match"),
        ("fingerprints", json!({}), "damaged: /saved/orders.ts has no fingerprint"),
    ] {
        let mut report: Value = serde_json::from_str(SAVED).unwrap();
        report[key] = value;
        let error = replay_of(&report.to_string()).await.to_string();
        assert!(error.contains("report.json: ") && error.contains(cause), "{error}");
    }
}
