//! The trials that a sighting calls for: the same steps in other circumstances.

use std::collections::BTreeSet;

use harness_core::prelude::*;

use super::opening::{bare, first_call};
use super::stock::Stock;
use super::surroundings::{Furnisher, value_for};
use crate::observation::{Moment, Observation};
use crate::probe::Sighting;
use crate::trial::{Action, Setup, Source, Step, Trial, World};

/// How many steps stand for all, when something at start-up is changed.
const SAMPLE: usize = 12;
/// How many variables one trial sets.
const VARIABLES_AT_ONCE: usize = 3;

const CREDENTIALS: [&str; 4] = ["KEY", "TOKEN", "SECRET", "PASSWORD"];

/// What has had its trial.
#[derive(Default)]
pub(super) struct FollowUps(BTreeSet<String>);

impl FollowUps {
    pub(super) fn of(&mut self, run: &Observation, furnisher: &mut Furnisher) -> Vec<Trial> {
        // Each changes one thing, and none follows from another's change.
        let usual = Setup { world: Some(World::Absent), malformed: None, ..run.setup.clone() };
        let base = Trial { setup: usual, steps: Vec::new() };
        let stock = furnisher.stock;
        let mut trials = self.in_other_worlds(run, &base);
        trials.extend(self.with_files(run, &base, furnisher));
        trials.extend(self.with_variables(run, &base, stock));
        for (moment, sighting) in run.sightings() {
            let again = || base.with_steps(steps_for(moment, stock));
            match sighting {
                Sighting::SettingsRead { path } | Sighting::SettingsWritten { path, .. } => {
                    let Some(path) = run.name_of(path).filter(|path| Source::is_lasting(path))
                    else {
                        continue;
                    };
                    let writer = matches!(sighting, Sighting::SettingsWritten { .. })
                        .then(|| subject(moment));
                    if self.is_new(format!("broken {path} {writer:?}")) {
                        trials.push(again().with(|setup| setup.malformed = Some(path)));
                    }
                }
                Sighting::AskedForCwd { frames, .. }
                    if self.is_new(format!(
                        "cwd {:?}",
                        frames.first().map(|frame| frame.rsplit('/').next())
                    )) =>
                {
                    trials.push(again().with(|setup| setup.is_elsewhere = true));
                }
                Sighting::InAgentFolder { .. }
                    if self.is_new(format!("agent folder {}", subject(moment))) =>
                {
                    trials.push(again().with(|setup| setup.is_customised = true));
                }
                _ => {}
            }
        }
        if run.tools.iter().any(|tool| tool.name == "bash") && self.is_new("shell".to_owned()) {
            let call = Action::call("bash", json!({ "command": "echo $0" }));
            trials.push(Trial::new(Mode::Rpc, [call]).with(|setup| setup.is_customised = true));
        }
        joined(trials)
    }

    fn is_new(&mut self, key: String) -> bool {
        self.0.insert(key)
    }

    /// The steps that met a program or a server for the first time, with that failing, working and slow.
    fn in_other_worlds(&mut self, run: &Observation, base: &Trial) -> Vec<Trial> {
        let (mut steps, mut is_at_start) = (Vec::new(), false);
        for moment in (0..=run.steps.len()).map(|step| run.at(step)) {
            let outside = moment
                .sources()
                .into_iter()
                .filter(|(source, _)| !matches!(source, Source::File(_)));
            let kinds =
                outside.map(
                    |(source, _)| {
                        if let Source::Program(name) = source { name } else { String::new() }
                    },
                );
            if kinds.filter(|kind| self.is_new(format!("world {kind} {}", subject(moment)))).count()
                > 0
            {
                steps.extend(moment.taken().cloned());
                is_at_start |= moment.step == 0;
            }
        }
        if steps.is_empty() && !is_at_start {
            return Vec::new();
        }
        let aborted = steps.iter().filter_map(|step| {
            match (&step.action, step.action.calls().into_iter().next()) {
                (_, Some((tool, input))) => {
                    Some(Step { action: Action::AbortedCall(tool, input), ..step.clone() })
                }
                (action, _) => action.is_request().then(|| step.clone()),
            }
        });
        let slow = base
            .with_steps(aborted.collect::<Vec<_>>())
            .with(|setup| setup.world = Some(World::Slow));
        steps.extend([Action::Turn, Action::NewSession].map(Step::from));
        let others = [World::Working, World::Failing]
            .map(|world| base.with_steps(steps.clone()).with(|setup| setup.world = Some(world)));
        others.into_iter().chain([slow]).collect()
    }

