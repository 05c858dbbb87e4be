//! Turns what a trial suggests into a finding, confirmed in a fresh process and with the fewest steps, or into a doubt.

use std::collections::BTreeSet;
use std::time::Instant;

use harness_core::prelude::*;
use tokio::sync::Semaphore;

use super::shrink::{plainer, simpler};
use crate::evidence::Evidence;
use crate::observation::Observation;
use crate::observe::{Host, Stage, attempt};
use crate::probe::Sighting;
use crate::rules::{self, Belief, Rule, Suspect};
use crate::subject::Subject;
use crate::trial::{Source, Trial, World};

/// How many simpler trials one fault gets.
const MOST_ATTEMPTS: usize = 30;
/// A trial with this many new faults is itself tried in a fresh process.
const MANY: usize = 3;
/// A fault stays in doubt once this many trials have failed to prove it.
const MOST_HEARINGS: usize = 3;

pub(super) struct Confirmer<'a> {
    stage: &'a Stage,
    package: &'a Subject,
    allow: &'a [Rule],
    /// After this, a finding is confirmed but not shrunk.
    deadline: Option<Instant>,
    /// Each with how often it has been heard.
    known: Vec<(Suspect, usize)>,
    /// What each of its own trials showed. Faults of one step have the same simpler trials.
    tried: Vec<(Trial, Host, Vec<Shown>)>,
}

/// A suspect, and the run that showed it.
#[derive(Clone)]
struct Shown {
    suspect: Suspect,
    trial: Trial,
    /// What the programs and the servers did there, if the package called any.
    world: Option<String>,
    /// The ids from earlier results that its steps used.
    recalled: Vec<String>,
}

/// The suspects of one trial.
pub(super) struct Suggested {
    all: Vec<Shown>,
    trial: Trial,
}

impl Suggested {
    pub(super) fn by(run: &Observation, package: &Subject, allow: &[Rule]) -> Self {
        Self {
            all: shown_by(run, package, allow),
            trial: Trial { setup: run.setup.clone(), steps: run.steps.clone() },
        }
    }
}

impl<'a> Confirmer<'a> {
    /// `known` comes from the check without `--deep`.
    pub(super) fn new(
        stage: &'a Stage,
        package: &'a Subject,
        allow: &'a [Rule],
        known: Vec<Suspect>,
        deadline: Option<Instant>,
    ) -> Self {
        Self {
            stage,
            package,
            allow,
            deadline,
            known: known.into_iter().map(|one| (one, 0)).collect(),
            tried: Vec::new(),
        }
    }

    pub(super) fn found(&self) -> usize {
        self.known.iter().filter(|(suspect, _)| suspect.belief == Belief::Sure).count()
    }

    pub(super) fn into_suspects(self) -> Vec<Suspect> {
        self.known.into_iter().map(|(suspect, _)| suspect).collect()
    }

    /// Hears each suspect that is not settled yet. Its trials take one of the `jobs`.
    pub(super) async fn consider(
        &mut self,
        Suggested { all, trial }: Suggested,
        jobs: &Semaphore,
    ) -> Result<(), Error> {
        let is_new =
            |shown: &&Shown| self.known.iter().all(|(known, _)| !known.is_like(&shown.suspect));
        let shared = (all.iter().filter(is_new).count() >= MANY).then_some(trial);
        for shown in all {
            let index = self.known.iter().position(|(known, _)| known.is_like(&shown.suspect));
            let is_doubted = matches!(shown.suspect.belief, Belief::Doubted(_));
            let hearings = match index.map(|index| &self.known[index]) {
                Some((known, _)) if known.belief == Belief::Sure || is_doubted => continue,
                // What needs no made-up value deserves more patience than what may.
                Some((_, hearings))
                    if *hearings
                        >= MOST_HEARINGS
                            * (1 + usize::from(shown.suspect.belief == Belief::Sure)) =>
                {
                    continue;
                }
                known => known.map_or(1, |(_, hearings)| hearings + 1),
            };
            let _job = jobs.acquire().await;
            let heard = (self.hear(shown, shared.as_ref()).await?, hearings);
            match index {
                Some(index) => self.known[index] = heard,
                None => self.known.push(heard),
            }
        }
        Ok(())
    }

    /// The suspect as `trial` shows it, if that does and leaves it no more in doubt.
    async fn again(
        &mut self,
        suspect: &Suspect,
        trial: &Trial,
        host: Host,
    ) -> Result<Option<Shown>, Error> {
        let known = self.tried.iter().position(|(other, on, _)| other == trial && *on == host);
        if known.is_none() {
            let run = attempt(self.stage, trial, host, None, None).await?.run;
            self.tried.push((trial.clone(), host, shown_by(&run, self.package, self.allow)));
        }
        let (_, _, shown) = &self.tried[known.unwrap_or(self.tried.len() - 1)];
        let is_it = |other: &&Shown| {
            suspect.is_like(&other.suspect) && !suspect.belief.is_firmer_than(&other.suspect.belief)
        };
        Ok(shown.iter().find(is_it).cloned())
    }

