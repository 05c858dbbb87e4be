//! The files that a call reads and writes.

use std::fs;

use harness_mockpi::json;
use harness_process::Scratch;

use super::*;

fn run_in(folder: &Path, pi: &MockPi, args: &[&str]) -> Output {
    command(pi.path(), args).current_dir(folder).output().unwrap()
}

#[test]
fn prompt_files_are_recorded_as_they_were_at_the_call() {
    let (pi, folder) = (fake([]), Scratch::new().unwrap());
    for name in ["role.md", "task.md"] {
        fs::write(folder.path().join(name), format!("in {name}")).unwrap();
    }
    let args = ["--system-prompt", "words", "--append-system-prompt", "role.md", "@task.md", "Go"];
    run_in(folder.path(), &pi, &args);
    let cwd = folder.path().to_owned();
    drop(folder);
    let files = json!([
        { "path": "role.md", "text": "in role.md" },
        { "path": "task.md", "text": "in task.md" },
    ]);
    let expected = json!([{
        "command": "pi", "args": args, "cwd": cwd, "stdin": "", "task": "Go", "promptFiles": files,
    }]);
    assert_eq!(json!(pi.spawns()), expected);
}

#[test]
fn a_missing_attachment_fails_the_call_and_takes_no_reply() {
    let (pi, folder) = (fake(["one", "two"].map(PiReply::output)), Scratch::new().unwrap());
    let output = run_in(folder.path(), &pi, &["-p", "@gone.md"]);
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
    assert!(text(&output.stderr).starts_with("Error: File not found: "));
    assert_eq!(ask(&pi, "a"), "one");
}

#[test]
fn files_are_written_under_the_spawns_directory_or_where_they_say() {
    let (folder, other) = (Scratch::new().unwrap(), Scratch::new().unwrap());
    let absolute = other.path().join("b.md");
    let pi = fake([PiReply::echo().write_files([(Path::new("out/a.md"), "A"), (&absolute, "B")])]);
    assert!(run_in(folder.path(), &pi, &["-p", "a"]).status.success());
    let written = [folder.path().join("out/a.md"), absolute].map(|path| fs::read(path).unwrap());
    assert_eq!(written, [b"A", b"B"]);
}

#[test]
fn a_file_that_cannot_be_written_fails() {
    let folder = Scratch::new().unwrap();
    fs::create_dir(folder.path().join("taken")).unwrap();
    harness_process::internal::link("loop", folder.path().join("loop")).unwrap();
    for path in ["taken", "loop"] {
        let pi = fake([PiReply::echo().write_files([(path, "A")])]);
        let output = run_in(folder.path(), &pi, &["-p", "a"]);
        assert_failed(&output, pi.verify(), FailureKind::Setup, "cannot write");
    }
}

#[test]
fn confined_writes_stay_inside_their_roots() {
    let folder = Scratch::new().unwrap();
    let (inside, outside) = (folder.path().join("in"), folder.path().join("in-not"));
    [&inside, &outside].iter().for_each(|folder| fs::create_dir(folder).unwrap());
    harness_process::internal::link(&outside, inside.join("door")).unwrap();
    harness_process::internal::link("../in-not/x", inside.join("dangling")).unwrap();
    let write = |path: &str| {
        let pi = fake([PiReply::echo().write_files([("first", "A"), (path, "B")])]);
        (run_in(&inside, pi.confine_writes([&inside]), &["-p", "a"]), pi.verify())
    };
    let absolute = outside.join("x").display().to_string();
    for path in ["../in-not/x", "door/x", "dangling", "new/../door/x", "door/../x", &absolute] {
        let (output, verdict) = write(path);
        let message = format!("may not write outside the test's folders: {path} leads to");
        assert_failed(&output, verdict, FailureKind::Invalid, &message);
        assert!(!inside.join("first").exists() && !outside.join("x").exists());
    }
    write("door/../in/deep/x").1.unwrap();
    assert_eq!(fs::read(inside.join("deep/x")).unwrap(), b"B");
}
