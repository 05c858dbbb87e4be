//! The rule `pi-api` in `check`.
//!
//! One Pi is enough: `harness-compat` tests the compiler's findings on each.

use crate::support::{Project, Ran, toolchain};

const EXTENSION: &str = r#"const listen = (api, event) => api.on(event, () => {});
export default function (pi) {
  listen(pi, "session_switch");
  pi.on("turn_end", async (_event, ctx) => {
    if (new Date().getFullYear() === 1999) await ctx.modelRegistry.getApiKey(ctx.model);
  });
}"#;

fn project() -> Project {
    let project = Project::new();
    let manifest = r#"{ "name": "old", "version": "1.0.0", "pi": { "extensions": ["index.js"] } }"#;
    project.write("package.json", manifest).write("index.js", EXTENSION);
    project
}

#[test]
fn a_line_that_never_runs_and_an_event_that_only_a_run_shows_are_both_found() {
    project()
        .run(&["check", "--strict"])
        .exits(1)
        .prints("warning[pi-api]: Pi's `ModelRegistry` has no `getApiKey`\n   at index.js:5")
        .prints("has been replaced by `getApiKeyAndHeaders(model)`")
        .prints("warning[pi-api]: Pi never emits `session_switch`, so its handler never runs\n   at index.js:3");
}

#[test]
fn with_no_compiler_the_rule_says_that_it_did_not_run_and_the_exit_code_stays() {
    let (project, toolchain, cache) = (project(), toolchain(), tempfile::tempdir().unwrap());
    let mut check = project.command(&["check", "--strict"]);
    check
        .env("PI_HARNESS_CACHE", cache.path())
        .env("PI_HARNESS_NODE", &toolchain.node().path)
        .env("PI_HARNESS_PI", &toolchain.pi().dir)
        .env("npm_config_cache", cache.path().join("npm"))
        .env("npm_config_offline", "true");
    Ran::of(&mut check)
        .exits(0)
        .prints("doubt[pi-api]: the rule did not run")
        .prints("cannot install typescript@");
}
