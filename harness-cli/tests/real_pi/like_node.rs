//! The programs in `like-node` give the same output on Node alone and under the harness.

use std::process::Command;

use serde_json::{Map, Value, json};

use crate::support::{Project, Ran, repository, toolchain};

fn file(name: &str) -> String {
    repository("harness-cli/tests/like-node").join(name).display().to_string()
}

/// What a table gives on Node alone, the differences that are kept, and the replies that it needs.
fn on_node_alone(table: &str) -> Value {
    let mut node = Command::new(&toolchain().node().path);
    Ran::of(node.args([file("plain.mjs").as_str(), table])).exits(0).json()
}

/// The outputs of a table in each test that `keys` make of it.
fn under_the_harness(table: &str, mut keys: Value, meanwhile: Value) -> Vec<(String, Value)> {
    let mut call = json!({ "calls": "table", "with": { "name": table } });
    if !meanwhile.is_null() {
        call["meanwhile"] = meanwhile;
    }
    keys["extensions"] = json!([file("extension.mjs")]);
    keys["script"] = json!([{ "when": "Run", "then": [call, { "says": "Done." }] }]);
    let project = Project::new();
    project.write("a.pi.json", keys.to_string());
    let report = project.run(&["test", "--json", "-j", "1"]).exits(0).json();
    let results = report["results"].as_array().unwrap().iter();
    let label = |result: &Value| format!("{} in {}", result["name"], result["mode"]);
    results
        .map(|result| (label(result), result["record"]["toolCalls"][0]["details"].clone()))
        .collect()
}

#[track_caller]
fn compare(node: &Value, runs: &[(String, Value)]) {
    let (outputs, kept): (&Map<_, _>, _) = (node["outputs"].as_object().unwrap(), &node["kept"]);
    assert!(!outputs.is_empty() && !runs.is_empty());
    let mut wrong = Vec::new();
    for (row, output) in outputs {
        if kept.get(row) == Some(output) {
            wrong.push(format!("{row}: it is listed as a difference, and is none"));
        }
        let wanted = kept.get(row).unwrap_or(output);
        let differing = runs.iter().filter(|(_, outputs)| outputs.get(row) != Some(wanted));
        wrong.extend(
            differing.map(|(run, got)| format!("{row}: {run} gave {}, not {wanted}", got[row])),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_clock_is_like_nodes_timers() {
    let keys = json!({ "modes": ["session", "rpc"], "clock": "2001-06-01" });
    let runs = under_the_harness("timers", keys, json!([{ "do": "advance", "ms": 3_600_000 }]));
    compare(&on_node_alone("timers"), &runs);
}

#[test]
fn the_mock_of_http_is_like_a_real_server() {
    let node = on_node_alone("http");
    let keys = json!({ "modes": ["session", "rpc"], "mockHttp": node["mockHttp"] });
    compare(&node, &under_the_harness("http", keys, Value::Null));
}

#[test]
fn programs_start_as_they_do_on_node() {
    compare(&on_node_alone("programs"), &under_the_harness("programs", json!({}), Value::Null));
}

#[test]
fn each_session_of_a_host_finds_what_a_new_process_would() {
    for table in ["fresh", "required"] {
        let keys = json!({ "tests": [{ "name": "first" }, { "name": "second" }] });
        compare(&on_node_alone(table), &under_the_harness(table, keys, Value::Null));
    }
}

#[test]
fn a_session_has_the_fetch_of_pis_command_line() {
    let keys = json!({
        "tests": [{ "name": "oracle", "modes": ["rpc"] }, { "name": "first" }, { "name": "second" }],
        "settings": { "httpIdleTimeoutMs": 45_000 },
    });
    let runs = under_the_harness("fetch", keys, Value::Null);
    let (oracle, sessions): (Vec<_>, _) =
        runs.into_iter().partition(|(label, _)| label.contains("oracle"));
    compare(&json!({ "outputs": oracle[0].1 }), &sessions);
    assert_ne!(
        on_node_alone("fetch")["outputs"],
        oracle[0].1,
        "the table cannot tell Node's from Pi's"
    );
}
