//! The unit and acceptance suites.
//!
//! No limit is set around a test: each wait on Pi has the harness's own, which says what went wrong.

use std::process::Command;

use anyhow::{Result, ensure};
use harness_process::{DEFAULT_PI, OLDEST_PI, Scratch};

use crate::lanes::{self, Suite};
use crate::partition::{Target, targets};
use crate::shell::{cargo, cargo_test, run};

/// The oldest Node that Pi supports, on which the examples run too.
const OLDEST_NODE: &str = "22";

#[derive(Default, clap::Args)]
pub(crate) struct Versions {
    /// Run on these only: versions, `latest` or paths
    #[arg(long, value_delimiter = ',')]
    pi: Vec<String>,
}

impl Versions {
    pub(crate) fn chosen(&self) -> Vec<String> {
        if self.pi.is_empty() {
            [DEFAULT_PI, OLDEST_PI].map(str::to_owned).into()
        } else {
            self.pi.clone()
        }
    }
}

#[derive(Default, clap::Args)]
pub(crate) struct Acceptance {
    #[command(flatten)]
    versions: Versions,
    /// Instead, send one prompt to a real provider. This costs money, and never runs in CI
    #[arg(long, requires_all = ["model", "credential"])]
    live: bool,
    /// For --live: the model, as provider/id
    #[arg(long, env = "PI_HARNESS_LIVE_MODEL")]
    model: Option<String>,
    /// For --live: the name of the one variable that is passed on to Pi
    #[arg(long, env = "PI_HARNESS_LIVE_CREDENTIAL", value_name = "VARIABLE")]
    credential: Option<String>,
    /// For --live: the address of an OpenAI-compatible provider that Pi does not know
    #[arg(long, requires = "live")]
    base_url: Option<String>,
}

fn select(command: &mut Command, wanted: impl Fn(&Target) -> bool) -> Result<&mut Command> {
    let names: std::collections::BTreeSet<_> =
        targets()?.into_iter().filter(wanted).map(|target| target.name).collect();
    Ok(command.args(names.iter().flat_map(|name| ["--test", name])))
}

pub(crate) fn unit() -> Result<()> {
    let mut command = cargo_test(&["--lib", "--bins"]);
    command.env("PI_HARNESS_NODE", "/the unit suite has no Node");
    run(select(&mut command, |target| !target.is_acceptance())?)?;
    if cfg!(windows) {
        return Ok(());
    }
    eprintln!("# Supervision, on the code paths of macOS");
    run(cargo_test(&["--test", "supervision", "--", "--skip", "on_linux_"])
        .env("PI_HARNESS_PORTABLE", "1"))
}

pub(crate) fn acceptance(options: &Acceptance) -> Result<()> {
    if options.live {
        return live(options);
    }
    // Most tests keep a Node busy, so more of them at once would only stretch them all.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8).to_string();
    let versions = options.versions.chosen();
    let on = |pi: &str, what: &str, args: &[&str]| {
        let mut command = cargo_test(args);
        command.env("PI_HARNESS_PI", pi).env("RUST_TEST_THREADS", &threads);
        Suite { title: format!("{what} on Pi {pi}"), command }
    };
    let mut suites = Vec::new();
    for (index, pi) in versions.iter().enumerate() {
        let mut suite = on(pi, "the crates", &[]);
        let done = if index > 0 { crate::second_pi::skips()? } else { Vec::new() };
        select(&mut suite.command, Target::is_acceptance)?.arg("--").args(done);
        suites.push(suite);
    }
    let projects = Scratch::new()?;
    suites.extend(crate::client::suites(&versions, projects.path())?);
    // Most examples in the documentation start Pi.
    suites.push(on(&versions[0], "the doctests", &["--doc"]));
    let what = format!("the examples with Node {OLDEST_NODE}");
    let mut examples = on(&versions[0], &what, &["--test", "examples"]);
    examples.command.env("PI_HARNESS_NODE", OLDEST_NODE);
    suites.push(examples);
    lanes::run(suites)
}

pub(crate) fn picture() -> Result<()> {
    run(cargo_test(&["--test", "real_pi", "--", "the_picture_"]).env("UPDATE_GENERATED", "1"))
}

fn live(options: &Acceptance) -> Result<()> {
    ensure!(std::env::var_os("CI").is_none(), "--live never runs in CI");
    let mut command =
        cargo(&["run", "--locked", "--package", "harness-rpc", "--example", "live", "--"]);
    command.args([&options.model, &options.credential, &options.base_url].into_iter().flatten());
    run(command.envs(options.versions.pi.first().map(|pi| ("PI_HARNESS_PI", pi))))
}
