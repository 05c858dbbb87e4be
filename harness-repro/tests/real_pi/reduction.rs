//! What a reduction selects and claims.
//!
//! One Pi is enough: this is about the search. What a trial makes of Pi is in `trials`.

use std::path::Path;

use serde_json::json;

use crate::support::{Case, IDLE, THROWS};

const SETS: &str = "globalThis.flag = true;";
const TRIPS: &str = "const set = globalThis.flag;
    pi.on('session_start', () => { if (set) throw new Error('TARGET hit'); });";

#[tokio::test]
async fn one_faulty_extension_is_found_and_reported_privately_without_its_output() {
    let case = Case::new(&[("faulty", THROWS), ("idle", IDLE)]);
    let outcome = case.reduce().await;
    outcome.is("reproduced", &["faulty"], "1-minimal");
    assert_eq!((outcome.summary.exit_code(), outcome.summary.trials), (0, 10));
    let trial = &outcome.report["candidates"][0]["trials"][0];
    let sha256 = "dc4bd5de6a14f80d3f8fb1dfa0c69381adb56632267812c89d31b7b42fa86296";
    let error = json!({ "source": "extension_error", "sha256": sha256, "target": true });
    assert_eq!((&trial["errors"], &trial["exitCode"]), (&json!([error]), &json!(0)));
    assert!(!outcome.report.to_string().contains("TARGET hit"));

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = |name| case.path(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(
            ["out", "out/report.json", "out/scenario.json"].map(mode),
            [0o700, 0o600, 0o600]
        );
    }
    assert_eq!(case.path("out").read_dir().unwrap().count(), 2);
    let again = case.reduce_file(&case.path("out/scenario.json"), "again").await;
    assert_eq!(again.report["candidates"][0]["selected"], json!(["faulty"]));
    again.is("reproduced", &["faulty"], "1-minimal");
}

#[tokio::test]
async fn the_example_needs_two_interacting_extensions_and_a_tool_call_of_the_local_model() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/conflict/repro.json");
    let outcome = Case::new(&[]).reduce_file(&example, "out").await;
    outcome.is("reproduced", &["orders", "redact", "audit"], "1-minimal");
}

#[tokio::test]
async fn the_same_extensions_in_reverse_order_do_not_reproduce() {
    Case::new(&[("sets", SETS), ("trips", TRIPS)]).baseline().await.judged("fail", "");
    let outcome = Case::new(&[("trips", TRIPS), ("sets", SETS)]).reduce().await;
    outcome.is("not-reproduced", &["trips", "sets"], "inconclusive");
    assert_eq!((outcome.summary.exit_code(), outcome.summary.trials), (1, 2));
}

#[tokio::test]
async fn required_extensions_stay_and_interleaved_groups_go_together() {
    let ids = ["helper", "sets", "base", "trips", "partner", "other"];
    let mut case =
        Case::new(&ids.into_iter().zip([IDLE, SETS, IDLE, TRIPS, IDLE, IDLE]).collect::<Vec<_>>());
    for (index, group) in ["kept", "pair", "kept", "pair", "pair"].into_iter().enumerate() {
        case.repro["extensions"][index]["group"] = json!(group);
    }
    case.repro["extensions"][2]["required"] = json!(true);
    let outcome = case.reduce().await;
    outcome.is("reproduced", &ids[..5], "1-minimal");
    assert_eq!(outcome.report["candidates"][1]["selected"], json!(["helper", "base"]));
}

#[tokio::test]
async fn an_unrelated_error_without_a_dependency_leaves_minimality_inconclusive() {
    let needs = format!("if (!globalThis.flag) throw new Error('lost my dependency'); {THROWS}");
    let outcome = Case::new(&[("base", SETS), ("user", &needs)]).reduce().await;
    outcome.is("reproduced", &["base", "user"], "inconclusive");
    let reason = outcome.summary.reason.as_deref();
    assert_eq!(reason, Some("[user] is unresolved: there was a different error"));
    assert!(outcome.log.contains("lost my dependency") && outcome.summary.exit_code() == 0);
}

#[tokio::test]
async fn a_failure_of_the_host_alone_selects_nothing() {
    let case = Case::new(&[("idle", IDLE)])
        .set("steps", json!([{ "message": "Use a built-in tool." }]))
        .set(
            "model",
            json!({ "replies": [{ "toolCalls": [{ "name": "bash" }] }, { "text": "No." }] }),
        )
        .set("failure", json!({ "source": "tool_error", "contains": "bash not found" }));
    case.reduce().await.is("reproduced", &[], "1-minimal");
}

#[tokio::test]
async fn a_candidate_starts_only_if_all_its_repetitions_fit_the_budget() {
    let case = Case::new(&[("faulty", THROWS)]).set("repetitions", json!(3));
    let outcome = case.set("maxTrials", json!(5)).reduce().await;
    outcome.is("budget-exhausted", &["faulty"], "inconclusive");
    assert_eq!((outcome.summary.exit_code(), outcome.summary.trials), (2, 3));
}

#[tokio::test]
async fn a_watched_file_that_changes_during_the_run_ends_it() {
    let case = Case::new(&[("edits", &format!("fs.appendFileSync(here + 'lock', 'x'); {THROWS}"))]);
    case.write("lock", "");
    let outcome = case.set("watch", json!(["lock"])).reduce().await;
    outcome.is("inputs-changed", &["edits"], "inconclusive");
    assert!(outcome.summary.reason.unwrap().ends_with("lock has changed"));
}
