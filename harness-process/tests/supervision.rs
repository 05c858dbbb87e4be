//! Supervised processes, with the shell as the program.
#![allow(clippy::unwrap_used)]

use harness_process::{Exit, Launch, Output, Process, Signal};

fn shell(script: &str) -> Launch {
    Launch::new("/bin/sh").args(["-c", script]).env("PATH", "/usr/bin:/bin")
}

async fn first_line(process: &Process) -> String {
    let mut text = String::new();
    while !text.contains('\n') {
        if let Output::Stdout(bytes) = process.next().await.unwrap() {
            text += std::str::from_utf8(&bytes).unwrap();
        }
    }
    text.trim().to_owned()
}

#[tokio::test]
async fn output_and_exit_are_reported_and_nothing_is_inherited() {
    let finished = shell("echo out ${HOME-none}; echo err >&2; exit 3").finish().await.unwrap();
    assert_eq!((finished.stdout.as_str(), finished.stderr.as_str()), ("out none\n", "err\n"));
    assert_eq!(finished.exit, Exit::Code(3));
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let error = Launch::new("/no/such/program").finish().await.unwrap_err().to_string();
    assert!(error.starts_with("cannot start /no/such/program: No such file"), "{error}");
}

#[tokio::test]
async fn a_child_that_holds_the_pipes_does_not_hide_the_exit() {
    assert_eq!(shell("sleep 600 & echo done").finish().await.unwrap().stdout, "done\n");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn dropping_a_process_kills_a_detached_orphan() {
    let process = shell("(setsid sh -c 'echo $$; while :; do sleep 600; done' &); read line")
        .spawn()
        .unwrap();
    let orphan: u32 = first_line(&process).await.parse().unwrap();
    assert!(process.descendants().iter().any(|descendant| descendant.pid == orphan));
    drop(process);
    assert!(!std::fs::exists(format!("/proc/{orphan}")).unwrap());
}

#[tokio::test]
async fn a_signal_reaches_the_program() {
    let process = shell("echo up; read line").spawn().unwrap();
    first_line(&process).await;
    process.signal(Signal::Terminate);
    assert!(matches!(process.next().await, Some(Output::Exited(Exit::Signal(15)))));
}

#[tokio::test]
async fn output_arrives_before_the_bridge_message_that_followed_it() {
    let process =
        shell("read word <&4; echo first >&2; echo $word >&3").with_bridge().spawn().unwrap();
    process.bridge().unwrap().send("second\n");
    assert!(matches!(process.next().await, Some(Output::Stderr(bytes)) if bytes == b"first\n"));
    assert!(matches!(process.next().await, Some(Output::Bridge(bytes)) if bytes == b"second\n"));
}

#[tokio::test]
async fn a_terminal_has_the_size_that_it_is_given() {
    let process =
        shell("stty -echo; stty size; read line; stty size").on_terminal(80, 24).spawn().unwrap();
    assert_eq!(first_line(&process).await, "24 80");
    process.resize(40, 10).unwrap();
    process.stdin().send("\n");
    assert_eq!(first_line(&process).await, "10 40");
}
