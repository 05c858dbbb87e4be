//! `pi-harness test`.

mod watch;

use std::io::{BufWriter, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use harness_scenario::report::{JsonReporter, TextReporter};
use harness_scenario::{
    Filter, Mode, Reporter, RunOptions, Schedule, Shard, Snapshots, Suite, Summary, Verdict, Watch,
};

use crate::exit::{Exit, Fatal};
use crate::signals;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Scenario files, or folders to search for them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Modes that replace the default and narrow a scenario's own list: session, rpc, print, json, tui
    #[arg(long = "mode", value_delimiter = ',', value_name = "MODE,…")]
    modes: Vec<Mode>,
    /// The Pi to run on: versions, `latest` or paths
    #[arg(long = "pi", value_delimiter = ',', value_name = "PI,…")]
    pis: Vec<String>,
    /// Run only the scenarios whose name contains this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How many scenarios run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run one of N stable parts of the suite
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run each scenario N times, and report those that are flaky
    #[arg(long, default_value = "1", value_name = "N")]
    repeat: NonZeroUsize,
    /// Start nothing more after a failure
    #[arg(long)]
    fail_fast: bool,
    /// Stay, and rerun what a changed file affects
    #[arg(short, long)]
    watch: bool,
    /// Accept new and changed snapshots
    #[arg(long)]
    update: bool,
    /// Print one JSON document, and nothing else, on stdout
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        (filter.modes, filter.pis) = (self.modes.clone(), self.pis.clone());
        (filter.name, filter.shard) = (self.filter.clone(), self.shard);
        filter
    }

    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::default();
        schedule.jobs = self.jobs.unwrap_or(schedule.jobs);
        (schedule.repeat, schedule.fail_fast) = (self.repeat, self.fail_fast);
        schedule.options = RunOptions::new().snapshots(if self.update {
            Snapshots::Update
        } else {
            Snapshots::Propose
        });
        schedule
    }

    fn reporters(&self) -> Vec<Box<dyn Reporter>> {
        if self.json {
            vec![Box::new(JsonReporter::new(BufWriter::new(stdout())))]
        } else {
            vec![Box::new(TextReporter::new(stdout(), super::colour()))]
        }
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let interrupt = signals::interrupt()?;
    let (filter, schedule) = (arguments.filter(), arguments.schedule());
    let mut reporters = arguments.reporters();
    let suite = if arguments.watch {
        match Watch::new(&arguments.paths, &filter, &[]) {
            Ok(watch) => {
                return watch::run(watch, &schedule, &mut reporters, arguments.json, interrupt)
                    .await;
            }
            Err(error) => Suite::refused(error),
        }
    } else {
        Suite::find(&arguments.paths, &filter)
    };
    Ok(conclude(&suite.run(&schedule, &mut reporters, interrupt).await))
}

/// Prints a run's errors, and gives its exit code.
fn conclude(summary: &Summary) -> Exit {
    for error in &summary.errors {
        Fatal::from(error).print();
    }
    match summary.verdict() {
        Verdict::Passed => Exit::Success,
        Verdict::Failed => Exit::Failure,
        Verdict::Interrupted => Exit::Interrupted,
        _ => Exit::CouldNotRun,
    }
}
