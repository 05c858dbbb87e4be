//! Facts that arrive late, and callbacks that take their time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harness_core::prelude::*;
use tokio::task::yield_now;

use super::rig::{Rig, Step, call, done, event, extension_error, fact, run_with};

async fn a_while() {
    for _ in 0..50 {
        yield_now().await;
    }
}

#[tokio::test]
async fn a_request_that_overtakes_a_result_waits_for_it_and_for_its_check() {
    let order = Arc::new(Mutex::new(Vec::new()));
    let (checked, asked) = (order.clone(), order.clone());
    let first = calls("t", json!({})).check_result_async(|_| async move {
        a_while().await;
        checked.lock().unwrap().push("checked");
        Ok(())
    });
    let second = says("a").on_request(move |_| asked.lock().unwrap().push("asked"));
    let turn =
        [vec![Step::AskModel, Step::AskModelEarly(3)], call("ran", None), vec![Step::AskModel]];
    let outcome =
        Rig::default().play(vec![first, second, says("b")], run_with(turn.concat())).await;
    assert_eq!(outcome.failures, []);
    assert_eq!(*order.lock().unwrap(), ["checked", "asked"]);
}

#[tokio::test]
async fn a_turn_is_not_over_until_its_last_check_is() {
    let slow = calls("t", json!({})).check_result_async(|_| async {
        a_while().await;
        Err(FailureKind::Expectation.because("late"))
    });
    let steps = run_with([vec![Step::AskModel], call("ran", None)].concat());
    assert_eq!(
        Rig::default().play(vec![slow], steps).await.headlines(),
        ["expectation at step 0: late"]
    );
}

#[tokio::test]
async fn an_error_at_any_point_up_to_the_last_reply_fails_the_run() {
    // From the prompt on. After an earlier failure it would not be sent.
    for point in 6..run_with([]).len() {
        let mut steps = run_with([]);
        steps.insert(point, extension_error());
        let outcome = Rig::default().play(vec![], steps).await;
        assert_eq!(outcome.failures[0].kind, FailureKind::ExtensionError, "at step {point}");
    }
}

#[tokio::test]
async fn a_line_may_arrive_in_pieces() {
    let Step::Line(line) = extension_error() else { unreachable!() };
    let pieces = format!("{line}\n").into_bytes().into_iter().map(|byte| Step::Bytes(vec![byte]));
    assert_eq!(
        Rig::default().play(vec![], run_with(pieces)).await.record.extension_errors.len(),
        1
    );
}

#[tokio::test(start_paused = true)]
async fn the_time_that_pi_spends_compiling_is_not_counted() {
    let minute = || Step::Take(Duration::from_secs(60));
    let [begin, end] =
        [json!("a.ts"), json!(null)].map(|file| fact("compiling", json!({ "file": file })));
    let inside = run_with([begin.clone(), minute(), end.clone()]);
    assert_eq!(Rig::default().play(vec![], inside).await.failures, []);
    let after = Rig::default().play(vec![], run_with([begin, end, minute()])).await;
    assert_eq!(after.failures[0].kind, FailureKind::Timeout);
}

#[tokio::test]
async fn a_run_that_begins_just_after_pi_has_settled_belongs_to_the_turn() {
    let mut steps = run_with([]);
    let closing = steps.iter().position(|step| matches!(step, Step::Await("close"))).unwrap();
    let late_run = [
        event(json!({ "type": "agent_start" })),
        Step::Await("settle"),
        Step::AskModel,
        done(json!({ "needsKeys": false })),
    ];
    steps.splice(closing..closing, late_run);

    let rig = Rig { limit: Some(Duration::from_secs(5)), ..Rig::default() };
    assert_eq!(rig.play(vec![says("a")], steps).await.failures, []);
}
