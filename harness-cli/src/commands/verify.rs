//! `pi-harness verify`.

use std::io::{self, Write};
use std::path::PathBuf;

use harness_core::internal::printable;
use harness_process::internal::is_standalone;
use harness_sandbox::{Expect, Failure, FailureKind, Installed, Loaded};
use harness_scenario::report::explain;
use harness_scenario::{CaseResult, Filter, RunOptions, Status, Suite, discover};
use serde_json::{Value, json};

use super::package::{self, BAD, GOOD, Stop, print_labelled};
use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    package: package::Source,
    /// The Pi to run on: a version, `latest`, `standalone:VERSION` or a path
    #[arg(long, value_name = "PI")]
    pi: Option<String>,
    /// Expect exactly this many extensions
    #[arg(long, value_name = "N")]
    extensions: Option<usize>,
    /// Expect this tool; may be repeated
    #[arg(long = "tool", value_delimiter = ',', value_name = "NAME")]
    tools: Vec<String>,
    /// Expect exactly this many skills
    #[arg(long, value_name = "N")]
    skills: Option<usize>,
    /// Run a scenario file, or a folder of them, against the installed copy; may be repeated
    #[arg(long, value_name = "FILE")]
    smoke: Vec<PathBuf>,
}

impl Arguments {
    fn expect(&self) -> Expect {
        let expect = self.extensions.into_iter().fold(Expect::new(), Expect::extensions);
        self.tools.iter().fold(self.skills.into_iter().fold(expect, Expect::skills), Expect::tool)
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    arguments.package.guard(document(&Loaded::default(), &[], &[]), verify(&arguments)).await
}

async fn verify(arguments: &Arguments) -> Result<Exit, Stop> {
    // Before the install, which is slow.
    let suite = suite_of(&arguments.smoke, "--smoke")?;
    if !suite.cases.is_empty() && arguments.pi.as_deref().is_some_and(is_standalone) {
        return Err(Stop("--smoke cannot run on the standalone Pi, as no test can".to_owned()));
    }
    let standalone = package::standalone(arguments.pi.as_ref()).await?;
    let pi = standalone.as_ref().map(|found| &found.version).or(arguments.pi.as_ref());
    let installed = arguments.package.install(pi).await?.on_standalone(standalone);
    let verification = installed.verify(&arguments.expect()).await?;
    let (loaded, failures) = (&verification.loaded, &verification.failures);
    let mut smoke = Vec::new();
    // With a load error Pi does not start, and every scenario would only repeat that.
    let starts = loaded.extension_errors.is_empty();
    if !starts && !suite.cases.is_empty() {
        writeln!(io::stderr(), "pi-harness: no smoke scenario is run, since Pi does not start")?;
    }
    for case in suite.cases.iter().filter(|_| starts) {
        let home = installed.home()?;
        let options = RunOptions::new().installed(home.clone(), installed.name());
        let mut result = case.scenario.run(case.mode, home.toolchain(), &options).await;
        result.rerun = Some(rerun());
        smoke.push(result);
    }

    let mut smoke_failures = smoke.iter().flat_map(|result| &result.failures);
    let exit = if smoke_failures
        .any(|failure| matches!(failure.kind, FailureKind::Invalid | FailureKind::Setup))
    {
        Exit::CouldNotRun
    } else if failures.is_empty() && smoke.iter().all(|result| result.status == Status::Passed) {
        Exit::Success
    } else {
        Exit::Failure
    };
    if arguments.package.json {
        writeln!(io::stdout(), "{}", document(loaded, &smoke, failures))?;
    } else {
        print(&installed, loaded, &smoke, failures, exit)?;
    }
    Ok(exit)
}

/// The scenarios that `flag` names.
pub(super) fn suite_of(paths: &[PathBuf], flag: &str) -> Result<Suite, Stop> {
    let files = discover(paths).map_err(|error| Stop(error.to_string()))?;
    let suite = Suite::load(&files, &Filter::default());
    let invalid: Vec<_> =
        suite.invalid.iter().map(|invalid| explain(&invalid.clone().into(), false)).collect();
    if !invalid.is_empty() {
        return Err(Stop(invalid.join("\n")));
    }
    if !paths.is_empty() && suite.cases.is_empty() {
        return Err(Stop(format!("{flag} names no scenario")));
    }
    Ok(suite)
}

/// This very command, since `pi-harness test` would run a smoke scenario without the package.
fn rerun() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

fn document(loaded: &Loaded, smoke: &[CaseResult], failures: &[Failure]) -> Value {
    let failures =
        failures.iter().map(|failure| json!({ "kind": failure.kind, "message": failure.message }));
    json!({ "version": 1, "loaded": loaded, "smoke": smoke, "failures": failures.collect::<Vec<_>>(), "errors": [] })
}

fn print(
    installed: &Installed,
    loaded: &Loaded,
    smoke: &[CaseResult],
    failures: &[Failure],
    exit: Exit,
) -> io::Result<()> {
    let mut out = anstream::stdout();
    let list = |names: &[String]| {
        if names.is_empty() { "none".to_owned() } else { printable(&names.join(", ")) }
    };
    if loaded.extension_errors.is_empty() {
        writeln!(out, "extensions  {}", loaded.extensions)?;
        writeln!(out, "tools       {}", list(&loaded.tools))?;
        writeln!(out, "commands    {}", list(&loaded.commands))?;
        writeln!(out, "skills      {}", loaded.skills)?;
        writeln!(out, "prompts     {}", loaded.prompts)?;
        writeln!(out, "themes      {}\n", loaded.themes)?;
    }
    for failure in failures {
        print_labelled(failure.kind.name(), BAD, &failure.message)?;
    }
    for result in smoke {
        writeln!(out, "{}\n", explain(result, super::colour()))?;
    }
    let (word, style) = if exit == Exit::Success { ("PASS", GOOD) } else { ("FAIL", BAD) };
    let (name, version, pi) = (installed.name(), installed.version(), installed.pi_label());
    writeln!(out, "{style}{word}{style:#}  {name}@{version}  (Pi {pi})")
}
