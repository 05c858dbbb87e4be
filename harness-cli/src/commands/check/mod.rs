//! `pi-harness check`.

mod coverage;
mod from;
mod outcome;
mod text;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::mem::take;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use harness_process::internal::{Context, RealPath};
use harness_sandbox::internal::Report;
use harness_sandbox::{Deep, Error, Exploration, Finding, Installed, Rule};
use indicatif::ProgressBar;
use serde_json::json;

use self::outcome::{Outcome, Verdict};
use super::package::{self, Stop};
use super::paths::relative;
use super::typescript::Project;
use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    package: package::Source,
    /// The Pi to run on: versions, `latest` or paths
    #[arg(long = "pi", value_delimiter = ',', value_name = "PI,…")]
    pis: Vec<String>,
    /// Waive a rule; may be repeated
    #[arg(long, value_delimiter = ',', value_name = "RULE", value_parser = rule_parser())]
    allow: Vec<Rule>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Also run the package's tools, commands and shortcuts, with made-up arguments
    #[arg(long)]
    deep: bool,
    /// Repeat the deep check that had this seed
    #[arg(long, requires = "deep", value_name = "N")]
    seed: Option<u64>,
    /// Explore for this long, instead of for at most a minute
    #[arg(long, requires = "deep", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seconds: Option<u32>,
    /// End after this many trials; with --seed, it repeats a run
    #[arg(long, requires = "deep", value_name = "N")]
    trials: Option<NonZeroUsize>,
    /// Load native addons, which cannot be contained
    #[arg(long, requires = "deep")]
    allow_addons: bool,
    /// End after this many random mixtures of steps
    #[arg(long, requires = "deep", value_name = "N")]
    mixtures: Option<usize>,
    /// Show the lines that were explored, and write them as lcov [default: coverage/lcov.info]
    #[arg(long, requires = "deep", value_name = "FILE", num_args = 0..=1, default_missing_value = "coverage/lcov.info", value_parser = coverage::lcov_path)]
    coverage: Option<PathBuf>,
    /// Start from the scenarios in this file or folder; may be repeated
    #[arg(long, requires = "deep", value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Start from every session that this command's tests open, such as `npx vitest run`
    #[arg(last = true, requires = "deep", conflicts_with = "from", value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Write a failing scenario for each finding that one can show
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Save TypeScript tests, for the project's test runner, instead of scenario files
    #[arg(long, requires = "save")]
    typescript: bool,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name()))
        .try_map(|name| name.parse::<Rule>())
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let blank = json!({ "version": 1, "verdict": Verdict::Inconclusive.name(), "findings": [], "doubts": [] });
    arguments.package.guard(blank, check(&arguments)).await
}

async fn check(arguments: &Arguments) -> Result<Exit, Stop> {
    let mut copies = vec![arguments.package.install(arguments.pis.first()).await?];
    for pi in arguments.pis.iter().skip(1) {
        let copy = copies[0].on_pi(pi).await?;
        if copies.iter().all(|known| known.pi().dir != copy.pi().dir) {
            copies.push(copy);
        }
    }
    if let Some(folder) = &arguments.save {
        std::fs::create_dir_all(folder).cannot("create", folder).map_err(Error::from)?;
    }
    let sessions = from::sessions(&arguments.from, &arguments.command, &copies[0]).await?;
    let deep = arguments.deep.then(|| arguments.exploration().starting_from(sessions));
    let mut outcome =
        Outcome { copies: &copies, is_strict: arguments.strict, ..Outcome::default() };
    for copy in &copies {
        let Report { findings, doubts } = match &deep {
            Some(deep) => {
                let mut found = explore(copy, deep.clone(), &arguments.allow).await?;
                let report =
                    Report { findings: take(&mut found.findings), doubts: take(&mut found.doubts) };
                outcome.explorations.push(found);
                report
            }
            None => copy.report(&arguments.allow).await?,
        };
        outcome.findings.extend(findings);
        outcome.doubts.extend(doubts);
    }
    outcome.saved = arguments
        .save
        .as_ref()
        .map(|folder| {
            let saved = save(&outcome.findings, &copies[0], folder)?;
            match arguments.typescript {
                true => (Project::here())
                    .and_then(|project| {
                        project.replace_scenarios(saved, copies[0].source().is_some())
                    })
                    .map_err(|error| Stop(error.0)),
                false => Ok(saved),
            }
        })
        .transpose()?;
    if let Some(path) = &arguments.coverage {
        coverage::write(&outcome, path, arguments.package.json)?;
    }
    if arguments.package.json {
        writeln!(io::stdout(), "{}", outcome.document())?;
    } else {
        text::print(&outcome)?;
    }
    Ok(match outcome.verdict() {
        Verdict::Passed => Exit::Success,
        Verdict::Failed => Exit::Failure,
        Verdict::Inconclusive => Exit::CouldNotRun,
    })
}

impl Arguments {
    fn exploration(&self) -> Deep {
        let deep = self.seed.into_iter().fold(Deep::new(), Deep::seed);
        let time = self.seconds.map(|seconds| Duration::from_secs(seconds.into()));
        let deep = time.into_iter().fold(deep, Deep::time);
        let deep = self.trials.into_iter().fold(deep, |deep, trials| deep.trials(trials.get()));
        self.mixtures.into_iter().fold(deep, Deep::mixtures).allow_addons(self.allow_addons)
    }
}

async fn explore(copy: &Installed, deep: Deep, allow: &[Rule]) -> Result<Exploration, Error> {
    let bar =
        if io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    let shown = bar.clone();
    let exploration = copy
        .explore(&deep.on_progress(move |line| shown.set_message(line.to_owned())), allow)
        .await;
    bar.finish_and_clear();
    exploration
}

/// Gives the paths of the scenarios.
fn save(findings: &[Finding], copy: &Installed, folder: &Path) -> Result<Vec<String>, Error> {
    let real = folder.real().cannot("find", folder)?;
    let package = copy.source().map(|source| relative(source, &real));
    let (mut titles, mut saved) = (Vec::new(), Vec::new());
    for finding in findings {
        // Several versions of Pi may have the same finding.
        let title: Vec<_> = finding.message.lines().take(2).collect();
        if let Some(reproduction) =
            finding.reproduction.as_ref().filter(|_| !titles.contains(&title))
        {
            let name = format!("{}: {}", finding.rule, title.join(" "));
            saved.push(
                reproduction
                    .save(folder, finding.rule.name(), &name, package.as_deref())?
                    .display()
                    .to_string(),
            );
            titles.push(title);
        }
    }
    Ok(saved)
}
