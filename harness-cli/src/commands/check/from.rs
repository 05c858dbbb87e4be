//! `check --deep --from` and `-- COMMAND`: runs the author's tests, and gathers their sessions.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use harness_core::internal::{count, tail};
use harness_process::{Launch, Scratch};
use harness_sandbox::internal::{JOURNAL_VARIABLE, Journal};
use harness_sandbox::{Error, Installed};

use crate::commands::package::Stop;

const QUOTED_CHARACTERS: usize = 2000;

/// There are none if neither `scenarios` nor a `command` is given. A test that fails is as good a start as any.
pub(super) async fn sessions(
    scenarios: &[PathBuf],
    command: &[OsString],
    copy: &Installed,
) -> Result<Vec<Journal>, Stop> {
    let launch = match command.split_first() {
        Some((program, args)) => Launch::new(program).args(args),
        None if scenarios.is_empty() => return Ok(Vec::new()),
        None => Launch::new(std::env::current_exe()?).args(["test", "--"]).args(scenarios),
    };
    let scratch = Scratch::new().map_err(Error::from)?;
    let folder = scratch.path().join("journals");
    std::fs::create_dir(&folder)?;
    let launch = launch
        .envs(std::env::vars_os())
        .env(JOURNAL_VARIABLE, &folder)
        .env("PI_HARNESS_PI", &copy.pi().dir);
    writeln!(io::stderr(), "pi-harness: running your tests")?;
    let output = launch.cwd(std::env::current_dir()?).finish().await.map_err(Error::from)?;
    let mut texts = Vec::new();
    for entry in folder.read_dir()? {
        texts.push(std::fs::read_to_string(entry?.path())?);
    }
    // Tests end in any order, and a seed has to give the same trials.
    texts.sort();
    if texts.is_empty() {
        let printed = tail(&format!("{}{}", output.stdout, output.stderr), QUOTED_CHARACTERS);
        return Err(Stop(format!(
            "your tests opened no session of pi-harness, so there is nothing to start from\n{printed}"
        )));
    }
    let failed = if output.exit.success() { "" } else { ", though not all of them passed" };
    writeln!(
        io::stderr(),
        "pi-harness: starting from {} of your tests{failed}",
        count(texts.len(), "session", "sessions")
    )?;
    let journals = texts.iter().map(|text| serde_json::from_str(text));
    journals
        .collect::<Result<_, _>>()
        .map_err(|error| Stop(format!("cannot read what a session of your tests left: {error}")))
}
