//! Each verdict that the engine gives, with its message.

use std::time::Duration;

use harness_core::internal::Children;
use harness_core::prelude::*;
use harness_core::record::Mark;

use super::rig::{Rig, Step, answer, call, done, event, extension_error, fact, run_with};
use crate::engine::Rules;
use crate::link::Closures;

fn calling(stage: &str) -> Vec<Step> {
    [vec![Step::AskModel], call(stage, None)].concat()
}

fn nesting(stage: &str) -> Vec<Step> {
    let mut outer = calling("ran");
    outer.splice(2..2, call(stage, Some("call_0_0")));
    outer
}

fn t() -> Reply {
    calls("t", json!({}))
}

fn with(rules: Rules) -> Rig {
    Rig { rules, ..Rig::default() }
}

#[tokio::test]
async fn a_sound_turn_passes_and_is_recorded() {
    let outcome = Rig::default()
        .play(vec![t().expect(json!({ "text": "result" }))], run_with(nesting("ran")))
        .await;
    assert_eq!(outcome.failures, []);
    let nested =
        json!([{ "step": 0, "outcome": "ok", "text": "result", "parentToolCallId": "call_0_0" }]);
    outcome.record.expect(json!({ "toolSequence": ["t"], "nestedCalls": nested })).unwrap();
}

#[tokio::test]
async fn each_fault_in_a_turn_gets_its_verdict() {
    let broken = json!({ "errors": [{ "path": "a.ts", "error": "no" }], "flags": [] });
    let cases = [
        (
            vec![],
            vec![Step::AskModel],
            "playbook-exhausted: the model was asked for step 0, but this turn has no reply left",
        ),
        (
            vec![says("a")],
            vec![event(json!({ "type": "agent_start" }))],
            "playbook-unconsumed at step 0: the turn ended with 1 reply left; the next says \"a\"",
        ),
        (vec![t()], calling("threw"), "tool-error at step 0: `t` threw: result"),
        (vec![t()], calling("hookThrew"), "tool-error at step 0: a hook threw on `t`: result"),
        (
            vec![t()],
            calling("rejected"),
            "tool-error at step 0: Pi rejected the call of `t`: result",
        ),
        (
            vec![t()],
            nesting("threw"),
            "tool-error at step 0: in a call that a tool made, `t` threw: result",
        ),
        (
            vec![t()],
            calling("allowed"),
            "setup: Pi ran `t` out of the bridge's sight; pi-harness is tested with Pi 0.85.1 and 1.11.0",
        ),
        (
            vec![t().expect(json!({ "outcome": "ok" }))],
            calling("blocked"),
            "expectation at step 0: the call's outcome was `blocked`, not `ok`",
        ),
        (
            vec![t().on_result(|_| panic!("no"))],
            calling("ran"),
            "panic at step 0: the callback on a call's result panicked: no",
        ),
        (
            vec![calls("t", json!(1))],
            vec![Step::AskModel],
            "invalid at step 0: the arguments of `t` must be an object, not 1",
        ),
        (vec![], vec![extension_error()], "extension-error: a handler of `agent_end` threw: boom"),
        (vec![], vec![fact("loaded", broken)], "load-error: no"),
        (
            vec![says("a")],
            vec![Step::AskModel, answer("error")],
            "protocol: the model's answer ended in an error that was not scripted: no message",
        ),
        (
            vec![],
            vec![Step::Bytes(b"ding\n".to_vec())],
            "protocol: something wrote to the bridge's descriptor: \"ding\"",
        ),
        (
            vec![],
            vec![Step::Reply(json!({ "refused": "busy" }))],
            "expectation: Pi refused `prompt`: busy",
        ),
        (
            vec![],
            vec![Step::Reply(json!({ "fault": "TypeError" }))],
            "protocol: pi-harness's own code in Pi failed at `prompt`: TypeError",
        ),
        (
            vec![],
            vec![Step::Bytes(vec![b' '; 400 << 20])],
            "limit: Pi's events came to more than 402653184 bytes",
        ),
    ];
    for (replies, turn, wanted) in cases {
        let mut steps = run_with(turn);
        if wanted.contains("`prompt`") {
            // A command that failed is not followed by `settle`.
            steps.drain(7..10);
        }
        assert_eq!(Rig::default().play(replies, steps).await.headlines(), [wanted]);
    }
}

