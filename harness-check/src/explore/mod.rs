//! `check --deep`: runs the package's tools and commands on real Pi, contained, as a property-based test would.

mod confirm;
mod follow_ups;
mod frontier;
mod opening;
mod options;
mod plan;
mod reach;
mod shrink;
mod starts;
mod stock;
mod surroundings;
mod variations;
mod words;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use harness_core::prelude::*;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;

use self::confirm::{Confirmer, Suggested};
pub use self::options::Deep;
use self::plan::Plan;
use self::reach::Reach;
use crate::evidence::Evidence;
use crate::layout::Layout;
use crate::observation::Observation;
use crate::observe::{Host, Stage, attempt};
use crate::report::{Exploration, Report};
use crate::rules::{self, Rule};
use crate::subject::Subject;
use crate::trial::{Action, Setup, Trial};
use crate::vocabulary::{Documents, Vocabulary};

const USUAL_TIME: Duration = Duration::from_secs(60);
/// The share of the time that the check without `--deep` can take from the exploration.
const MOST_FOR_THE_PLAIN_CHECK: f64 = 0.25;
/// The rest of the time is for the trials under way, and for what they find.
const SHARE_FOR_TRIALS: f64 = 0.9;
/// A trial is planned from what all but this many before it showed, so a seed gives the same trials on any machine.
const LAG: usize = 6;
/// Each has a host of several hundred megabytes. A trial often waits, so there may be one more than there are cores.
const MOST_JOBS: usize = 3;

/// Does the check without `--deep`, and then runs the package's tools, commands and shortcuts.
pub async fn explore(
    layout: &Layout,
    package: &Subject,
    deep: &Deep,
    allow: &[Rule],
) -> Result<Exploration, Error> {
    let started = Instant::now();
    let time = deep.time.or(deep.trials.is_none().then_some(USUAL_TIME));
    let plain = crate::plain::exercise(layout, package, allow).await?;
    // A large package on a slow machine may have used all the time by now.
    let most_used = time.map_or(Duration::ZERO, |time| time.mul_f64(MOST_FOR_THE_PLAIN_CHECK));
    let counted_from = Instant::now() - started.elapsed().min(most_used);
    let after = |share| counted_from.checked_add(time?.mul_f64(share));
    let stage = Stage {
        layout: layout.clone(),
        allows_addons: deep.allows_addons,
        known_sources: Vec::new(),
    };
    let known = rules::apply(&Evidence { package, runs: &plain }, allow);
    let mut explorer = Explorer {
        confirmer: Confirmer::new(&stage, package, allow, known, after(1.0)),
        result: Exploration { seed: deep.seed, ..Exploration::default() },
        reach: Reach::default(),
        last_start: after(SHARE_FOR_TRIALS),
        stage: &stage,
        started,
        deep,
    };
    plain.iter().for_each(|run| explorer.reach.add(run));
    drop(plain);
    let survey = Trial::new(Mode::Rpc, [Action::Turn]);
    let surveyed = attempt(&stage, &survey, Host::Warm, None, None).await?.run;
    let obstacle = if surveyed.inventory.is_some() {
        explorer.run(package, allow, survey, surveyed).await?;
        explorer.reach.obstacle()
    } else {
        explorer.reach.add(&surveyed);
        let reason = surveyed.failures.first().and_then(|stop| stop.failure.message.lines().next());
        let evidence = Evidence { package, runs: std::slice::from_ref(&surveyed) };
        Some(format!("Pi does not start with it: {}", evidence.shorten(reason.unwrap_or_default())))
    };

    let Explorer { confirmer, reach, result, .. } = explorer;
    let hint = if reach.addon.is_some() {
        "; --allow-addons loads addons, though they cannot be contained"
    } else {
        ""
    };
    let Report { findings, doubts } = Report::new(&package.pi, confirmer.into_suspects());
    let (unreached, obstacle) = (reach.unreached(), obstacle.map(|obstacle| obstacle + hint));
    Ok(Exploration { findings, doubts, unreached, obstacle, refused_addon: reach.addon, ..result })
}

