//! `check` on packages whose faults can be switched off, and the scenarios that it saves.

use serde_json::{Value, json};

use crate::support::{Project, repository};

pub(crate) fn project_with(package: &str) -> Project {
    let project = Project::new();
    let folder = repository("harness-sandbox/tests/packages").join(package);
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        project.write(&format!("package/{name}"), std::fs::read(file.path()).unwrap());
    }
    project
}

/// The findings are exactly these rules, each with a piece of its message. Each has a scenario that fails until it is fixed.
pub(crate) fn assert_finds_and_saves(
    package: &str,
    flags: &[&str],
    expected: &[(&str, &str)],
) -> Value {
    let project = project_with(package);
    let check =
        |more: &[&str]| project.run(&[&["check", "package", "--json"], flags, more].concat());
    let report = check(&["--save", "saved"]).exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    let rules: Vec<_> = findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    assert_eq!(rules, Vec::from_iter(expected.iter().map(|(rule, _)| *rule)), "{findings:#?}");
    for (finding, (_, piece)) in findings.iter().zip(expected) {
        let message = finding["message"].as_str().unwrap();
        assert!(
            [piece, "\nat index.ts", "\nfix: "].iter().all(|piece| message.contains(piece)),
            "no {piece:?} in {message}"
        );
    }
    project
        .run(&["test", "saved"])
        .exits(1)
        .prints(&format!("0 passed, {} failed", expected.len()));
    project.write(
        "package/index.ts",
        project.read("package/index.ts").replace("FIXED = false", "FIXED = true"),
    );
    project.run(&["test", "saved"]).exits(0);
    assert_eq!(check(&[]).exits(0).json()["findings"], json!([]));
    report
}

#[test]
fn what_needs_no_tool_to_run_is_found_without_deep() {
    let expected = [
        ("renderer", "no arguments yet: {}\nit also fails at index.ts:32\n"),
        ("renderer", "it was given an error"),
        ("pi-warning", "'ctrl+k'"),
        ("compaction-discarded", "at index.ts:9\n"),
        ("tools-clobbered", "at index.ts:10\n"),
        ("process-cwd", "at index.ts:24\n"),
    ];
    assert_finds_and_saves("neighbourly", &[], &expected);
}

#[test]
fn pis_warnings_about_a_skill_and_a_supplied_dependency_are_found() {
    let project = Project::new();
    project
        .write("package.json", r#"{ "name": "warned", "version": "1.0.0", "dependencies": { "typebox": "file:own" } }"#)
        .write("own/package.json", r#"{ "name": "typebox", "version": "1.0.0" }"#)
        .write("skills/good/SKILL.md", "---\nname: good\ndescription: Good\n---\nText")
        .write("skills/bare/SKILL.md", "---\nname: bare\n---\nText");
    project
        .run(&["check"])
        .exits(0)
        .prints("at skills/bare/SKILL.md")
        .prints("`typebox` is in `dependencies`")
        .prints("2 warnings");
}
