//! How single processes are judged.
//!
//! One Pi is enough: the reducer judges by the protocol, which the tests of `harness-rpc` try on each.

use harness_process::{Launch, Selection, Toolchain};
use harness_repro::Options;
use serde_json::json;

use crate::support::{Case, IDLE, THROWS};

fn one(body: &str) -> Case {
    Case::new(&[("one", body)])
}

fn with_target(body: &str) -> Case {
    one(&format!("{THROWS} {body}"))
}

fn command(body: &str) -> String {
    format!("pi.registerCommand('go', {{ handler: async (_, ctx) => {{ {body} }} }});")
}

fn go(case: Case) -> Case {
    case.set("steps", json!([{ "message": "/go now", "waitFor": "response" }]))
}

fn turn(case: Case, replies: serde_json::Value) -> Case {
    let steps = json!([{ "message": "Work", "waitFor": "agent_settled" }]);
    case.set("steps", steps).set("model", json!({ "replies": replies }))
}

fn aim(case: Case, source: &str, contains: &str) -> Case {
    case.set("failure", json!({ "source": source, "contains": contains }))
}

#[tokio::test]
async fn a_timeout_is_unresolved_and_leaves_no_descendant() {
    let hang = command(
        "const child = process.getBuiltinModule('child_process')
            .spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { detached: true, stdio: 'ignore' });
        fs.appendFileSync(here + 'pids', `${process.pid} ${child.pid} `);
        for (;;);",
    );
    let case = go(with_target(&hang)).set("timeoutMs", json!(6000));
    let outcome = case.reduce().await;
    outcome.judged("timeout", "waiting for the response to `steps[0]`");
    outcome.is("unresolved", &["one"], "inconclusive");
    let pids = std::fs::read_to_string(case.path("pids")).unwrap();
    assert_eq!(pids.split_whitespace().count(), 4);
    let node = Toolchain::resolve(&Selection::new()).await.unwrap().node().path.clone();
    for pid in pids.split_whitespace() {
        let probe = Launch::new(&node).arg("-e").arg(format!("process.kill({pid}, 0)"));
        assert!(probe.finish().await.unwrap().stderr.contains("ESRCH"), "{pid} lives");
    }
}

#[tokio::test]
async fn a_failure_that_alternates_is_unresolved() {
    let mut case = one(&format!(
        "fs.appendFileSync(here + 'runs', 'x'); if (fs.statSync(here + 'runs').size % 2) {THROWS}"
    ));
    case.options = Options::new();
    let outcome = case.reduce().await;
    outcome.judged("inconsistent", "its repetitions disagree");
    assert_eq!(outcome.summary.exit_code(), 2);
}

#[tokio::test]
async fn each_trial_has_a_fresh_home_and_nothing_of_the_users() {
    // Cargo sets CARGO_PKG_NAME in this process, so it stands in for a user's key.
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some());
    let probe = "pi.on('session_start', () => {
        const marks = ['mark', `${process.env.HOME}/mark`];
        const leaks = [...marks.filter((mark) => fs.existsSync(mark)), ...pi.getActiveTools(),
            ...Object.keys(process.env).filter((name) => name.startsWith('CARGO'))];
        if (leaks.length || process.env.PI_OFFLINE !== '1') throw new Error(`leaked ${leaks}`);
        marks.forEach((mark) => fs.writeFileSync(mark, ''));
    });";
    let mut case = one(probe);
    case.options = Options::new();
    case.write(".pi/extensions/found.ts", "throw new Error('discovered')");
    case.baseline().await.judged("pass", "");
}

#[tokio::test]
async fn tool_assistant_and_rpc_errors_can_be_the_target() {
    let tool = "pi.registerTool({ name: 'diagnose', label: 'd', description: 'd',
        parameters: { type: 'object', properties: { n: { type: 'number' } } },
        execute: async (_, { n }) => { throw new Error(`TARGET ${n}`); } });";
    let call = json!({ "toolCalls": [{ "name": "diagnose", "arguments": { "n": 7 } }] });
    let replies = json!([call, { "text": "Done." }, { "text": "Unused." }]);
    aim(turn(one(tool), replies), "tool_error", "TARGET 7").baseline().await.judged("fail", "");

    let spoils = "pi.on('message_end', ({ message }) => message.role === 'assistant'
        ? { message: { ...message, stopReason: 'error', errorMessage: 'TARGET' } } : undefined);";
    let case = turn(one(spoils), json!([{ "text": "Fine." }]));
    aim(case, "assistant_error", "TARGET").baseline().await.judged("fail", "");

    let prompt = json!({ "message": "Work", "waitFor": "response" });
    let busy = one("pi.on('agent_start', () => new Promise(() => {}));");
    let case = busy.set("steps", json!([prompt, prompt]));
    aim(case, "rpc_error", "already processing").baseline().await.judged("fail", "");
}

#[tokio::test]
async fn a_load_error_is_a_failure_only_if_stderr_is_the_source() {
    let broken = || one("throw new Error('TARGET');");
    let outcome = aim(broken(), "stderr", "TARGET").baseline().await;
    outcome.judged("fail", "");
    assert_eq!(outcome.report["candidates"][0]["trials"][0]["exitCode"], 1);
    broken().baseline().await.judged("different-error", "stderr: Error: Failed to load");
}

#[tokio::test]
async fn logging_spoils_a_trial_unless_every_line_of_it_is_ignored() {
    let chatty = || with_target("console.log('debug: ready\\n'); console.log('note');");
    let ignoring = |list| chatty().set("ignoreStderr", list).baseline();
    chatty().baseline().await.judged("stderr", "debug: ready");
    ignoring(json!(["debug:"])).await.judged("stderr", "`ignoreStderr`): note");
    ignoring(json!(["debug:", "note"])).await.judged("fail", "");
}

#[tokio::test]
async fn the_target_does_not_count_beside_other_trouble() {
    for (body, reason, told) in [
        (command("throw new Error('other');"), "different-error", "extension_error: other"),
        (command("await ctx.ui.confirm('Sure?', '');"), "dialog", "dialog: Sure?"),
        (command("fs.writeSync(1, 'raw\\n');"), "invalid-output", "\"raw\""),
        (command("ctx.ui.notify('x'.repeat(1 << 20));"), "output-limit", "1 MiB"),
        (IDLE.to_owned(), "missing-command", "command: /go"),
    ] {
        go(with_target(&body)).baseline().await.judged(reason, told);
    }
    turn(with_target(""), json!([])).baseline().await.judged("model", "`model.replies` ran out");
}

#[tokio::test]
async fn a_clean_exit_before_the_steps_are_done_is_no_pass() {
    let outcome = go(one(&command("process.exit(0);"))).baseline().await;
    outcome.judged("abnormal-exit", "exited with code 0 before the steps were done");
}
