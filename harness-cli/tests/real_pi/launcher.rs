//! npm's launcher, laid out as npm would install it.
//!
//! One Pi is enough: this is about the npm launcher.

use std::fs;
use std::process::Command;

use harness_process::internal::{HAS_LINKS, link};

use crate::support::{Project, Ran, repository, toolchain};

const LAUNCHER: &str = "node_modules/pi-harness/launcher.mjs";

fn native(file: &str) -> String {
    let os = if cfg!(target_os = "macos") {
        "darwin"
    } else if cfg!(windows) {
        "win32"
    } else {
        "linux"
    };
    let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    format!("node_modules/pi-harness-{os}-{cpu}/{file}")
}

fn launcher(project: &Project) -> Command {
    let mut command = Command::new(&toolchain().node().path);
    command.arg(LAUNCHER).current_dir(project.path("")).env_remove("CLICOLOR_FORCE");
    command
}

/// The launcher, with `binary` in the platform's package.
pub(crate) fn installed(project: &Project, binary: &str) -> Command {
    project.write(LAUNCHER, fs::read(repository("npm/launcher.mjs")).unwrap());
    for manifest in ["node_modules/pi-harness/package.json", &native("package.json")] {
        project.write(manifest, r#"{ "version": "1.0.0" }"#);
    }
    let place = project.path(&native(&format!("pi-harness{}", std::env::consts::EXE_SUFFIX)));
    if HAS_LINKS { link(binary, place) } else { fs::copy(binary, place).map(drop) }.unwrap();
    launcher(project)
}

#[test]
fn arguments_exit_codes_and_deaths_by_signal_pass_through() {
    let project = Project::new();
    let print = "console.log(JSON.stringify(process.argv.slice(1))); process.exit(7)";
    let script = ["-e", print, "--", "a b", "", "$HOME", "%PATH%", "--help"];
    let ran = Ran::of(installed(&project, toolchain().node().path.to_str().unwrap()).args(script))
        .exits(7);
    assert_eq!(ran.json(), serde_json::json!(script[3..]));
    #[cfg(unix)]
    {
        let killed = launcher(&project).args(["-e", "process.kill(process.pid)"]).status().unwrap();
        assert_eq!(std::os::unix::process::ExitStatusExt::signal(&killed), Some(15));
    }
}

#[test]
fn a_binary_that_is_unfit_or_missing_gets_an_error_that_says_so() {
    let project = Project::new();
    let not_executable = repository("LICENSE");
    Ran::of(&mut installed(&project, not_executable.to_str().unwrap()))
        .exits(2)
        .prints("error: cannot run ");
    project.write(&native("package.json"), r#"{ "version": "2.0.0" }"#);
    Ran::of(&mut launcher(&project)).exits(2).prints("is 2.0.0; install the same version of both");
    fs::remove_dir_all(project.path(&native(""))).unwrap();
    Ran::of(&mut launcher(&project)).exits(2).prints("error: pi-harness has no binary for ");
}
