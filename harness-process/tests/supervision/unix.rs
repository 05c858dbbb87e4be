//! With the shell as the program.

use harness_process::{Exit, Launch, Output, Process, Signal};

use crate::first_line;

fn shell(script: &str) -> Launch {
    Launch::new("/bin/sh").args(["-c", script]).env("PATH", "/usr/bin:/bin")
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

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has a subreaper")]
async fn on_linux_dropping_a_process_kills_a_detached_orphan() {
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

fn column_of(pid: u32, column: &str) -> String {
    let ps =
        std::process::Command::new("/bin/ps").args(["-o", column, "-p", &pid.to_string()]).output();
    String::from_utf8(ps.unwrap().stdout).unwrap().trim().to_owned()
}

fn is_alive(pid: u32) -> bool {
    !matches!(column_of(pid, "stat=").chars().next(), None | Some('Z'))
}

/// A program whose child has a session of its own, as a command of Pi's `bash` tool has.
/// It does not end by itself, since without a subreaper that would cut the child loose.
async fn with_detached_child() -> (Process, u32) {
    let detach = r#"perl -MPOSIX -e 'setsid; $| = 1; print "$$\n"; sleep 600' & wait"#;
    let process = shell(detach).spawn().unwrap();
    let child = first_line(&process).await.parse().unwrap();
    (process, child)
}

#[tokio::test]
async fn a_detached_child_never_survives_a_kill() {
    for _ in 0..40 {
        let (process, child) = with_detached_child().await;
        assert_eq!(Vec::from_iter(process.descendants().iter().map(|one| one.pid)), [child]);
        process.kill();
        assert!(!is_alive(child) && !is_alive(process.pid()));
    }
}

#[tokio::test]
async fn nothing_survives_when_either_half_of_the_supervisor_is_killed() {
    for levels in [1, 2] {
        let (process, child) = with_detached_child().await;
        let half =
            (0..levels).fold(process.pid(), |pid, _| column_of(pid, "ppid=").parse().unwrap());
        assert!(column_of(half, "command=").contains("supervisor"));
        assert!(shell(&format!("kill -9 {half}")).finish().await.unwrap().exit.success());
        while let Some(output) = process.next().await {
            assert!(!matches!(output, Output::Exited(_)), "{output:?}");
        }
        // Nothing announces the end of a process that is no child of ours.
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
        while is_alive(child) || is_alive(process.pid()) {
            assert!(std::time::Instant::now() < deadline, "{child} survived");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn programs_that_start_at_once_do_not_hold_each_others_pipes() {
    let runs = (0..24)
        .map(|_| tokio::spawn(async { shell("cat; ls /dev/fd/").finish().await.unwrap().stdout }));
    for run in runs.collect::<Vec<_>>() {
        let listed = run.await.unwrap();
        // Five are the program's own, and the last is the listing's.
        assert_eq!(listed.lines().count(), 6, "{listed}");
    }
}
