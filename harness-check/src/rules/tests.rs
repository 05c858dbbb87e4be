//! The rules on made-up evidence: the distinctions that the case packages do not draw.

use std::collections::BTreeSet;
use std::sync::Arc;

use harness_core::record::RequestMessage;
use harness_core::{FailureKind, Mode, ModelRequest};
use serde_json::json;

use super::*;
use crate::observation::{Observation, Stop};
use crate::probe::{Invention, Part, Role, Running, Sighting, Thrown};
use crate::report::Report;
use crate::subject::{Cause, Gap, Subject};
use crate::trial::{Action, Setup, World};

const BASE: &str = "You code.\nUse tools.\nBe brief.\nRead first.\nThe folder is /p.";

struct Case {
    package: Subject,
    runs: [Observation; 2],
}

impl Case {
    fn evidence(&self) -> Evidence<'_> {
        Evidence { package: &self.package, runs: &self.runs }
    }

    fn report(&self, allow: &[&str]) -> Report {
        let allow: Vec<_> = allow.iter().map(|name| name.parse().unwrap()).collect();
        Report::new("1.0.0", apply(&self.evidence(), &allow))
    }
}

fn evidence(change: impl FnOnce(&mut [Observation; 2])) -> Case {
    let mut runs =
        [Mode::Rpc, Mode::Print].map(|mode| Observation::new(Setup::plain(mode), "/h".into()));
    change(&mut runs);
    let mut package = Subject::default();
    (package.name, package.pi, package.root) = ("@me/pkg".into(), "1.0.0".into(), "/s".into());
    Case { package, runs }
}

/// A trial of one step, in which these were seen.
fn explored(action: Action, sightings: Vec<(usize, Sighting)>) -> Case {
    evidence(|[run, _]| {
        (run.setup.world, run.steps, run.sightings) =
            (Some(World::Working), vec![action.into()], sightings);
    })
}

fn stop(step: usize, during: &'static str, failure: Failure) -> Stop {
    Stop { step, during, failure }
}

fn raised(class: &str) -> Thrown {
    Thrown { class: Some(class.into()), is_raised: true, ..Thrown::default() }
}

fn made_up(invention: Invention) -> Sighting {
    Sighting::MadeUp { what: "a thing".into(), invention }
}

fn frames(place: &str) -> Vec<String> {
    vec![format!("    at run (file:///h/.pi/agent/npm/node_modules/{place})")]
}

fn rules(evidence: &Case, allow: &[&str]) -> Vec<&'static str> {
    evidence.report(allow).findings.iter().map(|finding| finding.rule.name()).collect()
}

#[track_caller]
fn only_message(evidence: &Case) -> String {
    let [finding] = evidence.report(&[]).findings.try_into().unwrap();
    finding.message
}

/// Like turns with these system prompts and first messages.
fn turns(sent: [(&str, &str); 3]) -> Case {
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
        rpc.sightings = vec![(0, Sighting::Spawned { pid: 5, frames: frames.clone() })];
        let kept =
            |what: &str| (0, Sighting::KeptAlive { what: what.into(), frames: frames.clone() });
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
    let case = evidence(|_| {});
    let evidence = case.evidence();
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
            evidence(|runs| runs[1].failures.push(stop(0, "shutdown", kind.because("it broke"))));
        assert_eq!(rules(&evidence, &[]), [rule], "{kind}");
        assert!(only_message(&evidence).contains("it broke"), "{kind}");
    }
}

#[test]
fn a_handler_that_never_returns_is_one_hang_though_print_mode_exits() {
    let evidence = evidence(|[rpc, print]| {
        rpc.failures.push(stop(0, "the first turn", FailureKind::Timeout.because("timed out")));
        print.failures.push(stop(0, "a turn", FailureKind::Crashed.because("Pi exited")));
    });
    assert!(only_message(&evidence).starts_with("in rpc mode, during the first turn: timed out"));
}

#[test]
fn a_stray_line_on_the_stream_is_noise_and_not_also_a_protocol_error() {
    let evidence = evidence(|[rpc, _]| {
        rpc.record.stdout = "{\"type\":\"response\"}\nready\n".into();
        rpc.failures.push(stop(0, "start-up", FailureKind::Protocol.because("not a record")));
    });
    assert!(
        only_message(&evidence)
            .starts_with("the RPC stream has a line that is no record: \"ready\"")
    );
}

