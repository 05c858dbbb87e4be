//! `verify` and `check`: their exit codes and their output. The rules are tested in `harness-sandbox`.
//!
//! One Pi is enough: these are about flags and output.

use serde_json::json;

use crate::support::{Project, repository, toolchain};

fn case(name: &str) -> String {
    repository("harness-sandbox/tests/packages").join(name).display().to_string()
}

/// A package whose tool says where it was loaded from.
fn project() -> Project {
    let project = Project::new();
    let manifest =
        json!({ "name": "mine", "version": "1.0.0", "pi": { "extensions": ["index.ts"] } });
    project.write("package.json", manifest.to_string()).write(
        "index.ts",
        r#"export default (pi) => pi.registerTool({
          name: "where", label: "where", description: "Where", parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: import.meta.url }], details: {} }),
        });"#,
    );
    project
}

#[test]
fn a_smoke_scenario_runs_on_the_installed_copy_in_place_of_the_checkout() {
    let project = project();
    project.write(
        "tests/helper.ts",
        "export default (pi) => pi.registerCommand('help-me', { handler() {} });",
    );
    project.write(
        "tests/smoke.pi.yaml",
        "extensions: [../index.ts, helper.ts]
modes: [session, rpc]
script:
  - when: Where?
    then:
      - { calls: where, expect: { text: { $contains: node_modules/mine/index.ts } } }
      - says: There.
expect: { commands: [help-me] }",
    );
    let args = [
        "verify",
        "--json",
        "--extensions",
        "1",
        "--tool",
        "where",
        "--smoke",
        "tests/smoke.pi.yaml",
    ];
    let document =
        project.run(&args).exits(0).prints("pi-harness: installing mine-1.0.0.tgz").json();
    assert_eq!(document["version"], 1);
    assert_eq!(document["loaded"]["tools"], json!(["where"]));
    assert_eq!(document["failures"], json!([]));
    let statuses: Vec<_> =
        document["smoke"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    assert_eq!(statuses, ["passed", "passed"]);
}

#[test]
fn a_failing_smoke_scenario_alone_fails_verify() {
    let project = project();
    project.write(
        "smoke.pi.yaml",
        "script: [{ when: Hi, then: [{ says: Hi. }] }]\nexpect: { tools: [] }",
    );
    let ran = project.run(&["verify", "--smoke", "smoke.pi.yaml"]).exits(1);
    ran.prints("smoke.pi.yaml:2").prints("rerun: pi-harness verify --smoke smoke.pi.yaml");
}

#[test]
fn verify_shows_what_loaded_and_every_mismatch() {
    project()
        .run(&["verify", "--skills", "2", "--tool", "here"])
        .exits(1)
        .prints("tools       where\n")
        .prints("expected the tool `here`: did you mean `where`?")
        .prints("expected 2 skills, but Pi loaded 0")
        .prints("FAIL  mine@1.0.0");
}

#[test]
fn an_error_fails_check_unless_it_is_allowed() {
    let (project, package) = (Project::new(), case("nothing-loaded"));
    let pi = toolchain().pi().clone();
    let twice = format!("{0},{0}", pi.dir.display());
    let document = project.run(&["check", &package, "--json", "--pi", &twice]).exits(1).json();
    let [finding] = document["findings"].as_array().unwrap().as_slice() else {
        panic!("{document}")
    };
    let expected = json!({ "rule": "nothing-loaded", "severity": "error", "pi": pi.version, "message": finding["message"] });
    assert_eq!(*finding, expected);
    project.run(&["check", &package, "--allow", "nothing-loaded"]).exits(0).prints("no findings");
}

#[test]
fn a_warning_alone_is_shown_and_passes_unless_the_check_is_strict() {
    Project::new()
        .run(&["check", &case("tool-schema")])
        .exits(0)
        .prints("warning[tool-schema]: strict providers refuse the tool `paint`")
        .prints("0 errors, 1 warning");
    let strict =
        Project::new().run(&["check", &case("tool-schema"), "--strict", "--json"]).exits(1).json();
    assert_eq!((&strict["verdict"], &strict["doubts"]), (&json!("failed"), &json!([])));
}

#[test]
fn bad_input_exits_2_and_still_gives_one_document() {
    let empty = Project::new();
    for command in ["verify", "check"] {
        let document = empty.run(&[command, "--json"]).exits(2).json();
        assert!(
            document["errors"][0].as_str().unwrap().contains("has no package.json"),
            "{document}"
        );
    }
    empty.run(&["check", "--allow", "print-hung"]).exits(2).prints("print-hang");
    empty.run(&["verify", "--smoke", "."]).exits(2).prints("--smoke names no scenario");
    empty.write("bad.pi.yaml", "scrip: []");
    empty.run(&["verify", "--smoke", "bad.pi.yaml"]).exits(2).prints("bad.pi.yaml:1");
    project()
        .run(&["verify", "--npm", "node -e process.exit(1)"])
        .exits(2)
        .prints("failed: npm exited with code 1");
}
