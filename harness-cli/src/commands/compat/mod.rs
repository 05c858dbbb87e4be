//! `pi-harness compat`.

mod modes;
mod outcome;
mod text;
mod trial;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use harness_compat::internal::{Knowledge, is_range, next_to_try, order, supported_in};
use harness_process::internal::{Standalone, is_standalone, published_pis};
use harness_sandbox::{Error, Installed};
use harness_scenario::{Mode, Selection, Toolchain};
use serde_json::json;

use self::outcome::Outcome;
use self::trial::{Tests, Trial};
use super::package::{self, Stop};
use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    package: package::Source,
    /// The Pis to ask about: versions, `latest`, `standalone:VERSION`, paths or npm ranges [default: every supported version]
    #[arg(long = "pi", value_delimiter = ',', value_name = "LIST|RANGE")]
    pis: Vec<String>,
    /// Try each version of a range, instead of its ends and a bisection
    #[arg(long)]
    all: bool,
    /// Also play each scenario in these modes, and list where they differ
    #[arg(long = "mode", value_delimiter = ',', requires = "from", value_name = "MODE,…")]
    modes: Vec<Mode>,
    /// Run a scenario file, or a folder of them, on each Pi; may be repeated
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Waive the rule
    #[arg(long, value_parser = ["pi-api"], value_name = "RULE")]
    allow: Option<String>,
    /// Run this command on each Pi, such as `npx vitest run`
    #[arg(last = true, conflicts_with = "from", value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let blank =
        json!({ "version": 1, "versions": [], "faults": [], "differences": [], "range": null });
    arguments.package.guard(blank, compat(&arguments)).await
}

fn announce(step: &str) {
    let _ = writeln!(io::stderr(), "pi-harness: {step}");
}

async fn compat(arguments: &Arguments) -> Result<Exit, Stop> {
    // Before the installs, which are slow.
    if arguments.modes.len() == 1 {
        return Err(Stop("--mode compares modes, so it needs at least two".to_owned()));
    }
    let tests = Tests {
        suite: super::verify::suite_of(&arguments.from, "--from")?,
        command: &arguments.command,
    };
    let pis = choose(&arguments.pis).await?;
    let mut outcome = Outcome::new(pis.iter().map(|pi| pi.version.clone()).collect());
    let mut installed: Option<Installed> = None;
    while let Some(at) = next(&pis, &outcome, arguments.all) {
        announce(&format!("trying Pi {}", pis[at].name));
        let (name, standalone) = match obtain(&pis[at].name).await {
            Ok(found) => found,
            Err(error) => {
                outcome.take(at, Trial::impossible(Stop::from(error).0));
                continue;
            }
        };
        let copy = match &installed {
            Some(installed) => installed.on_pi(name).await?,
            None => arguments.package.install(Some(&name)).await?,
        };
        let copy = copy.on_standalone(standalone);
        outcome.take(at, trial::run(&copy, &tests, arguments.allow.is_none()).await?);
        outcome.note_copy(&copy);
        installed = Some(copy);
    }
    if !arguments.modes.is_empty() && outcome.best().is_none() {
        outcome.errors.push("no modes were compared, since no Pi could run the tests".to_owned());
    }
    if let Some((installed, at)) =
        installed.zip(outcome.best()).filter(|_| !arguments.modes.is_empty())
    {
        let copy = installed.on_pi(&pis[at].name).await?;
        outcome.differences = modes::compare(&copy, &tests.suite, &arguments.modes).await?;
    }
    if arguments.package.json {
        writeln!(io::stdout(), "{}", outcome.document())?;
    } else {
        text::print(&outcome)?;
    }
    Ok(outcome.exit())
}

/// Installs a Pi. It gives what selects its npm package, and the binary if the name stands for one.
async fn obtain(name: &String) -> Result<(String, Option<Standalone>), Error> {
    let standalone = package::standalone(Some(name)).await?;
    let name = standalone.as_ref().map_or(name, |found| &found.version).clone();
    Toolchain::resolve(&Selection::new().pi(&name)).await?;
    Ok((name, standalone))
}

/// A Pi that is asked about.
struct Candidate {
    /// What selects it: a version or a path.
    name: String,
    version: String,
    /// It was named by itself, and so is tried whatever its neighbours do.
    is_named: bool,
}

/// The Pis that the words stand for, oldest first.
async fn choose(words: &[String]) -> Result<Vec<Candidate>, Stop> {
    let mut pis = Vec::new();
    let every = ["*".to_owned()];
    for word in if words.is_empty() { &every } else { words } {
        if is_range(word) {
            let published = published_pis().await.map_err(Error::from)?;
            let versions = supported_in(word, &published).map_err(Error::from)?.into_iter();
            pis.extend(versions.map(|version| Candidate {
                name: version.clone(),
                version,
                is_named: false,
            }));
        } else {
            // If it cannot be had, its trial says why.
            let version = if is_standalone(word) {
                Standalone::resolve(word).await.map(|found| found.label())
            } else {
                let toolchain = Toolchain::resolve(&Selection::new().pi(word)).await;
                toolchain.map(|found| found.pi().version.clone())
            };
            let version = version.unwrap_or_else(|_| word.clone());
            pis.push(Candidate { name: word.clone(), version, is_named: true });
        }
    }
    pis.sort_by_key(|pi| (order(&pi.version), !pi.is_named));
    pis.dedup_by(|later, earlier| later.version == earlier.version);
    Ok(pis)
}

fn next(pis: &[Candidate], outcome: &Outcome, all: bool) -> Option<usize> {
    let is_due = |&at: &usize| (all || pis[at].is_named) && outcome.known[at] == Knowledge::Open;
    (0..pis.len()).rfind(is_due).or_else(|| next_to_try(&outcome.known[..outcome.on_node()]))
}
