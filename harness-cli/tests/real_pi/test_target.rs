//! Scenario files as the tests of a Rust test target.
//!
//! One Pi is enough: this is about how scenarios become tests.

use std::process::ExitCode;

use crate::support::Project;

/// Whether the target passed, and what it printed.
fn target(project: &Project, path: &str, args: &[&str]) -> (bool, String) {
    let log = project.path("log");
    let own = ["target", "--test-threads=1", "--logfile", log.to_str().unwrap()];
    let command_line = own.iter().chain(args).map(Into::into);
    let code = harness_scenario::run_as_tests(&[project.path(path)], command_line);
    (code == ExitCode::SUCCESS, std::fs::read_to_string(log).unwrap())
}

#[test]
fn each_scenario_and_mode_is_a_test_with_a_name_of_its_own() {
    let project = Project::new();
    project.write(
        "t/a.pi.yaml",
        "expect: { tools: [] }\ntests:
        - { name: twin, modes: [session, rpc] }
        - { name: twin, expect: { tools: [nothing] } }
        - { name: \"two\\nlines\" }",
    );
    let (_, list) = target(&project, "t", &["--list", "--format=terse"]);
    let names: Vec<_> = list.lines().map(|line| line.strip_suffix(": test").unwrap()).collect();
    let short: Vec<_> =
        names.iter().map(|name| name.split_once("/t/a.pi.yaml::").unwrap().1).collect();
    assert_eq!(short, ["twin", "twin::rpc", "twin (2)", r"two\nlines"]);

    let (passed, log) = target(&project, "t", &["--exact", names[0]]);
    assert!(passed && log.contains("1 passed; 0 failed"), "{log}");
    let (passed, log) = target(&project, "t", &["--exact", names[2]]);
    assert!(!passed && log.contains("FAIL  twin") && log.contains("a.pi.yaml:4:"), "{log}");
}

#[test]
fn an_invalid_file_and_a_path_with_no_scenario_are_failing_tests() {
    let project = Project::without_pi();
    project.write("bad/a.pi.yaml", "scrip: []").write("empty/notes.md", "");
    for (path, message) in [
        ("bad", "did you mean `script`?"),
        ("empty", "no scenario file in"),
        ("gone", "cannot read"),
    ] {
        let (passed, log) = target(&project, path, &[]);
        assert!(!passed && log.contains(message), "{log}");
    }
}
