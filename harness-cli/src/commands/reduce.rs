//! `pi-harness reduce` and `pi-harness replay`.

use std::io::{Write, stderr, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use harness_repro::{Options, Progress, Summary};

use crate::exit::{Exit, Fatal};

const EXIT_CODES: &str = "Exit codes: 0 the failure was reproduced, 1 it was absent, 2 unresolved, interrupted, out of trials, changed inputs or invalid input.";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub(crate) struct Reduce {
    /// A repro.json, or a failing scenario file
    file: PathBuf,
    /// The Pi to run on: a path, a version or `latest`
    #[arg(long)]
    pi: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub(crate) struct Replay {
    /// The report.json of a reduction
    report: PathBuf,
    /// Taken only to say why it is refused.
    #[arg(long, hide = true)]
    pi: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
struct Shared {
    /// A new folder for the results [default: one in .pi-repro]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// How many trials run at once
    #[arg(short, long, default_value = "1", value_name = "N")]
    jobs: NonZeroUsize,
}

impl Shared {
    fn options(self, pi: Option<String>) -> Options {
        let options = pi.into_iter().fold(Options::new().jobs(self.jobs.get()), Options::pi);
        self.out.into_iter().fold(options, Options::out)
    }
}

pub(crate) async fn reduce(Reduce { file, pi, shared }: Reduce) -> Result<Exit, Fatal> {
    print(
        &harness_repro::reduce(
            file,
            &shared.options(pi),
            show,
            harness_process::internal::interrupt()?,
        )
        .await?,
    )
}

pub(crate) async fn replay(Replay { report, pi, shared }: Replay) -> Result<Exit, Fatal> {
    print(
        &harness_repro::replay(
            report,
            &shared.options(pi),
            show,
            harness_process::internal::interrupt()?,
        )
        .await?,
    )
}

fn show(progress: Progress) {
    let _ = writeln!(stderr(), "{progress}");
}

fn print(summary: &Summary) -> Result<Exit, Fatal> {
    writeln!(stdout(), "{}", serde_json::to_string_pretty(summary)?)?;
    Ok(match summary.exit_code() {
        0 => Exit::Success,
        1 => Exit::Failure,
        _ => Exit::CouldNotRun,
    })
}
