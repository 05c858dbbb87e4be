//! Which scenarios a run takes, as `--list` shows it.

use serde_json::json;

use crate::VALID;
use crate::support::Project;

#[track_caller]
fn listed(project: &Project, args: &[&str], field: &str) -> Vec<String> {
    let list = project.run_offline(&[&["test", "--list", "--json"], args].concat()).exits(0).json();
    let scenarios = list["scenarios"].as_array().unwrap();
    scenarios.iter().map(|scenario| scenario[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_list_names_every_case_and_installs_nothing() {
    let project = Project::without_pi();
    project.write(
        "a.pi.yaml",
        format!("{VALID}tests:\n- name: one\n- name: two\n  modes: [rpc, json]"),
    );
    let list = project.run_offline(&["test", "--list"]).exits(0);
    assert_eq!(
        list.stdout,
        "a.pi.yaml:3  one  (session)\na.pi.yaml:4  two  (rpc)\na.pi.yaml:4  two  (json)\n"
    );
    let args = ["test", "--list", "--json", "--filter=two", "--mode=rpc", "--pi=latest"];
    assert_eq!(
        project.run_offline(&args).exits(0).json(),
        json!({
            "version": 1,
            "scenarios": [{ "file": "a.pi.yaml", "line": 4, "name": "two", "mode": "rpc", "pi": "latest" }],
            "results": [],
            "excluded": 1,
            "errors": [],
        })
    );
    assert!(!project.path(".cache").exists());
}

#[test]
fn a_list_fails_on_what_could_not_run() {
    let project = Project::without_pi();
    project.write("good.pi.yaml", "script: [{ do: reload }]").write("bad.pi.yaml", "scrip: []");
    let list = project.run_offline(&["test", "--list", "--filter=good"]).exits(2);
    list.prints("good.pi.yaml:1  good").prints("did you mean `script`?");
    let list = project.run_offline(&["test", "--list", "good.pi.yaml", "--mode=print"]).exits(2);
    list.prints("`print` mode has no `reload` operation");
}

#[test]
fn discovery_skips_dependencies_and_ignored_files_unless_they_are_named() {
    let project = Project::without_pi();
    let skipped = [
        "node_modules/x/a.pi.yaml",
        "dist/a.pi.yaml",
        "t/._a.pi.yaml",
        "t/.#a.pi.yaml",
        "t/a.yaml",
    ];
    let found = [".pi/a.pi.yml", "t/a.pi.json", "t/b é.pi.jsonc", "z.pi.yaml"];
    for file in skipped.iter().chain(&found) {
        project.write(file, r#"{ "expect": { "tools": [] } }"#);
    }
    project.write(".gitignore", "dist\n[no pattern\n{a");
    assert_eq!(listed(&project, &[], "file"), found);
    assert_eq!(listed(&project, &["t", ".", "./z.pi.yaml"], "file").len(), found.len());
    assert_eq!(listed(&project, &["dist/a.pi.yaml"], "file"), ["dist/a.pi.yaml"]);
}

#[test]
fn an_ignore_file_above_the_repository_hides_nothing() {
    let project = Project::without_pi();
    project
        .write(".gitignore", "*.yaml")
        .write("repo/.git/HEAD", "")
        .write("repo/a.pi.yaml", VALID);
    assert_eq!(listed(&project, &["repo"], "name"), ["a"]);
}

#[test]
fn shards_cover_the_suite_once_and_a_new_scenario_moves_none() {
    let project = Project::without_pi();
    let names: Vec<_> = (10..40).map(|number| format!("test {number}")).collect();
    let tests: String = names.iter().map(|name| format!("- name: {name}\n")).collect();
    project.write("m.pi.yaml", format!("{VALID}tests:\n{tests}"));
    let shards =
        || ["1/3", "2/3", "3/3"].map(|shard| listed(&project, &["--shard", shard], "name"));
    let before = shards();
    let mut all = before.concat();
    all.sort();
    assert_eq!(all, names);
    assert!(before.iter().all(|shard| shard.len() >= 5), "{before:?}");
    project.write("a.pi.yaml", VALID);
    let mut after = shards();
    after.iter_mut().for_each(|shard| shard.retain(|name| name != "a"));
    assert_eq!(after, before);
}

#[test]
fn an_empty_shard_passes_but_an_empty_suite_does_not() {
    let project = Project::without_pi();
    project.run_offline(&["test", "--shard=1/2"]).exits(2).prints("none was found");
    project.write("a.pi.yaml", format!("modes: [rpc]\n{VALID}"));
    let is_empty = |shard: &&str| listed(&project, &[shard], "name").is_empty();
    let empty = ["--shard=1/2", "--shard=2/2"].into_iter().find(is_empty).unwrap();
    project.run_offline(&["test", empty]).exits(0).prints("0 passed, 0 failed");
    project
        .run_offline(&["test", "--filter=b"])
        .exits(2)
        .prints("no name contains the filter's text");
    project.run_offline(&["test", "--mode=tui"]).exits(2).prints("exclude them all");
}

#[test]
fn a_bad_option_is_refused_with_its_cause() {
    for (option, message) in [
        ("--shard=0/2", "write I/N, with I from 1 to N"),
        ("--shard=3/2", "write I/N, with I from 1 to N"),
        ("--mode=rcp", "did you mean `rpc`?"),
        ("--jobs=0", "invalid value '0' for '--jobs <N>'"),
        ("--repeat=0", "invalid value '0' for '--repeat <N>'"),
    ] {
        Project::without_pi().run_offline(&["test", option]).exits(2).prints(message);
    }
}
