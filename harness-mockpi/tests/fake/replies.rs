//! Which reply a call gets, and what it prints.

use std::collections::BTreeSet;
use std::time::Instant;

use harness_core::Place;
use harness_mockpi::{CommandReply, Gate, Overlay, StandIn, json};
use serde_json::Value;

use super::*;

#[test]
fn with_no_reply_the_task_is_echoed() {
    let pi = fake([]);
    assert_eq!(ask(&pi, "Say this"), "Say this");
    pi.verify().unwrap();
}

#[test]
fn replies_come_in_order_and_the_last_repeats() {
    let pi = fake(["one", "two"].map(PiReply::output));
    assert_eq!(["a", "b", "c"].map(|task| ask(&pi, task)), ["one", "two", "two"]);
    pi.on_call(PiReply::output("three"));
    assert_eq!((ask(&pi, "d").as_str(), pi.call_count()), ("three", 4));
}

#[test]
fn matching_replies_come_first_and_serve_only_their_spawns() {
    let beta = json!({ "task": { "$contains": "beta" } });
    let pi = fake([
        PiReply::output("any"),
        PiReply::output("B1").matching(beta.clone()),
        PiReply::output("A").matching_with(|spawn| spawn.args[1] == "alpha"),
        PiReply::output("B2").matching(beta),
    ]);
    let answers = ["beta", "alpha", "other", "beta", "beta", "alpha"].map(|task| ask(&pi, task));
    assert_eq!(answers, ["B1", "A", "any", "B2", "B2", "A"]);
}

#[test]
fn a_spawn_that_no_reply_matches_fails() {
    let pi = fake([PiReply::output("A").matching(json!({ "task": "alpha" }))]);
    let output = run(&pi, &["-p", "beta"]);
    let message = "no reply of the fake `pi` matches the call with [\"-p\", \"beta\"]\n\
                   reply 0: the spawn's task was";
    assert_failed(&output, pi.verify(), FailureKind::Expectation, message);
    assert_eq!(pi.wait_for_calls(1, PATIENCE).unwrap().len(), 1);
}

#[test]
fn a_panic_in_a_matching_closure_fails() {
    let pi = fake([PiReply::echo().matching_with(|_| panic!("oops")), PiReply::echo()]);
    assert_failed(&run(&pi, &["-p", "a"]), pi.verify(), FailureKind::Panic, "panicked: oops");
}

#[test]
#[should_panic = "did you mean `task`?"]
fn a_pattern_on_an_unknown_field_is_refused_at_once() {
    let _ = PiReply::echo().matching(json!({ "tsak": "a" }));
}

#[test]
fn sixty_four_simultaneous_spawns_get_sixty_four_replies() {
    let gate = Gate::new();
    let pi = fake((0..64).map(|n| PiReply::output(n.to_string()).hold(&gate)));
    let answers: BTreeSet<_> = std::thread::scope(|scope| {
        let callers: Vec<_> = (0..64).map(|_| scope.spawn(|| ask(&pi, "Work"))).collect();
        pi.wait_for_calls(64, PATIENCE).unwrap();
        gate.release();
        callers.into_iter().map(|caller| caller.join().unwrap()).collect()
    });
    assert_eq!(answers, (0..64).map(|n| n.to_string()).collect());
    assert_eq!(pi.call_count(), 64);
}

#[test]
fn a_held_reply_is_overtaken_until_it_is_released() {
    let gate = Gate::new();
    let pi = fake([PiReply::output("held").hold(&gate), PiReply::output("free")]);
    let mut first = start(&pi, &["-p", "a"]);
    pi.wait_for_calls(1, PATIENCE).unwrap();
    assert_eq!(ask(&pi, "b"), "free");
    assert_eq!(first.try_wait().unwrap(), None);
    gate.release();
    assert_eq!(text(&first.wait_with_output().unwrap().stdout), "held\n");

    pi.on_call(PiReply::output("late").hold(&gate));
    assert_eq!(ask(&pi, "c"), "late");
}