#[test]
fn an_error_in_the_step_in_which_a_component_was_forced_shut_is_a_doubt() {
    let thrown = Sighting::Uncaught { thrown: raised("TypeError"), timer: None, is_hurried: false };
    let after = |step| {
        let sightings = vec![(step, made_up(Invention::Interruption)), (1, thrown.clone())];
        evidence(|runs| runs[1].sightings = sightings).report(&[])
    };
    assert_eq!((after(0).findings.len(), after(0).doubts.len()), (1, 0));
    let Report { findings, doubts } = after(1);
    assert_eq!(findings, []);
    assert!(
        doubts[0].message.contains("\ndoubt: it came after a thing, which the check made up\n"),
        "{doubts:?}"
    );
}

#[test]
fn how_far_an_error_is_believed_depends_on_what_it_is_and_on_what_was_made_up_when() {
    use Invention::*;
    let belief = |thrown: &Thrown, invention, step| {
        let threw = Sighting::Threw {
            part: Part { role: Role::Command, name: "c".into() },
            thrown: thrown.clone(),
        };
        let case = explored(Action::Turn, vec![(step, made_up(invention)), (1, threw)]);
        match apply(&case.evidence(), &[])[0].belief {
            Belief::Sure => "sure",
            Belief::IfItStays(_) => "if it stays",
            Belief::Doubted(_) => "doubted",
        }
    };
    let beliefs = |thrown: Thrown| {
        [(Value, 1), (Value, 0), (Value, 2), (Refusal, 1), (Interruption, 1), (Setting, 0)]
            .map(|(invention, step)| belief(&thrown, invention, step))
    };
    assert_eq!(beliefs(raised("ReferenceError")), ["sure"; 6]);
    assert_eq!(
        beliefs(raised("TypeError")),
        ["if it stays", "if it stays", "sure", "sure", "doubted", "sure"]
    );
    let meant = ["doubted", "if it stays", "sure", "doubted", "doubted", "doubted"];
    assert_eq!(beliefs(Thrown { is_raised: false, ..raised("TypeError") }), meant);
    assert_eq!(
        beliefs(Thrown { code: Some("ERR_INVALID_URL".into()), ..raised("TypeError") }),
        meant
    );
}

#[test]
fn a_program_that_is_left_running_is_told_from_a_launch_by_its_command_line() {
    let verdict = |line: &str| {
        let (name, args) = line.split_once(' ').unwrap();
        let (args, frames) =
            (args.split(' ').map(str::to_owned).collect(), frames("@me/pkg/a.ts:1:1"));
        let program =
            Running { name: name.into(), args, is_detached: true, was_signalled: false, frames };
        let report =
            explored(Action::Turn, vec![(2, Sighting::LeftRunning { program })]).report(&[]);
        (report.findings.len(), report.doubts.len())
    };
    assert_eq!(["npm run dev", "tsc --watch", "sleep 300"].map(verdict), [(1, 0); 3]);
    assert_eq!(["xdg-open report.html", "brave https://dev.test/"].map(verdict), [(0, 0); 2]);
    assert_eq!(["git gc", "rsync devices backup"].map(verdict), [(0, 1); 2]);
}

#[test]
fn a_wiped_file_is_passed_over_only_for_a_whole_word_of_its_path_or_of_the_command() {
    let is_found_if_read_in = |step: usize, path: &str, action: &Action| {
        let read = Sighting::SettingsRead { path: format!("/project/{path}") };
        let written =
            Sighting::SettingsWritten { path: format!("/project/{path}"), frames: Vec::new() };
        let sightings = vec![(step, read), (1, written), (1, Sighting::SettingsGone)];
        let mut case = explored(action.clone(), sightings);
        case.runs[0].setup.malformed = Some(path.into());
        rules(&case, &[]) == ["config-wiped"]
    };
    let is_found = |path: &str, action: &Action| is_found_if_read_in(1, path, action);
    let command = |text: &str| Action::Command(text.into());
    assert!(is_found_if_read_in(0, "settings.json", &command("/on")));
    assert!(!is_found_if_read_in(0, "state.json", &command("/on")));
    for path in ["blocklist.json", "prune.json", "dialog/config.json", "session/settings.json"] {
        assert!(is_found(path, &command("/preset")) && is_found(path, &Action::Turn), "{path}");
    }
    assert!(is_found("state.json", &command("/on")) && !is_found("state.json", &Action::Turn));
    assert!(
        !is_found("modelCache.json", &command("/on")) && !is_found("a.json", &command("/a reset"))
    );
}

