//! `check --deep`: runs the package's tools and commands on real Pi, contained, as a property-based test would.

mod plan;
mod reloads;
mod shrink;
mod suspects;
mod trial;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness_core::prelude::*;
use harness_core::record::Coverage;
use tokio::task::JoinSet;

use self::plan::Plan;
use self::suspects::{Judge, Suspect, is_same};
use self::trial::Trial;
use crate::evidence::Evidence;
use crate::layout::Layout;
use crate::observe::Step;
use crate::progress::Reporter;
use crate::rules::{Finding, Rule};

const USUAL_TIME: Duration = Duration::from_secs(60);
const USUAL_MIXTURES: usize = 4;
/// The rest of the time is for the trials under way, and for shrinking.
const SHARE_FOR_TRIALS: f64 = 0.75;
/// A suspect that does not come again is given up after this many trials have suggested it.
const MOST_DOUBTS: usize = 2;

/// How a package is [explored](crate::Installed::explore).
#[derive(Clone)]
#[must_use]
pub struct Deep {
    seed: u64,
    time: Option<Duration>,
    mixtures: Option<usize>,
    progress: Reporter,
}

impl Default for Deep {
    fn default() -> Self {
        Self {
            seed: fastrand::u32(..).into(),
            time: None,
            mixtures: None,
            progress: Arc::new(|_: &str| {}),
        }
    }
}

impl Deep {
    /// A random seed, and a minute at most.
    pub fn new() -> Self {
        Self::default()
    }

    /// Repeats the exploration that had this seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Goes on for this long, with new mixtures of steps once all else has been tried.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Ends after this many random mixtures of steps, or when the time is up.
    pub fn mixtures(self, mixtures: usize) -> Self {
        Self { mixtures: Some(mixtures), ..self }
    }

    /// Calls `report` with a line of text after each trial.
    pub fn on_progress(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(report), ..self }
    }
}

/// What an exploration found, and how far it got.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exploration {
    /// Those of [`check`](crate::Installed::check) too. Errors come before warnings.
    pub findings: Vec<Finding>,
    /// Its seed.
    pub seed: u64,
    /// How many steps were taken, without those of shrinking.
    pub steps: usize,
    /// How many of the planned trials there was no time for.
    pub trials_left: usize,
    /// The lines of the package that ran.
    pub coverage: Coverage,
    /// Why the package could not be explored, if it could not.
    pub obstacle: Option<String>,
}

/// `known` are the faults of the check without `--deep`, which began at `started`.
pub(crate) async fn explore(
    layout: &Layout,
    (package, mut known): (Evidence, Vec<Suspect>),
    deep: &Deep,
    allow: &[Rule],
    started: Instant,
) -> Result<Exploration, Error> {
    let time = deep.time.unwrap_or(USUAL_TIME);
    let after = |time| started.checked_add(time).unwrap_or(started);
    let (last_start, mut exploration) = (
        after(time.mul_f64(SHARE_FOR_TRIALS)),
        Exploration { seed: deep.seed, ..Exploration::default() },
    );
    let of_package = Evidence { runs: Vec::new(), gaps: Vec::new(), ..package.clone() };
    let judge = Judge { layout, package: of_package, allow, deadline: after(time) };
    let survey = Trial::new(Mode::Rpc, [Step::Turn]);
    let surveyed = survey.run(layout, None, None).await?;
    if surveyed.run.inventory.is_none() {
        let reason =
            surveyed.run.failures.first().and_then(|(_, failure)| failure.message.lines().next());
        exploration.obstacle = Some(format!(
            "Pi does not start with it: {}",
            package.shorten(reason.unwrap_or_default())
        ));
    } else {
        let mut plan = Plan::new(
            &surveyed,
            deep.seed,
            deep.mixtures.unwrap_or(if deep.time.is_some() { usize::MAX } else { USUAL_MIXTURES }),
        );
        let (mut running, mut doubted, mut next) =
            (VecDeque::new(), Vec::new(), Some((survey, surveyed)));
        while let Some((trial, tried)) = next.take() {
            plan.follow_up(&trial, &tried);
            let jobs = std::thread::available_parallelism().map_or(2, usize::from).min(8);
            while let Some(trial) =
                (running.len() < jobs && Instant::now() < last_start).then(|| plan.next()).flatten()
            {
                // Each has a set of its own, so that they are taken in order and end when they are dropped.
                let (mut task, layout) = (JoinSet::new(), layout.clone());
                task.spawn(async move {
                    trial.run(&layout, Some(last_start), None).await.map(|tried| (trial, tried))
                });
                running.push_back(task);
            }
            exploration.steps += tried.extents.len() - 1;
            exploration.coverage.merge(&tried.run.record.coverage);
            for suspect in judge.suspects(&trial, &tried.run) {
                let doubts = doubted.iter().filter(|other| is_same(&suspect, other)).count();
                if doubts < MOST_DOUBTS && !known.iter().any(|other| is_same(&suspect, other)) {
                    match judge.confirm(&suspect, &trial, &tried).await? {
                        Some(fault) => known.push((suspect.0, fault)),
                        None => doubted.push(suspect),
                    }
                }
            }
            (deep.progress)(&format!(
                "exploring: {} s, {} steps, {} found",
                started.elapsed().as_secs(),
                exploration.steps,
                known.len()
            ));
            if let Some(mut task) = running.pop_front() {
                let joined = task
                    .join_next()
                    .await
                    .transpose()
                    .map_err(|error| FailureKind::Panic.because(error.to_string()))?;
                next = joined.transpose()?;
            }
        }
        exploration.trials_left = plan.left();
    }
    known.sort_by_key(|(rule, _)| Rule::ALL.iter().position(|one| one == rule));
    exploration.findings =
        known.into_iter().map(|(rule, fault)| Finding::new(&package, rule, fault)).collect();
    Ok(exploration)
}
