//! With this test program as the program.

use std::io::{BufRead, Write};
use std::process::{Command, Stdio};

use harness_process::{Exit, Launch, Output, Scratch, Signal};

const ARGS: [&str; 4] = ["--ignored", "--exact", "--nocapture", "windows::program"];

fn playing(part: &str) -> Launch {
    Launch::new(std::env::current_exe().unwrap()).args(ARGS).env("PART", part)
}

/// The first line that the part says, after those of the test runner.
async fn said(process: &harness_process::Process) -> String {
    loop {
        if let Some((_, words)) = crate::first_line(process).await.split_once("says:") {
            return words.lines().next().unwrap().to_owned();
        }
    }
}

#[test]
#[ignore = "it is no test, but the program that the others start"]
fn program() {
    let say = |words: &dyn std::fmt::Display| {
        std::io::stdout().write_all(format!("says:{words}\n").as_bytes()).unwrap()
    };
    let again = |part| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(ARGS).env("PART", part).stdin(Stdio::null()).spawn().unwrap().id()
    };
    match &*std::env::var("PART").unwrap() {
        "exit" => {
            say(&format!("{:?} {:?}", std::env::var("USERPROFILE").ok(), std::env::var("NAME")));
            eprintln!("err");
            std::process::exit(3)
        }
        "orphan" => say(&again("wait")),
        "bridge" => {
            let open = |end| {
                std::fs::File::options()
                    .read(true)
                    .write(true)
                    .open(std::env::var("PI_HARNESS_BRIDGE").unwrap() + end)
                    .unwrap()
            };
            let mut output = open("-out");
            for line in std::io::BufReader::new(open("-in")).lines() {
                std::io::stderr().write_all(b"first").unwrap();
                output.write_all(line.unwrap().as_bytes()).unwrap();
            }
        }
        _ => loop {
            std::thread::park();
        },
    }
}

#[tokio::test]
async fn output_and_exit_are_reported_and_nothing_is_inherited() {
    let finished = playing("exit").env("name", "old").env("NAME", "new").finish().await.unwrap();
    assert!(finished.stdout.contains("says:None Ok(\"new\")\n"), "{finished:?}");
    assert_eq!((finished.exit, finished.stderr.as_str()), (Exit::Code(3), "err\n"));
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let error = Launch::new("no-such").finish().await.unwrap_err().to_string();
    assert!(error.starts_with("cannot start no-such: No such file"), "{error}");
}

#[tokio::test]
async fn a_shim_is_found_on_the_path_and_not_the_script_beside_it() {
    let folder = Scratch::new().unwrap();
    std::fs::write(folder.path().join("tool"), "#!/bin/sh").unwrap();
    std::fs::write(folder.path().join("tool.cmd"), "@echo [%~1]").unwrap();
    let finished =
        Launch::new("tool").arg("a b").env("Path", folder.path()).finish().await.unwrap();
    assert_eq!(finished.stdout.trim(), "[a b]");
}

#[tokio::test]
async fn an_orphan_hides_no_exit_and_never_survives_a_kill() {
    let process = playing("orphan").spawn().unwrap();
    let orphan: u32 = said(&process).await.parse().unwrap();
    while !matches!(process.next().await.unwrap(), Output::Exited(_)) {}
    assert_eq!(Vec::from_iter(process.descendants().iter().map(|one| one.pid)), [orphan]);
    process.kill();
    assert_eq!(process.descendants(), []);
    while process.next().await.is_some() {}
}

#[tokio::test]
async fn a_signal_ends_the_program() {
    let process = playing("wait").spawn().unwrap();
    process.signal(Signal::Terminate);
    loop {
        if let Output::Exited(exit) = process.next().await.unwrap() {
            return assert_eq!(exit, Exit::Signal(15));
        }
    }
}

#[tokio::test]
async fn output_arrives_before_the_bridge_message_that_followed_it() {
    let process = playing("bridge").with_bridge().spawn().unwrap();
    let next = async || loop {
        match process.next().await.unwrap() {
            Output::Stdout(_) => {}
            other => return other,
        }
    };
    for _ in 0..200 {
        process.bridge().unwrap().send("second\n");
        assert!(matches!(next().await, Output::Stderr(bytes) if bytes == b"first"));
        assert!(matches!(next().await, Output::Bridge(bytes) if bytes == b"second"));
    }
}