    /// The steps that looked for files in vain, with those files there.
    fn with_files(
        &mut self,
        run: &Observation,
        base: &Trial,
        furnisher: &mut Furnisher,
    ) -> Option<Trial> {
        let mut trial = base.with(|setup| {
            setup.world = run.setup.world.filter(|world| *world != World::Slow).or(setup.world)
        });
        for moment in (0..=run.steps.len()).map(|step| run.at(step)) {
            let mut sought = moment.sources();
            sought.retain(|(source, _)| {
                matches!(source, Source::File(_)) && self.is_new(format!("file {source}"))
            });
            sought.iter().for_each(|(source, is_folder)| {
                furnisher.furnish(source, *is_folder, &mut trial.setup)
            });
            if !sought.is_empty() {
                trial.steps.extend(steps_for(moment, furnisher.stock));
            }
        }
        (!trial.steps.is_empty()).then(|| {
            trial.steps.push(Action::NewSession.into());
            trial
        })
    }

    /// The whole of a run that missed several keys, with all that it missed: most of a client lies behind its key.
    pub(super) fn with_credentials(&mut self, run: &Observation) -> Option<Trial> {
        let is_a_key =
            |name: &str| name.to_uppercase().split('_').any(|part| CREDENTIALS.contains(&part));
        let missed = run.sightings().filter_map(|(_, sighting)| match sighting {
            Sighting::UnsetVariable { name } if is_a_key(name) => {
                Some((name.clone(), value_for(name)?.to_owned()))
            }
            _ => None,
        });
        let missed: Vec<_> = missed.collect();
        let news =
            missed.iter().filter(|(name, _)| self.is_new(format!("credential {name}"))).count();
        let setup = Setup { world: Some(World::Working), malformed: None, ..run.setup.clone() };
        (news > 1).then(|| {
            Trial { setup, steps: run.steps.clone() }.with(|setup| setup.variables.extend(missed))
        })
    }

    fn with_variables(&mut self, run: &Observation, base: &Trial, stock: &Stock) -> Vec<Trial> {
        let unset = run.sightings().filter_map(|(moment, sighting)| match sighting {
            Sighting::UnsetVariable { name } => Some((moment, name, value_for(name)?)),
            _ => None,
        });
        let unset: Vec<_> =
            unset.filter(|(_, name, _)| self.is_new(format!("variable {name}"))).collect();
        // One may switch off what another would show, so a few variables are each tried alone.
        let size = if unset.len() > 2 * VARIABLES_AT_ONCE { VARIABLES_AT_ONCE } else { 1 };
        let trials = unset.chunks(size).map(|group| {
            let mut steps: Vec<_> =
                group.iter().map(|(moment, ..)| steps_for(*moment, stock)).collect();
            steps.dedup();
            let variables =
                group.iter().map(|(_, name, value)| ((*name).clone(), (*value).to_owned()));
            base.with_steps(steps.concat()).with(|setup| setup.variables.extend(variables))
        });
        trials.collect()
    }
}

/// What a step is about, whatever its arguments.
fn subject(moment: Moment) -> String {
    match moment.taken().map(|step| &step.action) {
        Some(Action::Command(line)) => line.split(' ').next().unwrap_or_default().to_owned(),
        Some(action) => {
            action.calls().into_iter().next().map_or(action.name().to_owned(), |(tool, _)| tool)
        }
        None => String::new(),
    }
}

/// The step that shows a change, or for start-up a sample of all.
fn steps_for(moment: Moment, stock: &Stock) -> Vec<Step> {
    let tools = stock.tools.iter().map(first_call).take(SAMPLE / 2);
    let sample =
        [Action::Turn].into_iter().chain(tools).chain(stock.controls.commands.iter().map(bare));
    match moment.taken() {
        Some(step) => vec![step.clone(), Action::Turn.into()],
        None => sample.take(SAMPLE).map(|action| action.choosing(0)).collect(),
    }
}

/// Those with the same circumstances become one.
fn joined(trials: Vec<Trial>) -> Vec<Trial> {
    let mut all: Vec<Trial> = Vec::new();
    for trial in trials {
        match all.iter_mut().find(|known| known.setup == trial.setup) {
            Some(known) if known.steps.ends_with(&trial.steps) => {}
            Some(known) => known.steps.extend(trial.steps),
            None => all.push(trial),
        }
    }
    all
}
