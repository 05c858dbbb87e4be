//! `pi-harness test`.

mod list;
mod progress;
mod watch;

use std::io::{BufWriter, IsTerminal, Write, stderr, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use harness_process::internal::RealPath;
use harness_scenario::report::{
    CoverageReporter, HtmlReporter, JsonReporter, JunitReporter, TextReporter,
};
use harness_scenario::{
    Exclusion, Filter, Mode, Reporter, RunOptions, Schedule, SetupError, Shard, Snapshots, Suite,
    Summary, Verdict, Watch,
};

use crate::exit::{Exit, Fatal};
use progress::Progress;

const DEFAULT_LCOV: &str = "coverage/lcov.info";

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
    /// Run one scenario at a time, each waiting for a debugger, with no time limit
    #[arg(long, conflicts_with = "jobs")]
    inspect: bool,
    /// Accept new and changed snapshots
    #[arg(long)]
    update: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a page with a timeline for each scenario
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Measure which lines of the extensions run, and write them as lcov [default: coverage/lcov.info]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = DEFAULT_LCOV, value_parser = lcov_path)]
    coverage: Option<PathBuf>,
    /// Measure coverage, and fail under N percent
    #[arg(long, value_name = "N", value_parser = super::percentage)]
    coverage_min: Option<f64>,
    /// Measure coverage, and leave out these files or folders; repeat it for several
    #[arg(long, value_name = "GLOB")]
    coverage_exclude: Vec<Exclusion>,
    /// Show what would run, without running or installing anything
    #[arg(long, conflicts_with_all = ["watch", "junit", "html", "coverage", "coverage_min", "coverage_exclude"])]
    list: bool,
    /// Print one JSON document, and nothing else, on stdout
    #[arg(long)]
    json: bool,
}

/// In `test --coverage tests`, the folder of scenarios is taken for the flag's value.
fn lcov_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.is_dir() || harness_scenario::is_scenario_file(&path) {
        return Err(
            "this names the lcov file to write: put the scenarios' paths before --coverage",
        );
    }
    Ok(path)
}

impl Arguments {
    fn lcov(&self) -> Option<PathBuf> {
        let is_implied = self.coverage_min.is_some() || !self.coverage_exclude.is_empty();
        self.coverage.clone().or(is_implied.then(|| DEFAULT_LCOV.into()))
    }

    fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        (filter.modes, filter.pis) = (self.modes.clone(), self.pis.clone());
        (filter.name, filter.shard) = (self.filter.clone(), self.shard);
        filter
    }

    fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::default();
        schedule.jobs =
            if self.inspect { NonZeroUsize::MIN } else { self.jobs.unwrap_or(schedule.jobs) };
        (schedule.repeat, schedule.fail_fast) = (self.repeat, self.fail_fast);
        schedule.least_coverage = self.coverage_min;
        schedule.coverage_exclusions.clone_from(&self.coverage_exclude);
        schedule.options = RunOptions::new()
            .coverage(self.lcov().is_some())
            .inspect(self.inspect)
            .snapshots(if self.update { Snapshots::Update } else { Snapshots::Propose });
        schedule
    }

    fn on_stdout(&self) -> Box<dyn Reporter> {
        let text = TextReporter::new(stdout(), super::colour());
        if self.json {
            Box::new(JsonReporter::new(BufWriter::new(stdout())))
        } else if stdout().is_terminal() && !self.inspect {
            Box::new(Progress::new(text))
        } else {
            Box::new(text)
        }
    }

    fn add_reports(&self, reporters: &mut Vec<Box<dyn Reporter>>) -> Result<(), SetupError> {
        if let Some(path) = self.lcov() {
            let table: Box<dyn Write> =
                if self.json { Box::new(stderr()) } else { Box::new(stdout()) };
            reporters.push(Box::new(CoverageReporter::create(&path, table)?));
        }
        if let Some(path) = &self.junit {
            reporters.push(Box::new(JunitReporter::create(path)?));
        }
        if let Some(path) = &self.html {
            let html = HtmlReporter::create(path)?;
            let real = |path: &PathBuf| path.real().ok().filter(|path| path.is_file());
            if real(path).is_some() && real(path) == self.junit.as_ref().and_then(real) {
                let path = path.display();
                return Err(SetupError::new(format!("--junit and --html both name {path}")));
            }
            reporters.push(Box::new(html));
        }
        Ok(())
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let Arguments { paths, json, .. } = &arguments;
    let (filter, schedule) = (arguments.filter(), arguments.schedule());
    if arguments.list {
        return list::run(&Suite::find(paths, &filter), *json);
    }
    let interrupt = harness_process::internal::interrupt()?;
    let mut reporters = vec![arguments.on_stdout()];
    let suite = match arguments.add_reports(&mut reporters) {
        Err(error) => Suite::refused(error),
        Ok(()) if !arguments.watch => Suite::find(paths, &filter),
        Ok(()) => {
            let reports: Vec<_> = arguments
                .junit
                .iter()
                .chain(&arguments.html)
                .cloned()
                .chain(arguments.lcov())
                .collect();
            match Watch::new(paths, &filter, &reports) {
                Ok(watch) => {
                    return watch::run(watch, &schedule, &mut reporters, *json, interrupt).await;
                }
                Err(error) => Suite::refused(error),
            }
        }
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
