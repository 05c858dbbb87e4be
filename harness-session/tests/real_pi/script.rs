//! Turns, runs and what a session is given.

use harness_session::*;

use crate::{bash, play};

#[tokio::test]
async fn steps_and_counts_carry_on_across_runs() -> Result<(), Error> {
    let mut pi = TestSession::builder().start().await?;
    pi.run([when("One", [bash("echo 1"), says("First.")])]).await?;
    pi.run([when("Two", [bash("echo 2"), says("Second.")]), when("Three", [says("Third.")])])
        .await?;

    assert_eq!((pi.playbook().consumed, pi.playbook().remaining), (5, 0));
    assert_eq!(pi.events().tool_calls.iter().map(|call| call.step).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(pi.events().requests[2].text(), "One\n\n1\n\nFirst.\nTwo");
    pi.close().await.map(drop)
}

#[tokio::test]
async fn a_given_directory_is_used_and_left_in_place() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let builder = TestSession::builder()
        .cwd(folder.path())
        .env("WORD", "env")
        .file("in.txt", "file")
        .file("~/.rc", "home");
    play(
        builder,
        [when("Go", [bash("echo $WORD $(cat in.txt) $(cat ~/.rc) > out.txt"), says("Done.")])],
    )
    .await?;
    assert_eq!(std::fs::read_to_string(folder.path().join("out.txt")).unwrap(), "env file home\n");
    Ok(())
}

#[tokio::test]
async fn the_tools_query_tells_built_in_inactive_and_registered_apart() -> Result<(), Error> {
    let mut pi = TestSession::builder().example("hello.ts").start().await?;
    let tools = pi.tools().await?;
    let find = |name: &str| {
        tools
            .iter()
            .find(|tool| tool.name == name)
            .map(|tool| (tool.active, tool.extension.is_some()))
    };
    assert_eq!(
        [find("bash"), find("grep"), find("hello")],
        [Some((true, false)), Some((false, false)), Some((true, true))]
    );
    pi.close().await.map(drop)
}

#[tokio::test]
async fn a_transcript_has_no_temporary_path_or_id() -> Result<(), Error> {
    let report = r#"export default (pi) => pi.on("agent_start", (_, ctx) =>
        ctx.ui.notify(`${ctx.cwd} ${ctx.sessionManager.getSessionFile()}`))"#;
    let record =
        play(TestSession::builder().extension_source(report), [when("Go", [says("Gone.")])])
            .await?;
    let notice = r#"ui     notify "{{cwd}} {{home}}/.pi/agent/sessions/-{{cwd-dashed}}--/{{time}}_{{id}}.jsonl""#;
    assert_eq!(record.transcript(), format!("user   Go\n{notice}\nmodel  Gone."));
    Ok(())
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it uses `setsid` and `/proc`")]
fn dropping_a_session_leaves_no_process_and_no_folder_even_without_a_runtime() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let mut pi = runtime.block_on(TestSession::builder().start()).unwrap();
    let detach = bash("setsid sleep 600 >/dev/null 2>&1 & echo $! $PPID");
    runtime.block_on(pi.run([when("Go", [detach, says("Done.")])])).unwrap();
    let (home, pids) = (pi.home(), pi.events().tool_calls[0].text.clone());
    let alive = || {
        pids.split_whitespace()
            .filter(|pid| std::fs::exists(format!("/proc/{pid}")).unwrap())
            .count()
    };
    drop(runtime);
    assert_eq!(alive(), 2);

    drop(pi);
    assert_eq!((alive(), home.exists()), (0, false));
}

#[tokio::test]
async fn an_improviser_answers_only_what_the_script_does_not() -> Result<(), Error> {
    let builder = TestSession::builder().improvise(|_| says("Made up."));
    let record = play(builder, [when("One", [says("Scripted.")]), when("Two", [])]).await?;
    let texts: Vec<_> = record.messages.iter().map(|message| message.text.as_str()).collect();
    assert_eq!(texts, ["One", "Scripted.", "Two", "Made up."]);
    Ok(())
}
