//! `snapshot: true`.

use std::fs;

use harness_process::internal::RealPath;

use crate::support::{Project, Ran, repository};

const STORED: &str = "snapshots/stored__keeps-its-format@session.snap";

fn fixture(path: &str) -> String {
    fs::read_to_string(repository("harness-cli/tests/fixtures/snapshot").join(path)).unwrap()
}

#[test]
fn a_new_snapshot_fails_until_accepted_and_is_then_one_that_insta_reads() {
    let project = Project::new();
    project.write("stored.pi.yaml", fixture("stored.pi.yaml"));
    let (stored, proposed) = (project.path(STORED), project.path(&format!("{STORED}.new")));
    project
        .run(&["test"])
        .exits(1)
        .prints("there is no snapshot")
        .prints("accept it with --update");
    assert!(!stored.exists());
    let proposal = fs::read_to_string(&proposed).unwrap();

    project.run(&["test", "--update"]).exits(0).prints(&format!("wrote {STORED}"));
    assert!(!proposed.exists());
    assert_eq!(fs::read_to_string(&stored).unwrap(), proposal);
    // Users have committed files like this one, so the format cannot change.
    assert_eq!(proposal, fixture("format-2.snap"));

    let snapshot = insta::Snapshot::from_file(&stored).unwrap();
    assert_eq!(snapshot.metadata().expression(), Some("keeps its format"));
    let record: serde_json::Value =
        serde_json::from_str(&snapshot.as_text().unwrap().to_string()).unwrap();
    assert_eq!(record["toolCalls"][0]["text"], "ran in {{cwd}}");
}

#[test]
fn a_difference_shows_as_a_diff_and_under_ci_nothing_is_written() {
    let project = Project::new();
    let scenario = fixture("stored.pi.yaml");
    let as_git_may_leave_it = fixture(STORED).replace('\n', "\r\n");
    let changed = STORED.replace("stored_", "changed_");
    project.write("stored.pi.yaml", &scenario).write(STORED, &as_git_may_leave_it);
    project
        .write("changed.pi.yaml", scenario.replace("Done.", "Gone."))
        .write(&changed, fixture(STORED));
    project.write("new.pi.yaml", &scenario);
    Ran::of(project.command(&["test", "--update", "--jobs=1"]).env("CI", "true"))
        .exits(1)
        .prints("1 passed, 2 failed")
        .prints("   -      \"text\": \"Done.\",\n   +      \"text\": \"Gone.\",")
        .prints("nothing is written under CI");
    assert_eq!(fs::read_dir(project.path("snapshots")).unwrap().count(), 2);
    assert_eq!(project.read(&changed), fixture(STORED));
}

#[test]
fn update_does_not_pass_a_record_that_differs_each_time() {
    let project = Project::new();
    let random = "export default (pi) => pi.on('session_start', (_, ctx) => ctx.ui.notify(`${Math.random()}`));";
    project.write("a.ts", random).write("a.pi.yaml", "extensions: [a.ts]\nsnapshot: true");
    let ran = project.run(&["test", "--update", "--repeat=2", "--jobs=1"]).exits(1);
    ran.prints("1 passed, 1 failed").prints("an earlier result of this run gave that snapshot");
}

#[test]
fn a_snapshot_of_each_format_passes_until_update_moves_it_to_the_newest() {
    for stored in [STORED, "format-2.snap"] {
        let project = Project::new();
        project.write("stored.pi.yaml", fixture("stored.pi.yaml")).write(STORED, fixture(stored));
        let references = project.path("references");
        Ran::of(project.command(&["test"]).env("INSTA_SNAPSHOT_REFERENCES_FILE", &references))
            .exits(0);
        assert_eq!(
            project.read("references"),
            format!("{}\n", project.path(STORED).real().unwrap().display())
        );
        assert_eq!(project.read(STORED), fixture(stored));
        project.run(&["test", "--update"]).exits(0);
        assert!(project.read(STORED).contains("\"format\": 2"));
    }
}

#[test]
fn a_change_to_anything_that_the_model_is_told_fails_the_snapshot() {
    const EXTENSION: &str = r#"export default (pi) => {
        const or = (part, old, changed) => (process.env.CHANGE === part ? changed : old);
        pi.registerTool({
            name: "deploy", label: "deploy", execute: async () => ({ content: [] }),
            description: or("description", "Deploys", "Deletes"),
            promptSnippet: or("snippet", "Deploys", "Deletes"),
            promptGuidelines: [or("guideline", "Always ask", "Never ask")],
            parameters: { type: "object", properties: or("schema", {}, { force: { type: "boolean" } }) },
        });
        pi.on("before_agent_start", ({ systemPrompt: all }) => {
            const lines = all.split("\n");
            return { systemPrompt: `${or("start", or("end", lines, lines.slice(0, 1)), lines.slice(1)).join("\n")}\nBe terse.` };
        });
    }"#;
    let changes = ["description", "snippet", "guideline", "schema", "start", "end"];
    let scenario = |value: fn(&str) -> &str| {
        let tests = changes.map(
            |change| serde_json::json!({ "name": change, "env": { "CHANGE": value(change) } }),
        );
        let script = serde_json::json!([{ "when": "Hi", "then": [{ "says": "Hi." }] }]);
        serde_json::json!({ "extensions": ["a.ts"], "snapshot": true, "script": script, "tests": tests }).to_string()
    };
    let project = Project::new();
    project
        .write("a.ts", EXTENSION)
        .write("a.pi.json", scenario(|_| "none"))
        .run(&["test", "--update"])
        .exits(0);
    let report = project
        .write("a.pi.json", scenario(|change| change))
        .run(&["test", "--json"])
        .exits(1)
        .json();
    let kinds: Vec<_> = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| &result["failures"][0]["kind"])
        .collect();
    assert_eq!(kinds, ["snapshot"; 6]);
}