struct Explorer<'a> {
    stage: &'a Stage,
    deep: &'a Deep,
    confirmer: Confirmer<'a>,
    reach: Reach,
    result: Exploration,
    started: Instant,
    last_start: Option<Instant>,
}

/// Each trial has a set of its own, so that they are taken in order and end when they are dropped.
type Task = JoinSet<Result<Option<(Trial, Observation)>, Error>>;

impl Explorer<'_> {
    async fn run(
        &mut self,
        package: &Subject,
        allow: &[Rule],
        survey: Trial,
        surveyed: Observation,
    ) -> Result<(), Error> {
        let Self { stage, deep, confirmer, reach, result, started, last_start } = self;
        let mut plan =
            Plan::new(deep, Vocabulary::new(Documents::read(package.documents().iter())));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = Arc::new(Semaphore::new(MOST_JOBS.min(cores + 1)));
        let ((suggest, mut suggested), found) = (unbounded_channel(), AtomicUsize::new(0));
        let trying = async {
            let (suggest, mut running, mut next) =
                (suggest, VecDeque::new(), Some((survey, surveyed)));
            while let Some((trial, run)) = next.take() {
                result.trials += 1;
                result.steps += run.steps.len();
                reach.add(&run);
                plan.learn(&trial, &run, &package.folder);
                while running.len() < LAG
                    && deep.trials.is_none_or(|most| result.trials + running.len() < most)
                    && last_start.is_none_or(|last| Instant::now() < last)
                    && let Some(trial) = plan.next()
                {
                    running.push_back(start(stage, *last_start, trial, &plan, jobs.clone()));
                }
                let _ = suggest.send(Suggested::by(&run, package, allow));
                let (seconds, found) = (started.elapsed().as_secs(), found.load(Ordering::Relaxed));
                (deep.progress)(&format!(
                    "exploring: {seconds} s, {} steps, {found} found",
                    result.steps
                ));
                if let Some(mut task) = running.pop_front() {
                    let joined = task.join_next().await.transpose();
                    next = joined
                        .map_err(|error| FailureKind::Panic.because(error.to_string()))?
                        .transpose()?
                        .flatten();
                }
            }
            Ok::<_, Error>(())
        };
        // What it finds changes no plan, so the trials need not wait for it.
        let confirming = async {
            while let Some(suspects) = suggested.recv().await {
                confirmer.consider(suspects, &jobs).await?;
                found.store(confirmer.found(), Ordering::Relaxed);
            }
            Ok(())
        };
        tokio::try_join!(trying, confirming)?;
        result.trials_left = plan.left();
        result.coverage = plan.frontier.coverage(&package.folder);
        Ok(())
    }
}

fn start(
    stage: &Stage,
    last_start: Option<Instant>,
    trial: Trial,
    plan: &Plan,
    jobs: Arc<Semaphore>,
) -> Task {
    let stage = Stage {
        known_sources: plan.frontier.files().map(str::to_owned).collect(),
        ..stage.clone()
    };
    let mut task = JoinSet::new();
    task.spawn(async move {
        let _job = jobs.acquire().await;
        if last_start.is_some_and(|last| Instant::now() > last) {
            return Ok(None);
        }
        let plainer = trial.with(Setup::remove_files);
        let (trial, tried) = match attempt(&stage, &trial, Host::Warm, last_start, None).await {
            // The package may have looked for a path that no file can have.
            Err(error) if error.kind() == FailureKind::Setup && plainer != trial => {
                let tried = attempt(&stage, &plainer, Host::Warm, last_start, None).await?;
                (plainer, tried)
            }
            tried => (trial, tried?),
        };
        Ok(Some((trial, tried.run)))
    });
    task
}