#[test]
fn a_command_may_overwrite_a_broken_file_that_is_never_read_or_for_which_it_was_advised() {
    let is_found = |read: &str, notice: &str| {
        let read = Sighting::SettingsRead { path: format!("/project/{read}") };
        let written =
            Sighting::SettingsWritten { path: "/project/a.json".into(), frames: Vec::new() };
        let sightings = vec![(0, read), (1, written), (1, Sighting::SettingsGone)];
        let mut case = explored(Action::Command("/a model".into()), sightings);
        let call = json!({ "method": "notify", "args": [notice] });
        case.runs[0].record.ui.push(serde_json::from_value(call).unwrap());
        case.runs[0].setup.malformed = Some("a.json".into());
        rules(&case, &[]) == ["config-wiped"]
    };
    assert!(!is_found("other.json", "Hello"));
    assert!(!is_found("a.json", "/project/a.json is invalid. Fix it or run `/a model`."));
    for notice in ["/project/a.json is invalid", "Run /a model.", "a.json is invalid. Run /a help."]
    {
        assert!(is_found("a.json", notice), "{notice}");
    }
}

#[test]
fn a_command_may_refuse_to_run_with_no_ui_but_not_fail_there_in_pi_or_by_a_slip() {
    let is_found_in = |run: usize, thrown: &Thrown| {
        let part = Part { role: Role::Command, name: "c".into() };
        let case = evidence(|runs| {
            runs[run].steps = vec![Action::Command("/c".into()).into()];
            runs[run].sightings = vec![(1, Sighting::Threw { part, thrown: thrown.clone() })];
        });
        rules(&case, &[]) == ["command-error"]
    };
    let (with_a_ui, with_none) = (0, 1);
    let own = |class| Thrown { is_its_own: true, ..raised(class) };
    assert!(is_found_in(with_a_ui, &own("Error")) && !is_found_in(with_none, &own("Error")));
    assert!(is_found_in(with_none, &own("TypeError")) && is_found_in(with_none, &raised("Error")));
}

#[test]
fn the_manual_has_a_row_for_each_rule_and_for_no_other() {
    let rows = include_str!("../../../docs/reference/packages.md").lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        let severity =
            ["error", "warning"].into_iter().find(|one| rest.starts_with(&format!("{one} |")))?;
        Some(format!("{name} {severity}"))
    });
    let rules = Rule::ALL.iter().map(|rule| format!("{rule} {}", rule.severity()));
    assert_eq!(BTreeSet::from_iter(rows), BTreeSet::from_iter(rules));
}

#[test]
fn themes_alone_are_something_but_do_not_excuse_listed_extensions() {
    let themes = json!([{ "name": "dusk", "path": "/t.json" }]);
    let loaded = json!({ "extensions": [], "tools": [], "commands": [], "skills": [], "prompts": [], "themes": themes });
    let mut evidence = evidence(|runs| runs[0].inventory = serde_json::from_value(loaded).unwrap());
    assert_eq!(rules(&evidence, &[]), [""; 0]);
    evidence.package.packing.listed_extensions = vec!["./dist".into()];
    assert!(only_message(&evidence).starts_with("Pi loaded no extension from `./dist`"));
    let field = Some("pi.extensions".into());
    evidence.package.packing.gaps =
        vec![Gap { field, entry: "./dist".into(), cause: Cause::Absent }];
    assert_eq!(rules(&evidence, &[]), ["missing-entry"]);
}

#[test]
fn a_load_error_names_the_dev_dependency_or_the_file_that_the_install_lacks() {
    let fix = |missing: &str| {
        let failure = FailureKind::LoadError.because(format!("Cannot find module '{missing}'"));
        let mut evidence = evidence(|runs| runs[0].failures.push(stop(0, "start-up", failure)));
        evidence.package.packing.dev_dependencies = vec!["zod".into()];
        let left_out =
            || ["test/util.ts", "src/lib/util.ts", "src/db/index.ts"].map(Into::into).into();
        evidence.package.packing.left_out = Some(Box::new(left_out));
        only_message(&evidence).split_once("fix: ").unwrap().1.to_owned()
    };
    assert!(fix("zod/v4").starts_with("`zod` is in `devDependencies`"));
    assert!(fix("../lib/util.js").starts_with("src/lib/util.ts is in the source folder"));
    assert!(fix("./db").starts_with("src/db/index.ts is in the source folder"));
    assert!(fix("util").starts_with("Pi 1.0.0 does not start until this loads"));
}
