//! Tries a package on one Pi.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use harness_core::internal::{count, tail};
use harness_process::internal::{SESSION_LOG, is_standalone};
use harness_process::{Launch, Scratch};
use harness_sandbox::{Error, FailureKind, Finding, Installed};
use harness_scenario::{CaseResult, Mode, RunOptions, Scenario, Snapshots, Suite};

use super::announce;
use crate::commands::package::Stop;

/// The author's own tests. Both parts may be empty.
pub(super) struct Tests<'a> {
    pub(super) suite: Suite,
    pub(super) command: &'a [OsString],
}

/// Something that is wrong on a Pi.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    /// What tells it from other faults, on any Pi.
    pub(super) key: String,
    /// Its first line stands alone.
    pub(super) message: String,
    pub(super) at: Option<String>,
}

/// What came of one Pi.
#[derive(Default)]
pub(super) struct Trial {
    pub(super) faults: Vec<Fault>,
    /// Why the Pi could not be tried, or not in full.
    pub(super) obstacle: Option<String>,
    /// What was left out, though the verdict stands.
    pub(super) notes: Vec<String>,
}

impl Trial {
    pub(super) fn impossible(why: String) -> Self {
        Self { obstacle: Some(why), ..Self::default() }
    }

    pub(super) fn keys(&self) -> BTreeSet<String> {
        self.faults.iter().map(|fault| fault.key.clone()).collect()
    }
}

pub(super) async fn run(
    copy: &Installed,
    tests: &Tests<'_>,
    reads_types: bool,
) -> Result<Trial, Stop> {
    let report = match copy.compatibility(reads_types).await {
        Ok(report) => report,
        Err(error) => return Ok(Trial::impossible(Stop::from(error).0)),
    };
    let mut trial = Trial::default();
    trial.faults.extend(report.findings.iter().map(of_finding));
    trial
        .notes
        .extend(report.doubts.iter().map(|doubt| format!("{}: {}", doubt.rule, doubt.message)));
    // With a load error Pi does not start, and every test would only repeat that.
    if report.findings.iter().any(|finding| finding.rule.name() == "load-error") {
        return Ok(trial);
    }
    if is_standalone(&copy.pi_label()) {
        let has_tests = !tests.suite.cases.is_empty() || !tests.command.is_empty();
        trial
            .notes
            .extend(has_tests.then(|| "your tests were not run, as none can be here".into()));
        return Ok(trial);
    }
    for case in &tests.suite.cases {
        // A screen differs between versions of Pi, whatever the package does.
        let snapshots = if case.mode == Mode::Tui { Snapshots::Ignore } else { Snapshots::Keep };
        let result = play(copy, &case.scenario, case.mode, snapshots).await?;
        let Some(failure) = result.failures.first() else { continue };
        let name = format!("the test {:?} in {} mode", result.name, case.mode);
        if matches!(failure.kind, FailureKind::Invalid | FailureKind::Setup) {
            trial.obstacle.get_or_insert(format!("{name} cannot run: {}", failure.message));
            continue;
        }
        let file = result.file().display();
        let at = failure.line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}"));
        let message = format!("{name} fails: {}", failure.message);
        trial.faults.push(Fault { key: format!("{file} {name}"), message, at: Some(at) });
    }
    if let [program, arguments @ ..] = tests.command {
        run_command(copy, program.as_ref(), arguments, &mut trial).await?;
    }
    Ok(trial)
}

/// Plays a scenario against the installed copy.
pub(super) async fn play(
    copy: &Installed,
    scenario: &Scenario,
    mode: Mode,
    snapshots: Snapshots,
) -> Result<CaseResult, Error> {
    let home = copy.home()?;
    let options = RunOptions::new().installed(home.clone(), copy.name()).snapshots(snapshots);
    Ok(scenario.run(mode, home.toolchain(), &options).await)
}

fn of_finding(Finding { rule, message, pi, .. }: &Finding) -> Fault {
    let mut lines: Vec<_> = message.lines().collect();
    let place = lines.iter().skip(1).position(|line| line.starts_with("at "));
    let at = place.map(|place| lines.remove(place + 1)["at ".len()..].to_owned());
    // What Node says of a missing module has the path of that Pi in it.
    let what = lines.first().map_or_else(String::new, |line| line.replace(pi.as_str(), ""));
    Fault {
        key: format!("{rule} {at:?} {what}"),
        message: format!("{rule}: {}", lines.join("\n")),
        at,
    }
}

/// Each session that the command opens notes its Pi in a file, since some take the project's own whatever is asked.
async fn run_command(
    copy: &Installed,
    program: &Path,
    arguments: &[OsString],
    trial: &mut Trial,
) -> Result<(), Error> {
    let (scratch, pi) = (Scratch::new()?, copy.pi());
    let log = scratch.path().join("sessions");
    let launch = Launch::new(program).args(arguments).envs(std::env::vars_os());
    let finished = launch.env("PI_HARNESS_PI", &pi.dir).env(SESSION_LOG, &log).finish().await?;
    let logged = std::fs::read_to_string(&log).unwrap_or_default();
    let (here, elsewhere): (Vec<_>, Vec<_>) =
        logged.lines().partition(|version| *version == pi.version);
    let others = Vec::from_iter(BTreeSet::from_iter(elsewhere.iter().copied())).join(" and ");
    let output = tail(format!("{}\n{}", finished.stdout, finished.stderr).trim(), 2000);
    let command = program.display();
    match (here.is_empty(), elsewhere.len()) {
        (true, 0) => {
            let how = format!("`{command}` opened no session, and {}\n{output}", finished.exit);
            trial.obstacle = Some(how.trim_end().to_owned());
        }
        (true, _) => {
            trial.obstacle = Some(format!(
                "each session of `{command}` ran on Pi {others}; `createTestSession` always takes the project's own Pi, and `startPi` the one that is asked for"
            ));
        }
        (false, left_out) => {
            let all = left_out + here.len();
            let sessions = count(here.len(), "session", "sessions");
            announce(&format!("`{command}` ran {sessions} on Pi {}", pi.version));
            let note = format!(
                "{left_out} of {all} sessions ran on Pi {others}, and so count as not tried"
            );
            trial.notes.extend((left_out > 0).then_some(note));
            let message = format!("the tests fail: `{command}` {}\n{output}", finished.exit);
            let fault = Fault { key: "the command".to_owned(), message, at: None };
            trial.faults.extend((!finished.exit.success()).then_some(fault));
        }
    }
    Ok(())
}
