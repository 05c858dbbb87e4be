//! `schema`, `completions`, and the refusals of `init` and `doctor`.

use std::fs;

use crate::support::{Project, repository};

#[test]
fn the_committed_schema_is_current() {
    let printed = Project::without_pi().run_offline(&["schema"]).exits(0).stdout;
    let committed = fs::read_to_string(repository("docs/scenario.schema.json")).unwrap();
    assert!(
        printed == committed,
        "run `cargo run -p harness-cli -- schema > docs/scenario.schema.json`"
    );
}

#[test]
fn completions_serve_the_usual_shells() {
    let project = Project::without_pi();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        project
            .run_offline(&["completions", shell])
            .exits(0)
            .prints("pi-harness")
            .prints("fail-fast");
    }
    project.run_offline(&["completions", "csh"]).exits(2).prints("possible values: bash");
}

#[test]
fn init_says_why_it_has_no_extension_and_writes_nothing() {
    let project = Project::without_pi();
    project.run_offline(&["init"]).exits(2).prints("no index.ts and no other module");
    project.run_offline(&["init", "gone.ts"]).exits(2).prints("cannot find the extension gone.ts");
    project.write("a.ts", "").write("src/b.ts", "");
    project.run_offline(&["init"]).exits(2).prints("several modules (a.ts, src/b.ts); name one");
    project.write("package.json", "{ nope");
    project.run_offline(&["init"]).exits(2).prints("package.json: key must be a string at line 1");
    assert!(!project.path("tests").exists());
}

#[test]
fn doctor_shows_the_cache_and_what_is_wrong_with_node() {
    let doctor = Project::without_pi().run_offline(&["doctor"]).exits(2);
    doctor.prints("/.cache\n       named by PI_HARNESS_CACHE").prints("error: PI_HARNESS_NODE: ");
}