#[test]
fn a_reply_never_comes_before_its_delay() {
    let delay = Duration::from_millis(50);
    let (pi, before) = (fake([PiReply::echo().delay(delay)]), Instant::now());
    assert_eq!(ask(&pi, "a"), "a");
    assert!(before.elapsed() >= delay);
}

#[test]
fn json_mode_gives_whole_events_that_end_with_the_answer_and_its_usage() {
    let pi = fake([PiReply::output("42")]);
    let output = run(&pi, &["--mode", "json", "-p", "--model", "acme/big", "Add up"]);
    let events: Vec<Value> =
        text(&output.stdout).lines().map(|line| line.parse().unwrap()).collect();
    let [.., end, settled] = &events[..] else { panic!("{events:?}") };
    assert_eq!([&events[0]["type"], &settled["type"]], ["session", "agent_settled"]);
    let (user, answer) = (&end["messages"][1], &end["messages"][2]);
    assert_eq!([&user["content"][0]["text"], &answer["content"][0]["text"]], ["Add up", "42"]);
    assert_eq!([&answer["provider"], &answer["model"]], ["acme", "big"]);
    assert_eq!(answer["usage"]["totalTokens"], 15);
}

#[test]
fn jsonl_is_printed_as_it_is_and_may_be_empty() {
    let crash = PiReply::jsonl([]).stderr("out of memory").exit_code(3);
    let pi = fake([PiReply::jsonl([json!({ "type": "a" }), json!({ "type": "b" })]), crash]);
    assert_eq!(ask(&pi, "a"), "{\"type\":\"a\"}\n{\"type\":\"b\"}");
    let Output { status, stdout, stderr } = run(&pi, &["--mode", "json", "-p", "a"]);
    assert_eq!((status.code(), text(&stdout), text(&stderr)), (Some(3), "", "out of memory"));
}

#[test]
fn the_version_is_the_one_that_is_imitated() {
    assert_eq!(text(&run(fake([]).imitate("0.85.1"), &["--version"]).stdout), "0.85.1\n");
}

#[test]
fn rpc_mode_is_refused_rather_than_faked_badly() {
    let pi = fake([]);
    let output = run(&pi, &["--mode", "rpc"]);
    assert_failed(&output, pi.verify(), FailureKind::Invalid, "does not answer RPC commands");
}

#[test]
fn a_stand_in_prints_exactly_its_replies() {
    let git = StandIn::new("git").unwrap();
    let call = || command(git.path(), &["status", "", "@a b"]).output().unwrap();
    let unscripted = call();
    assert_eq!((unscripted.status.code(), text(&unscripted.stdout)), (Some(0), ""));

    git.on_call(CommandReply::stdout("dirty").stderr("warning").exit_code(2));
    let Output { status, stdout, stderr } = call();
    assert_eq!((status.code(), text(&stdout), text(&stderr)), (Some(2), "dirty", "warning"));
    let spawn = &git.spawns()[1];
    assert_eq!((spawn.command.as_str(), &spawn.task), ("git", &None));
    assert_eq!(spawn.args, ["status", "", "@a b"]);
}

#[test]
fn only_a_fake_pi_with_replies_must_be_called() {
    let pi = fake([PiReply::echo()]);
    let message = "unused-mock: the fake `pi` has 1 reply but was never called";
    assert_eq!(pi.verify().unwrap_err().to_string(), message);
    assert_eq!(pi.unused().unwrap().place, Some(Place::StandIn("pi".to_owned())));
    ask(&pi, "a");
    assert_eq!((pi.unused(), fake([]).unused()), (None, None));
    assert_eq!(StandIn::new("git").unwrap().on_call(CommandReply::silent()).unused(), None);
}

#[test]
fn reset_forgets_replies_and_calls_but_not_failures() {
    let pi = fake([PiReply::output("old").matching(json!({ "task": "a" }))]);
    assert_eq!([ask(&pi, "a"), ask(&pi, "b")], ["old", ""]);
    pi.reset();
    assert_eq!(pi.call_count(), 0);
    assert_eq!((ask(&pi, "a").as_str(), pi.call_count()), ("a", 1));
    assert_eq!(pi.verify().unwrap_err().kind(), FailureKind::Expectation);
}