#[tokio::test]
async fn a_fact_with_a_renamed_field_is_refused() {
    let outcome =
        Rig::default().play(vec![], run_with([fact("mockable", json!({ "name": "t" }))])).await;
    assert!(
        outcome.headlines()[0]
            .starts_with("protocol: cannot read what Pi reported (missing field `tool`")
    );
    let mut steps = run_with([]);
    steps[4] = done(json!({ "needKeys": false }));
    steps.drain(5..9);
    assert_eq!(
        Rig::default().play(vec![], steps).await.headlines(),
        ["protocol: pi-harness's own code in Pi failed at `settle`: missing field `needsKeys`"]
    );
}

#[tokio::test]
async fn what_the_test_named_and_pi_never_had_fails() {
    let mut children = Children::default();
    children.add(child(json!({}), [says("a")])).unwrap();
    let cases = [
        (
            with(Rules { mocked_tools: ["bsah".into()].into(), ..Rules::default() }),
            "unused-mock: the mocked tool `bsah` never existed: did you mean `bash`?",
        ),
        (
            with(Rules { given: vec!["empty".into()], ..Rules::default() }),
            "load-error: Pi loaded nothing from empty",
        ),
        (
            with(Rules { flags: [("plan".into(), true.into())].into(), ..Rules::default() }),
            "load-error: no extension registers the flag `plan`",
        ),
        (
            Rig { closures: Closures { children, ..Closures::default() }, ..Rig::default() },
            "playbook-unconsumed: child script 0: no child agent",
        ),
    ];
    for (rig, wanted) in cases {
        let outcome = rig
            .play(vec![], run_with([fact("loaded", json!({ "errors": [], "flags": [] }))]))
            .await;
        assert!(outcome.headlines()[0].starts_with(wanted), "{:?}", outcome.failures);
    }
}

#[tokio::test]
async fn silence_ends_as_a_timeout() {
    let rig = Rig { limit: Some(Duration::from_millis(20)), ..Rig::default() };
    assert_eq!(
        rig.play(vec![], vec![]).await.headlines(),
        ["timeout: timed out after 20 ms, waiting for Pi to start"]
    );
}

#[tokio::test]
async fn what_the_test_allows_is_no_failure() {
    let any = || vec![Pattern::new(&json!({})).unwrap()];
    let cases = [
        (Rules::default(), vec![t().may_fail()], calling("threw")),
        (Rules::default(), vec![t()], calling("blocked")),
        (Rules::default(), vec![fails(Fault::Cut)], vec![Step::AskModel, answer("error")]),
        (Rules { tolerates_tool_errors: true, ..Rules::default() }, vec![t()], nesting("threw")),
        (Rules { allowed_nested_errors: any(), ..Rules::default() }, vec![t()], nesting("threw")),
        (
            Rules { allowed_extension_errors: any(), ..Rules::default() },
            vec![],
            vec![extension_error()],
        ),
    ];
    for (rules, replies, turn) in cases {
        assert_eq!(with(rules).play(replies, run_with(turn)).await.failures, []);
    }
}

#[tokio::test]
async fn a_held_error_fails_unless_a_pattern_describes_that_very_item() {
    for (pattern, left) in [
        (
            json!({ "extensionErrors": [{ "error": "boom" }], "nestedCalls": [{ "outcome": "threw" }] }),
            vec![],
        ),
        (
            json!({ "extensionErrors": { "$len": 1 }, "nestedCalls": [{ "outcome": "threw" }] }),
            vec![FailureKind::ExtensionError],
        ),
        (
            json!({ "extensionErrors": [{}], "nestedCalls": { "$none": { "toolName": "x" } } }),
            vec![FailureKind::ToolError],
        ),
    ] {
        let steps = run_with(nesting("threw").into_iter().chain([extension_error()]));
        let outcome = with(Rules { awaits_descriptions: true, ..Rules::default() })
            .play(vec![t()], steps)
            .await;
        assert_eq!(outcome.failures, []);
        let pattern = Pattern::new(&pattern).unwrap();
        let undescribed = outcome.link.engine().update(|engine| {
            engine.judge.describe(
                &pattern,
                &outcome.record.document(Mark::default(), &pattern),
                Mark::default(),
            );
            engine.judge.take_undescribed()
        });
        assert_eq!(undescribed.iter().map(|(_, failure)| failure.kind).collect::<Vec<_>>(), left);
    }
}
