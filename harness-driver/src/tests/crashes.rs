//! Pi dying at any point.

use harness_core::prelude::*;

use super::rig::{Rig, Step, answer, call, fact, run_with};

#[tokio::test]
async fn a_run_that_is_cut_at_any_point_is_a_crash_and_keeps_what_came_before() {
    let turn = [
        vec![Step::AskModel, answer("toolUse")],
        call("ran", None),
        vec![Step::AskModel, answer("stop")],
    ];
    let steps = run_with(turn.concat());
    let replies = || vec![calls("t", json!({})), says("Done.")];
    assert_eq!(Rig::default().play(replies(), steps.clone()).await.failures, []);
    for point in 0..steps.len() {
        for death in [Step::Exit(0), Step::Exit(1), Step::Disconnect] {
            let before = &steps[..point];
            let outcome = Rig::default().play(replies(), [before, &[death]].concat()).await;
            let kinds: Vec<_> = outcome.failures.iter().map(|failure| failure.kind).collect();
            assert_eq!(
                kinds,
                [FailureKind::Crashed],
                "after {point} steps: {:?}",
                outcome.failures
            );
            let events = before.iter().filter(
                |step| matches!(step, Step::Line(line) if line["fact"].get("event").is_some()),
            );
            assert_eq!(outcome.record.events.len(), events.count(), "after {point} steps");
        }
    }
}

#[tokio::test]
async fn a_crash_names_the_running_tool_and_has_the_stack_that_nothing_caught() {
    let started = call("ran", None).remove(0);
    let turn = [
        Step::AskModel,
        started,
        fact("uncaught", json!({ "stack": "Error: late" })),
        Step::Exit(1),
    ];
    let outcome = Rig::default().play(vec![calls("t", json!({}))], run_with(turn)).await;
    let Failure { message, stack, .. } = &outcome.failures[0];
    assert_eq!(message, "Pi exited with code 1 without shutting down\nthe tool `t` was running");
    assert_eq!(stack.as_deref(), Some("Error: late"));
}
