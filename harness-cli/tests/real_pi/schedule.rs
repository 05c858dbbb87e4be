//! The order and number of runs, and what the totals make of them.
//!
//! One Pi is enough: this is about which scenarios run, and when.

use serde_json::{Value, json};

use crate::support::{Project, toolchain};

const THREE: &str = "tests:
- { name: first, expect: { tools: [] } }
- { name: second, expect: { tools: [nothing] } }
- { name: third, expect: { tools: [] } }";

fn column(document: &Value, field: &str) -> Value {
    document["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    let project = Project::new();
    project.write("a.pi.yaml", THREE);
    let document = project.run(&["test", "--fail-fast", "--jobs=1", "--json"]).exits(1).json();
    assert_eq!(column(&document, "status"), json!(["passed", "failed"]));
    assert_eq!([&document["passed"], &document["failed"], &document["notRun"]], [1, 1, 1]);
}

#[test]
fn jobs_run_side_by_side_and_json_keeps_the_suites_order() {
    let project = Project::new();
    let bash = |name: &str, command: &str| {
        let call = json!({ "calls": "bash", "with": { "command": command } });
        json!({ "name": name, "script": [{ "when": "Go", "then": [call, { "says": "Done." }] }] })
    };
    let tests = [
        bash("slow", "until [ -e {{dir}}/go ]; do sleep 0.02; done"),
        bash("early", "true"),
        bash("last", "touch {{dir}}/go"),
    ];
    project.write("a.pi.json", json!({ "tests": tests }).to_string());
    let document = project.run(&["test", "--jobs=2", "--json"]).exits(0).json();
    assert_eq!(column(&document, "name"), json!(["slow", "early", "last"]));
}

#[test]
fn repeats_that_disagree_are_flaky_and_fail_the_run() {
    let project = Project::new();
    project.write(
        "a.pi.yaml",
        "tests:
        - { name: steady, expect: { tools: [] } }
        - name: once
          script: [{ when: Go, then: [{ calls: bash, with: { command: 'mkdir {{dir}}/made' }, expect: { isError: false } }, { says: Done. }] }]",
    );
    let args = ["test", "--repeat=3", "--jobs=1"];
    let ran = project.run(&args).exits(1).prints("4 passed, 2 failed, 1 flaky in");
    let pi = toolchain().pi().version.clone();
    ran.prints(&format!("FLAKY  once  (session, Pi {pi}): failed 2 of 3 runs"));
    std::fs::remove_dir(project.path("made")).unwrap();
    assert_eq!(
        project.run(&[&args[..], &["--json"]].concat()).exits(1).json()["flaky"],
        json!([{ "file": "a.pi.yaml", "name": "once", "mode": "session", "pi": pi, "passed": 1, "failed": 2 }])
    );
}

#[test]
fn the_table_shows_what_works_where_and_keeps_namesakes_apart() {
    let project = Project::new();
    project.write(
        "a.pi.yaml",
        "tests:
        - { name: both, expect: { tools: [] } }
        - { name: twin, modes: [session, tui], expect: { tools: [nothing] } }
        - { name: twin, modes: [session], expect: { tools: [] } }",
    );
    let pi = format!("--pi={}", toolchain().pi().dir.display());
    let ran = project.run(&["test", "--mode=rpc,session", "--jobs=1", &pi]).exits(1);
    let table = "      session  rpc\nboth  pass     pass\ntwin  FAIL     -\ntwin  pass     -\n";
    ran.prints(table).prints("3 passed, 1 failed, 1 excluded in");
}
