//! The scenarios in `tests/cases`, whose verdicts are known.

use serde_json::Value;

use crate::support::{Project, Ran, cases, toolchain};

/// Each scenario in `fail/` must fail first with the kind that its file is named after. Where its
/// name has ` => `, the failure must say what follows.
#[track_caller]
fn assert_fail_as_named(args: &[&str]) {
    let report = Project::new().run(&[&["test", "--json"], args].concat()).exits(1).json();
    let results = report["results"].as_array().unwrap();
    assert_eq!(report["failed"], results.len());
    for result in results {
        let (file, failure) = (result["file"].as_str().unwrap(), &result["failures"][0]);
        let context =
            format!("{file}: {} in {}: {:#}", result["name"], result["mode"], result["failures"]);
        let kind = file.rsplit('/').next().unwrap().split('.').next().unwrap();
        assert_eq!(failure["kind"], kind, "{context}");
        assert!(failure["line"].is_u64(), "{context}");
        if let Some((_, wanted)) = result["name"].as_str().unwrap().split_once(" => ") {
            assert!(failure["message"].as_str().unwrap().contains(wanted), "{context}");
        }
    }
}

#[test]
fn the_failing_cases_fail_as_they_are_named() {
    assert_fail_as_named(&[&cases("fail")]);
}

#[test]
fn the_failing_cases_fail_the_same_way_over_rpc() {
    assert_fail_as_named(&[&cases("fail"), "--mode", "rpc"]);
}

#[test]
fn faults_of_the_command_line_and_of_children_fail_as_they_are_named() {
    assert_fail_as_named(&[&cases("fail-more")]);
}

#[test]
fn a_mock_that_breaks_its_own_output_schema_is_invalid() {
    Project::new()
        .run(&["test", &cases("output-schema.pi.yaml")])
        .exits(2)
        .prints(r#"the mock of count gave breaks its outputSchema: "left" is a required property"#);
}

#[test]
fn the_passing_cases_pass() {
    Project::new().run(&["test", &cases("cli"), &cases("children")]).exits(0);
}

#[test]
fn the_cases_of_each_feature_pass() {
    Project::new().run(&["test", &cases("features")]).exits(0);
}

#[test]
fn one_host_serves_scenarios_that_must_not_see_each_other() {
    Project::new().run(&["test", "--jobs", "1", &cases("isolation")]).exits(0).prints("6 passed");
}

#[test]
fn an_invalid_file_exits_2_and_the_others_still_run() {
    let project = Project::new();
    project
        .write("a.pi.yaml", "scrpit: []")
        .write("b é.pi.jsonc", r#"{ "script": [{ "when": 1.50, "then": [{ "says": 2 }] }], }"#);
    let report = project.run(&["test", "--json"]).exits(2).json();
    assert_eq!(report["results"][0]["status"], "invalid");
    assert_eq!(
        report["results"][0]["failures"][0]["message"],
        "unknown key `scrpit`: did you mean `script`?"
    );
    assert_eq!(report["results"][1]["record"]["messages"][0]["text"], "1.50");
    assert_eq!(report["passed"], 1);
}

#[test]
fn a_mode_that_lacks_an_operation_refuses_it_before_the_run() {
    let project = Project::new();
    project.write("a.pi.yaml", "script: [{ do: reload }]");
    project
        .run(&["test", "--mode", "print"])
        .exits(2)
        .prints("`print` mode has no `reload` operation");
}

#[test]
fn the_users_home_keys_and_proxy_never_reach_pi() {
    let project = Project::new();
    project.write("user/.pi/agent/APPEND_SYSTEM.md", "PRIVATE").write(
        "a.pi.yaml",
        "modes: [session, rpc]\nscript: [{ when: Go, then: [{ calls: bash, with: { command: env } }, { says: Done. }] }]",
    );
    let mut command = project.command(&["test", "--json"]);
    command.env("PI_HARNESS_CACHE", toolchain().cache().root()).env("HOME", project.path("user"));
    command.env("PI_CODING_AGENT_DIR", project.path("user/.pi/agent"));
    command.envs(["OPENAI_API_KEY", "HTTP_PROXY", "https_proxy"].map(|name| (name, "PRIVATE")));
    let ran = Ran::of(&mut command).exits(0).prints("PI_OFFLINE=1");
    assert!(
        !ran.stdout.contains("PRIVATE")
            && !ran.stdout.contains(project.path("user").to_str().unwrap())
    );
}

#[test]
#[cfg_attr(windows, ignore = "no folder has a colon in its name there")]
fn a_stand_in_is_used_when_the_temporary_folder_has_a_colon_in_its_name() {
    let project = Project::new();
    project.write("a:b/keep", "").write(
        "a.pi.yaml",
        "mockCommands: { uname: [{ stdout: stand-in }] }
script: [{ when: Go, then: [{ calls: bash, with: { command: uname }, expect: { text: stand-in } }, { says: Done. }] }]",
    );
    Ran::of(project.command(&["test"]).env("TMPDIR", project.path("a:b"))).exits(0);
}

#[test]
fn a_pi_that_lacks_what_the_bridge_needs_is_named_and_never_passes() {
    let project = Project::new();
    project
        .write("pi/package.json", r#"{ "name": "@earendil-works/pi-coding-agent", "version": "9.0.0", "type": "module" }"#)
        .write("pi/dist/bundle/index.js", "export const VERSION = '9.0.0';")
        .write("pi/dist/bundle/cli.js", "")
        .write("a.pi.yaml", "modes: [session, rpc, print]\nscript: [{ when: /nothing }]");
    let report = project.run(&["test", "--json", "--pi", "pi"]).exits(2).json();
    assert_eq!(report["failed"], 3);
    for result in report["results"].as_array().unwrap() {
        let message = result["failures"][0]["message"].as_str().unwrap();
        assert!(message.starts_with("Pi 9.0.0 lacks AgentSession.bindExtensions"), "{message}");
        assert!(message.ends_with("tested with Pi 0.85.1 and 1.11.0"), "{message}");
    }
}

#[test]
fn the_session_cases_pass_with_the_same_record_over_rpc() {
    let report = Project::new()
        .run(&["test", "--json", "--mode", "session,rpc", &cases("session")])
        .exits(0)
        .json();
    let comparable = |result: &Value| {
        let fields = [
            "toolCalls",
            "ui",
            "messages",
            "entries",
            "tools",
            "commands",
            "retries",
            "compactions",
        ];
        fields.map(|field| result["record"][field].clone())
    };
    for [session, rpc] in report["results"].as_array().unwrap().as_chunks().0 {
        assert_eq!((&session["mode"], &rpc["mode"]), (&"session".into(), &"rpc".into()));
        assert_eq!(comparable(session), comparable(rpc), "{}", session["name"]);
    }
}
