//! Turns what a trial suggests into a finding: confirmed in a fresh process, and with the fewest steps.

use std::time::Instant;

use harness_core::prelude::*;

use super::shrink::simpler;
use super::trial::{Trial, Tried};
use crate::arguments::WORDS;
use crate::evidence::{Evidence, Observation};
use crate::layout::Layout;
use crate::observe::Step;
use crate::probe::{Sighting, World};
use crate::rules::{self, Fault, Rule};

/// The rules whose faults no stand-in can cause.
const WHATEVER_WAS_MADE_UP: [&str; 9] = [
    "stale-context",
    "stdout-noise",
    "too-wide",
    "compaction-discarded",
    "process-cwd",
    "abort-ignored",
    "huge-output",
    "lost-update",
    "config-wiped",
];
const MOST_ATTEMPTS: usize = 30;

pub(super) struct Judge<'a> {
    pub(super) layout: &'a Layout,
    /// What is known of the package, without any run.
    pub(super) package: Evidence,
    pub(super) allow: &'a [Rule],
    /// After this, a finding is confirmed but not shrunk.
    pub(super) deadline: Instant,
}

pub(super) type Suspect = (Rule, Fault);

pub(super) fn is_same((rule, fault): &Suspect, (other_rule, other): &Suspect) -> bool {
    rule == other_rule && fault.is_like(other)
}

impl Judge<'_> {
    fn evidence(&self, run: Observation) -> Evidence {
        let mut evidence = self.package.clone();
        evidence.roots.push(run.home.clone());
        Evidence { runs: vec![run], ..evidence }
    }

    /// The faults in `run` that this kind of trial can show.
    pub(super) fn suspects(&self, trial: &Trial, run: &Observation) -> Vec<Suspect> {
        let evidence = self.evidence(run.clone());
        let is_unusual = trial.setup.variable.is_some() || trial.setup.malformed.is_some();
        let mut found = rules::faults(&evidence, self.allow);
        found.retain(|(rule, fault)| match rule.name() {
            "abort-ignored" => true,
            _ if trial.setup.world == Some(World::Slow) => false,
            // The check without `--deep` has these to itself.
            "nothing-loaded" | "tool-schema" | "pi-warning" => false,
            // A step's short time limit is ours, and a stand-in's end is no hang.
            "hang" if fault.is_slip.is_none() => false,
            // A package may refuse a setting that we made up, and its state may then be anything.
            "load-error" | "state-lost" | "protocol" if trial.setup.variable.is_some() => false,
            "load-error" if !is_unusual => false,
            _ => !is_unusual || fault.is_slip != Some(false),
        });
        for (_, fault) in &mut found {
            fault.details.iter_mut().for_each(|detail| *detail = evidence.shorten(detail));
        }
        found
    }

    /// The suspect as `trial` shows it in a fresh process, unless containment may have caused it.
    async fn reproduce(
        &self,
        suspect: &Suspect,
        trial: &Trial,
    ) -> Result<Option<(Fault, Observation)>, Error> {
        let Tried { run, .. } = trial.run(self.layout, None, None).await?;
        let is_credible =
            WHATEVER_WAS_MADE_UP.contains(&suspect.0.name()) || !trial.was_made_up(&run);
        let again = self
            .suspects(trial, &run)
            .into_iter()
            .find(|other| is_credible && is_same(suspect, other));
        Ok(again.map(|(_, fault)| (fault, run)))
    }

    pub(super) async fn confirm(
        &self,
        suspect: &Suspect,
        trial: &Trial,
        tried: &Tried,
    ) -> Result<Option<Fault>, Error> {
        let shows = |extent: &_| {
            self.suspects(trial, &tried.run.until(*extent))
                .iter()
                .any(|other| is_same(suspect, other))
        };
        let taken =
            tried.extents.partition_point(|extent| !shows(extent)).min(tried.extents.len() - 1);
        let steps = &trial.steps[..taken];
        // These lines are counted already, and counting slows each start.
        let trial = trial.with(|setup| setup.measures_coverage = false);
        let mut starts =
            vec![trial.with_steps(&steps[taken.saturating_sub(1)..]), trial.with_steps(steps)];
        starts.dedup();
        let mut best = None;
        for start in starts {
            if let Some(shown) = self.reproduce(suspect, &start).await? {
                best = Some((start, shown));
                break;
            }
        }
        let Some((mut trial, mut shown)) = best else { return Ok(None) };
        let mut failed = Vec::new();
        for _ in (0..MOST_ATTEMPTS).take_while(|_| Instant::now() < self.deadline) {
            let Some(next) = simpler(&trial).into_iter().find(|next| !failed.contains(next)) else {
                break;
            };
            match self.reproduce(suspect, &next).await? {
                Some(again) => (trial, shown) = (next, again),
                None => failed.push(next),
            }
        }
        let (mut fault, run) = shown;
        if suspect.0.name() == "lost-update" {
            let expect = self.one_after_the_other(&trial, &run).await?;
            fault.reproduction =
                fault.reproduction.zip(expect).map(|(again, expect)| again.with(expect));
        }
        fault.details.retain(|detail| !detail.starts_with("seen in "));
        let met = world_of(&trial, &run).map(|world| format!("; {world}")).unwrap_or_default();
        Ok(Some(fault.detail(format!("steps, in {} mode: {trial}{met}", trial.setup.mode))))
    }

    /// What the file of a lost update has when the calls do not overlap, as a scenario's `expect`.
    async fn one_after_the_other(
        &self,
        trial: &Trial,
        run: &Observation,
    ) -> Result<Option<Value>, Error> {
        let path = run.sightings.iter().find_map(|seen| {
            if let Sighting::LostUpdate { path, .. } = seen { run.name_of(path) } else { None }
        });
        let steps = trial.steps.iter().flat_map(|step| match step {
            Step::Calls(calls) => {
                calls.iter().map(|call| Step::Calls(vec![call.clone()])).collect()
            }
            other => vec![other.clone()],
        });
        let text = trial
            .with_steps(steps.collect::<Vec<_>>())
            .run(self.layout, None, path.as_deref())
            .await?
            .file;
        // Only our own words count, since the file may hold times and ids too.
        Ok(path.zip(text).map(|(path, text)| {
            let counts = WORDS.iter().map(|word| (word, text.matches(word).count())).filter(|(_, count)| *count > 0);
            let all: Vec<_> = counts.map(|(word, count)| json!({ "$matches": format!("(?s)({word}.*){{{count}}}") })).collect();
            json!({ "expect": { "files": { path: if all.is_empty() { text.into() } else { json!({ "$all": all }) } } } })
        }))
    }
}

/// What the programs and servers did, if the package called any.
fn world_of(trial: &Trial, run: &Observation) -> Option<String> {
    let programs = run.sightings.iter().filter_map(|seen| {
        if let Sighting::Program { name } = seen { Some(format!("`{name}`")) } else { None }
    });
    let called: Vec<_> =
        programs.chain((!run.record.http.is_empty()).then(|| "the server".to_owned())).collect();
    let state = match trial.setup.world? {
        World::Absent => "missing",
        World::Failing => "failing",
        World::Working => "working",
        World::Slow => "slow",
    };
    (!called.is_empty()).then(|| format!("with {} {state}", called.join(" and ")))
}
