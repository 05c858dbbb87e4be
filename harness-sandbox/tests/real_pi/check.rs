//! Each rule, on a real package.

use std::path::PathBuf;

use harness_sandbox::*;

use crate::{case, package};

/// The findings are exactly these: each has this rule, and these pieces in its message.
pub(crate) async fn finds(source: PathBuf, expected: &[(&str, &[&str])]) {
    let findings = Package::new(source).install().await.unwrap().check(&[]).await.unwrap();
    let rules: Vec<_> = findings.iter().map(|finding| finding.rule.name()).collect();
    assert_eq!(rules, expected.iter().map(|(rule, _)| *rule).collect::<Vec<_>>(), "{findings:#?}");
    for (finding, (_, pieces)) in findings.iter().zip(expected) {
        for piece in pieces.iter().chain(&["\nfix: "]) {
            assert!(finding.message.contains(piece), "no {piece:?} in {finding}");
        }
    }
}

macro_rules! cases {
    ($($test:ident: $rule:literal => $pieces:expr;)*) => {
        $(
            #[tokio::test]
            async fn $test() {
                crate::check::finds(crate::case($rule), &[($rule, &$pieces)]).await;
            }
        )*
    };
}
pub(crate) use cases;

cases! {
    an_entry_that_files_left_out_is_found: "missing-entry" => ["`./extra.ts`", "`files` left it out"];
    a_root_index_with_no_manifest_is_found: "nothing-loaded" => ["[\"./index.ts\"]"];
    an_import_that_files_left_out_is_found: "load-error" => ["at index.ts\n", "helper.ts is in the source folder, but `files`"];
    a_detached_child_is_found: "orphan-process" => ["`sleep 47`", "at index.ts:4\n"];
    a_replaced_system_prompt_is_found: "system-prompt-dropped" => ["Always answer in French."];
    an_enum_with_no_type_is_found: "tool-schema" => ["`paint`", "`parameters.properties.colour`"];
}

#[tokio::test]
async fn a_clean_package_has_no_finding() {
    finds(case("clean"), &[]).await;
}

#[tokio::test]
async fn own_runs_and_model_calls_swallowed_prompts_and_short_lived_work_are_no_finding() {
    finds(case("busy"), &[]).await;
}

#[tokio::test]
async fn no_fault_hides_another() {
    let expected: &[(_, &[_])] = &[
        ("hook-error", &["`message_end` threw: aborted", "at index.ts:21\n"]),
        ("hook-error", &["`session_shutdown` threw: reloaded"]),
        ("hook-error", &["`tool_call` threw", "on the call read"]),
        ("hook-error", &["threw: no UI", "seen in print mode"]),
        ("stale-context", &["at index.ts:17\nthe timer was set at index.ts:15\n"]),
        ("print-hang", &["a listening server", "at index.ts:9\n"]),
        ("stdout-noise", &["\"ready\\", "at index.ts:8\n"]),
        ("too-wide", &["`setFooter` overflows at 120 columns", "at index.ts:28\n122 wide"]),
        ("crash", &["Error: unawaited", "at index.ts:12\n"]),
        ("crash", &["RangeError", "at index.ts:28\nseen in tui mode"]),
        ("startup-dialog", &["\"Profile?\"", "at index.ts:7\n"]),
        ("unstable-prompt", &["the system prompt differs"]),
    ];
    finds(case("many-faults"), expected).await;
}

#[tokio::test]
async fn an_error_that_quotes_a_folder_of_its_run_is_found_once() {
    let source = "export default (pi) => {\n  pi.on('turn_end', (_, ctx) => { throw new Error(ctx.cwd); });\n};";
    let folder = package(json!({}), &[("extensions/a.ts", source)]);
    finds(folder.path().into(), &[("hook-error", &["at extensions/a.ts:2\n"])]).await;
}

#[tokio::test]
async fn an_exit_in_every_mode_is_one_crash_with_its_place() {
    let source = "export default (pi) => {\n  pi.on('turn_end', () => process.exit(0));\n};";
    let folder = package(json!({}), &[("extensions/a.ts", source)]);
    let pieces = ["during the first turn: Pi exited with code 0", "at extensions/a.ts:2\n"];
    finds(folder.path().into(), &[("crash", &pieces)]).await;
}
