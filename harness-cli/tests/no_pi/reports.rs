//! The output of a run that cannot get as far as Pi.

use harness_process::Launch;

use crate::VALID;
use crate::support::{Project, Ran};

const MISSING: &str =
    if cfg!(windows) { "cannot read missing: " } else { "cannot read missing: No such file" };

#[test]
fn every_report_says_why_nothing_ran() {
    let project = Project::without_pi();
    project.write("a.pi.yaml", VALID);
    for (args, cause) in [
        (&["missing"][..], MISSING),
        (&["missing", "--watch"], MISSING),
        (&["--pi=/no/pi"], "cannot find Pi `/no/pi`"),
        (&["--pi=1.11.0"], "PI_HARNESS_NODE: "),
    ] {
        let reports = ["test", "--json", "--junit=out/r.xml", "--html=out/r.html"];
        let document =
            project.run_offline(&[&reports, args].concat()).exits(2).prints("error: ").json();
        assert_eq!((&document["version"], &document["passed"]), (&1.into(), &0.into()));
        assert!(document["errors"][0].as_str().unwrap().contains(cause), "{document}");
        let [xml, html] = ["out/r.xml", "out/r.html"].map(|path| project.read(path));
        assert!(xml.contains(r#"errors="1""#) && xml.contains(cause), "{xml}");
        assert!(html.contains(r#"<h1 class="fail">"#) && html.contains(cause), "{html}");
    }
}

#[test]
fn a_bad_report_path_is_refused_before_anything_runs() {
    let project = Project::without_pi();
    project.write("a.pi.yaml", VALID).write("folder/file", "");
    for (args, message) in [
        (
            &["--junit=folder"][..],
            if cfg!(windows) {
                "cannot write folder: Access"
            } else {
                "cannot write folder: Is a directory"
            },
        ),
        (&["--html=folder/file/r.html"], "cannot write folder/file/r.html"),
        (&["--html", "a.pi.yaml"], "that is a scenario's name"),
        (&["--html=r", "--junit=./r"], "--junit and --html both name r"),
    ] {
        let document = project
            .run_offline(&[&["test", "--json"], args].concat())
            .exits(2)
            .prints(message)
            .json();
        assert_eq!(document["errors"].as_array().unwrap().len(), 1, "{document}");
    }
    assert_eq!(project.read("a.pi.yaml"), VALID);
    assert!(!project.path(".cache").exists());
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let project = Project::without_pi();
    project.write("bad.pi.yaml", "scrip: []");
    for args in [
        &["test", "--junit=r.xml"][..],
        &["test", "--json"],
        &["test", "--list"],
        &["test", "--watch"],
        &["schema"],
        &["doctor"],
        &["completions", "bash"],
    ] {
        // A pipe's reader could live on for a moment in a child that another test is starting.
        #[cfg(unix)]
        let (closed, cause) = {
            let (closed, _) = std::os::unix::net::UnixStream::pair().unwrap();
            closed.shutdown(std::net::Shutdown::Write).unwrap();
            (std::os::fd::OwnedFd::from(closed), "Broken pipe")
        };
        #[cfg(windows)]
        let (closed, cause) = (std::io::pipe().unwrap().1, "os error 232");
        Ran::of(project.offline(args).stdout(closed)).exits(2).prints(cause);
    }
    assert!(project.read("r.xml").contains("did you mean"));
}

#[tokio::test]
async fn only_a_terminal_gets_progress_and_colour_which_no_color_turns_off() {
    let project = Project::without_pi();
    project.write("bad.pi.yaml", "scrip: []");
    let launch = Launch::new(env!("CARGO_BIN_EXE_pi-harness")).arg("test").cwd(project.path(""));
    let launch = launch.env("TERM", "xterm").on_terminal(80, 24);
    let coloured = launch.finish().await.unwrap().stdout;
    assert!(coloured.contains("] 1/1 ") && coloured.contains("\x1b[31mINVALID"), "{coloured:?}");
    let plain = launch.env("NO_COLOR", "1").finish().await.unwrap().stdout;
    assert!(plain.contains("INVALID  bad.pi.yaml") && !plain.contains("\x1b[1m"), "{plain:?}");
    let piped = project.run_offline(&["test"]).exits(2).prints("INVALID  bad.pi.yaml").stdout;
    assert!(!piped.contains(['\x1b', '\r']), "{piped:?}");
}