    /// `shared` is a trial that has suggested many faults.
    async fn hear(&mut self, first: Shown, shared: Option<&Trial>) -> Result<Suspect, Error> {
        let (suggested, whole) = (first.suspect.clone(), first.trial.clone());
        let is_doubted = |shown: &Shown| matches!(shown.suspect.belief, Belief::Doubted(_));
        // A doubt is worth only the trials that might take its cause away.
        let mut best = match is_doubted(&first) {
            true if first.suspect.fault.doubt.is_some() => first,
            true => self.shrink(first, plainer).await?,
            false => first,
        };
        if is_doubted(&best) {
            return Ok(best.described());
        }
        best = self.shrink(best, simpler).await?;
        if let Belief::IfItStays(reason) = &best.suspect.belief {
            let obliging = best.trial.with(|setup| setup.is_obliging = true);
            let stays = self.again(&best.suspect, &obliging, Host::Warm).await?;
            if stays.is_none_or(|stays| stays.suspect.fault.what != best.suspect.fault.what) {
                let reason = reason.clone();
                return Ok(best.doubted(reason));
            }
        }
        // A warm host plays RPC mode well enough to give the scenario, so one fresh process can confirm them all.
        if let Some(shared) = shared.filter(|shared| {
            [shared.setup.mode, best.trial.setup.mode] == [Mode::Rpc; 2] && best.recalled.is_empty()
        }) && self.again(&suggested, shared, Host::Fresh).await?.is_some()
            && let Some(alone) = self.again(&best.suspect, &best.trial, Host::Warm).await?
        {
            return self.completed(alone).await;
        }
        let mut trials = vec![best.trial.clone(), whole];
        trials.dedup();
        for trial in trials {
            if let Some(mut confirmed) = self.again(&best.suspect, &trial, Host::Fresh).await? {
                // A scenario has the ids of one run, which is no use if each run has its own.
                confirmed
                    .suspect
                    .fault
                    .reproduction
                    .take_if(|_| confirmed.recalled != best.recalled);
                return self.completed(confirmed).await;
            }
        }
        Ok(best.doubted("it did not come again in a fresh process".to_owned()))
    }

    async fn shrink(
        &mut self,
        mut best: Shown,
        candidates: fn(&Trial) -> Vec<Trial>,
    ) -> Result<Shown, Error> {
        let mut failed = Vec::new();
        let deadline = self.deadline;
        for _ in (0..MOST_ATTEMPTS).take_while(|_| deadline.is_none_or(|end| Instant::now() < end))
        {
            let Some(next) =
                candidates(&best.trial).into_iter().find(|next| !failed.contains(next))
            else {
                break;
            };
            if let Some(again) = self.again(&best.suspect, &next, Host::Warm).await? {
                best = again;
            }
            failed.push(next);
        }
        Ok(best)
    }

    /// Makes it a finding. It adds what the scenario has to expect, where only another trial can show that.
    async fn completed(&self, mut shown: Shown) -> Result<Suspect, Error> {
        shown.suspect.belief = Belief::Sure;
        let fault = &mut shown.suspect.fault;
        if let Some(control) = fault.control.take() {
            let trial = (control.trial)(&shown.trial);
            let text =
                attempt(self.stage, &trial, Host::Warm, None, Some(&control.file)).await?.file;
            let expect = text.map(
                |text| json!({ "expect": { "files": { control.file: (control.pattern)(&text) } } }),
            );
            fault.reproduction =
                fault.reproduction.take().zip(expect).map(|(again, expect)| again.with(expect));
        }
        Ok(shown.described())
    }
}

/// The suspects of `run`, each with the steps up to its own.
fn shown_by(run: &Observation, package: &Subject, allow: &[Rule]) -> Vec<Shown> {
    let evidence = Evidence { package, runs: std::slice::from_ref(run) };
    let shown = rules::apply(&evidence, allow).into_iter().map(|suspect| {
        let steps = run.at(suspect.fault.step.unwrap_or(usize::MAX)).steps_so_far().to_vec();
        // The first step says how the dialogs of start-up are answered.
        let steps = match run
            .steps
            .first()
            .filter(|first| steps.is_empty() && !first.manner.choices.is_empty())
        {
            Some(first) => vec![first.clone()],
            None => steps,
        };
        Shown {
            suspect,
            trial: Trial { setup: run.setup.clone(), steps },
            world: world_of(run),
            recalled: run.recalled.clone(),
        }
    });
    shown.collect()
}

impl Shown {
    fn described(self) -> Suspect {
        let Self { suspect, trial, world, .. } = self;
        let met = world.map(|world| format!("; {world}")).unwrap_or_default();
        let steps = format!("steps, in {} mode: {trial}{met}", trial.setup.mode);
        Suspect { fault: suspect.fault.detail(steps), ..suspect }
    }

    fn doubted(self, reason: String) -> Suspect {
        Suspect { belief: Belief::Doubted(reason), ..self.described() }
    }
}

fn world_of(run: &Observation) -> Option<String> {
    let world = run.setup.world?;
    let programs = run.sightings().filter_map(|(_, sighting)| match sighting {
        Sighting::Program { name, stand_in, .. } if *stand_in == world => Some(format!("`{name}`")),
        _ => None,
    });
    let mut called = Vec::from_iter(programs.collect::<BTreeSet<_>>());
    let mut servers = run.record.http.iter().map(|request| Source::server(&request.url));
    called.extend(
        servers
            .any(|server| !run.setup.answers.contains_key(&server))
            .then(|| "the server".to_owned()),
    );
    let state = match world {
        World::Absent => "missing",
        World::Failing => "failing",
        World::Working => "working",
        World::Slow => "slow",
    };
    (!called.is_empty()).then(|| format!("with {} {state}", called.join(" and ")))
}
