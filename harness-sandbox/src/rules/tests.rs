//! The rules on made-up evidence: the distinctions that the case packages do not draw.

use std::sync::Arc;

use harness_core::record::RequestMessage;
use harness_core::{FailureKind, Mode, ModelRequest};
use serde_json::json;

use super::*;
use crate::evidence::Observation;
use crate::manifest::{Cause, Gap};
use crate::probe::Sighting;

const BASE: &str = "You code.\nUse tools.\nBe brief.\nRead first.\nThe folder is /p.";

fn evidence(change: impl FnOnce(&mut [Observation; 2])) -> Evidence {
    let mut runs = [Mode::Rpc, Mode::Print].map(|mode| Observation::new(mode, "/h".into()));
    change(&mut runs);
    let (name, roots) = ("@me/pkg".to_owned(), vec!["/h".into()]);
    Evidence { pi: "1.0.0".into(), name, roots, runs: runs.into(), ..Evidence::default() }
}

fn frames(place: &str) -> Vec<String> {
    vec![format!("    at run (file:///h/.pi/agent/npm/node_modules/{place})")]
}

fn rules(evidence: &Evidence, allow: &[&str]) -> Vec<&'static str> {
    let allow: Vec<_> = allow.iter().map(|name| name.parse().unwrap()).collect();
    apply(evidence, &allow).iter().map(|finding| finding.rule.name()).collect()
}

#[track_caller]
fn only_message(evidence: &Evidence) -> String {
    let [finding] = apply(evidence, &[]).try_into().unwrap();
    finding.message
}

/// Like turns with these system prompts and first messages.
fn turns(sent: [(&str, &str); 3]) -> Evidence {
    let request = |(system, first): (&str, &str)| {
        let first = Arc::new(RequestMessage::new("user", first, Vec::new()));
        let system = system.replace("BASE", BASE).into();
        let mut request = ModelRequest::new(system, Vec::new(), vec![first], Vec::new());
        request.base_system = Some(BASE.into());
        request
    };
    evidence(|runs| runs[0].repeated_requests = sent.map(request).into())
}

fn systems(sent: [&str; 3]) -> Vec<&'static str> {
    rules(&turns(sent.map(|system| (system, "Hello"))), &[])
}

#[test]
fn an_unknown_rule_gets_the_nearest_name() {
    let failure = "print-hung".parse::<Rule>().unwrap_err();
    assert!(failure.message.starts_with("there is no rule `print-hung`"), "{failure}");
    assert!(failure.message.contains("`print-hang`"), "{failure}");
}

#[test]
fn editing_the_system_prompt_or_moving_it_into_a_message_is_not_dropping_it() {
    assert_eq!(systems(["You code.\nUse tools.\nBe wordy."; 3]), [""; 0]);
    assert_eq!(rules(&turns([("Short.", BASE); 3]), &[]), [""; 0]);
    assert_eq!(systems(["French.\nThe folder is /p."; 3]), ["system-prompt-dropped"]);
}

#[test]
fn a_prompt_may_grow_once_but_not_lose_text_or_keep_changing() {
    assert_eq!(systems(["BASE", "BASE\nLoaded.", "BASE\nLoaded."]), [""; 0]);
    assert_eq!(systems(["BASE\nWelcome.", "BASE", "BASE"]), ["unstable-prompt"]);
    assert_eq!(systems(["BASE", "BASE\na", "BASE\na\nb"]), ["unstable-prompt"]);
    let message = only_message(&turns([("BASE", "at 1"), ("BASE", "at 2"), ("BASE", "at 3")]));
    assert!(message.starts_with("the first message differs"), "{message}");
    assert!(message.contains("one turn: \"at 2\"\nthe next: \"at 3\""), "{message}");
}

#[test]
fn a_child_that_also_hangs_print_mode_is_one_finding_and_waiving_it_shows_the_other() {
    let evidence = evidence(|[rpc, print]| {
        let frames = frames("@me/pkg/src/a.ts:7:3");
        rpc.orphans = vec![(5, "sh -c server".into()), (6, "server".into())];
        rpc.sightings = vec![Sighting::Spawned { pid: 5, frames: frames.clone() }];
        let kept = |what: &str| Sighting::KeptAlive { what: what.into(), frames: frames.clone() };
        print.sightings = vec![kept("a child process"), kept("a pipe")];
    });
    let expected = "a child process outlives Pi: `sh -c server`
at src/a.ts:7
also left running: `server`
as a result, `pi -p` answers and then does not exit: a child process keeps it alive
fix: end it, and whatever it started, in a `session_shutdown` handler";
    assert_eq!(only_message(&evidence), expected);
    assert_eq!(rules(&evidence, &["orphan-process"]), ["print-hang"]);
}

