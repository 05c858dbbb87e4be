//! How the program is found, observed and removed.

use std::fs;
use std::sync::{Arc, Mutex};

use harness_mockpi::{Overlay, StandIn};
use harness_process::OverlayEvent;

use super::*;

#[test]
#[cfg(unix)] // Not on Windows: it has other ways to find a program, which `windows.rs` of `harness-cli` tries
fn it_is_found_by_path_by_a_relative_name_and_through_a_link() {
    use std::os::unix::process::CommandExt;
    let (pi, folder) = (fake([]), harness_process::Scratch::new().unwrap());
    harness_process::internal::link(pi.path(), folder.path().join("alias")).unwrap();
    for command in [
        command("pi", &["-p", "a"]).env_clear().env("PATH", pi.path_prefix()),
        command("/bin/sh", &["-c", "./pi -p a"]).current_dir(pi.path_prefix()),
        command(folder.path().join("alias"), &["-p", "a"]).arg0("other"),
    ] {
        assert_eq!(text(&command.output().unwrap().stdout), "a\n", "{command:?}");
    }
    assert_eq!(pi.call_count(), 3);
    assert!(!std::env::var("PATH").unwrap().contains(pi.dir().to_str().unwrap()));
}

#[test]
fn a_call_with_the_wrong_token_is_refused_and_leaves_no_trace() {
    let pi = fake([PiReply::output("secret")]);
    let endpoint = pi.dir().join("endpoint");
    let right = fs::read_to_string(&endpoint).unwrap();
    fs::write(&endpoint, format!("{}x", &right[..right.len() - 1])).unwrap();
    let output = run(&pi, &["-p", "a"]);
    assert_eq!((output.status.code(), text(&output.stdout), pi.call_count()), (Some(125), "", 0));
    assert!(text(&output.stderr).contains("no answer from the test"));
    fs::write(&endpoint, right).unwrap();
    assert_eq!(ask(&pi, "a"), "secret");
}

#[test]
fn dropping_the_last_handle_ends_calls_and_removes_the_folder() {
    let pi = fake([PiReply::silent().hang()]);
    pi.self_destruct_after(Duration::MAX);
    let (mut child, folder, other) = (start(&pi, &["-p", "a"]), pi.dir().to_owned(), pi.clone());
    drop(pi);
    other.wait_for_calls(1, PATIENCE).unwrap();
    drop(other);
    assert_eq!(child.wait().unwrap().code(), Some(125));
    assert!(!folder.exists());
}

#[test]
fn an_observer_hears_of_spawns_and_failures_before_the_caller_does() {
    let (pi, heard) = (fake([]), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&heard);
    pi.max_spawns(1).observe(Arc::new(move |event| {
        log.lock().unwrap().push(match event {
            OverlayEvent::Spawned { id, spawn } => format!("{id} {}", spawn.task.unwrap()),
            OverlayEvent::Failed(failure) => failure.kind.to_string(),
            other => panic!("{other:?}"),
        });
    }));
    assert_eq!([ask(&pi, "a"), ask(&pi, "b")], ["a", ""]);
    assert_eq!(*heard.lock().unwrap(), ["0 a", "limit"]);
}

#[test]
fn waiting_for_a_call_that_never_comes_fails() {
    let error = fake([]).wait_for_calls(1, Duration::from_millis(1)).unwrap_err();
    assert_eq!(error.to_string(), "timeout: the fake `pi` had 0 calls after 1ms, not 1");
}

#[tokio::test]
async fn a_task_can_await_a_call() {
    let pi = fake([]);
    let (spawns, mut child) = tokio::join!(pi.called(1), async { start(&pi, &["-p", "a"]) });
    assert_eq!(spawns[0].task.as_deref(), Some("a"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_stand_in_needs_a_bare_name_and_has_no_entry_script() {
    for name in ["", "..", "../git", "/bin/git"] {
        let error = StandIn::new(name).unwrap_err().to_string();
        assert_eq!(
            error,
            format!("a stand-in needs a bare command name such as `git`, not {name:?}")
        );
    }
    assert_eq!(StandIn::new("git").unwrap().entry_script(), None);
}