#[test]
fn a_place_is_in_the_package_itself_if_the_stack_reaches_it() {
    let evidence = evidence(|_| {});
    let stack = [frames("cron/lib.js:9:1"), frames("@me/pkg/index.ts:2:5")].concat();
    assert_eq!(evidence.site(&stack).unwrap(), "index.ts:2");
    assert_eq!(evidence.site(&stack[..1]).unwrap(), "node_modules/cron/lib.js:9");
}

#[test]
fn no_kind_of_failure_goes_unreported() {
    use FailureKind::*;
    let kinds =
        [(Timeout, "hang"), (Crashed, "crash"), (Limit, "crash"), (LoadError, "load-error")];
    for (kind, rule) in
        kinds.into_iter().chain([Protocol, Expectation, Panic].map(|kind| (kind, "protocol")))
    {
        let evidence =
            evidence(|runs| runs[1].failures.push(("shutdown", kind.because("it broke"))));
        assert_eq!(rules(&evidence, &[]), [rule], "{kind}");
        assert!(only_message(&evidence).contains("it broke"), "{kind}");
    }
}

#[test]
fn a_handler_that_never_returns_is_one_hang_though_print_mode_exits() {
    let evidence = evidence(|[rpc, print]| {
        rpc.failures.push(("the first turn", FailureKind::Timeout.because("timed out")));
        print.failures.push(("a turn", FailureKind::Crashed.because("Pi exited")));
    });
    assert!(only_message(&evidence).starts_with("in rpc mode, during the first turn: timed out"));
}

#[test]
fn a_stray_line_on_the_stream_is_noise_and_not_also_a_protocol_error() {
    let evidence = evidence(|[rpc, _]| {
        rpc.record.stdout = "{\"type\":\"response\"}\nready\n".into();
        rpc.failures.push(("start-up", FailureKind::Protocol.because("not a record")));
    });
    assert!(
        only_message(&evidence)
            .starts_with("the RPC stream has a line that is no record: \"ready\"")
    );
}

#[test]
fn errors_after_the_probe_forced_a_component_shut_are_not_the_packages() {
    let error = "TypeError".to_owned();
    let thrown = Sighting::Uncaught { error, stale: false, frames: Vec::new(), timer: None };
    let seen = |sightings| rules(&evidence(|runs| runs[1].sightings = sightings), &[]);
    assert_eq!(seen(vec![thrown.clone()]), ["crash"]);
    assert_eq!(seen(vec![Sighting::ForcedShut, thrown]), [""; 0]);
}

#[test]
fn themes_alone_are_something_but_do_not_excuse_listed_extensions() {
    let themes = json!([{ "name": "dusk", "path": "/t.json" }]);
    let loaded = json!({ "extensions": [], "tools": [], "commands": [], "skills": [], "prompts": [], "themes": themes });
    let mut evidence = evidence(|runs| runs[0].inventory = serde_json::from_value(loaded).unwrap());
    assert_eq!(rules(&evidence, &[]), [""; 0]);
    evidence.listed_extensions = vec!["./dist".into()];
    assert!(only_message(&evidence).starts_with("Pi loaded no extension from `./dist`"));
    let field = Some("pi.extensions".into());
    evidence.gaps = vec![Gap { field, entry: "./dist".into(), cause: Cause::Absent }];
    assert_eq!(rules(&evidence, &[]), ["missing-entry"]);
}

#[test]
fn a_load_error_names_the_dev_dependency_or_the_file_that_the_install_lacks() {
    let fix = |missing: &str| {
        let failure = FailureKind::LoadError.because(format!("Cannot find module '{missing}'"));
        let mut evidence = evidence(|runs| runs[0].failures.push(("start-up", failure)));
        evidence.dev_dependencies = vec!["zod".into()];
        evidence.left_out =
            ["test/util.ts", "src/lib/util.ts", "src/db/index.ts"].map(Into::into).into();
        only_message(&evidence).split_once("fix: ").unwrap().1.to_owned()
    };
    assert!(fix("zod/v4").starts_with("`zod` is in `devDependencies`"));
    assert!(fix("../lib/util.js").starts_with("src/lib/util.ts is in the source folder"));
    assert!(fix("./db").starts_with("src/db/index.ts is in the source folder"));
    assert!(fix("util").starts_with("Pi 1.0.0 does not start until this loads"));
}
