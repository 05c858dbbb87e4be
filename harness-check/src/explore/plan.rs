//! Chooses the trials: each tool and command in turn, then what those bring to light, and then mixtures.

use std::collections::{BTreeSet, VecDeque};

use harness_core::prelude::*;
use harness_driver::ToolInfo;

use super::options::Deep;
use crate::arguments::{Filling, Values};
use crate::observation::Observation;
use crate::probe::{Command, Sighting};
use crate::trial::{Action, Step, Trial, World};

/// A long conversation makes each step slower, and a fault's step harder to find.
const MOST_STEPS: usize = 40;
const MIXED_STEPS: usize = 12;
/// How many options of a menu are tried.
const CHOICES: usize = 4;

pub(super) struct Plan {
    /// Each list is taken before the next.
    queues: [VecDeque<Trial>; 3],
    tools: Vec<ToolInfo>,
    commands: Vec<Command>,
    /// The variables and files that have their trials.
    known: BTreeSet<String>,
    random: fastrand::Rng,
    mixtures_left: usize,
}

impl Plan {
    /// `survey` has shown what the package has.
    pub(super) fn new(survey: &Observation, deep: &Deep) -> Self {
        let controls = survey.sightings.iter().find_map(|(_, sighting)| match sighting {
            Sighting::Controls { commands, shortcuts } => {
                Some((commands.clone(), shortcuts.clone()))
            }
            _ => None,
        });
        let (commands, shortcuts) = controls.unwrap_or_default();
        let (tools, random) = (survey.tools.clone(), fastrand::Rng::with_seed(deep.seed));
        let mut plan = Self {
            queues: Default::default(),
            tools,
            commands,
            known: BTreeSet::new(),
            random,
            mixtures_left: deep.mixtures.unwrap_or(
                if deep.time.or(deep.trials.map(|_| Default::default())).is_some() {
                    usize::MAX
                } else {
                    4
                },
            ),
        };
        let (typed, bare) = (plan.typed(), plan.bare_commands());
        let rpc = |steps: Vec<Action>| Trial::new(Mode::Rpc, steps);
        let accepting = |trial: Trial| choosing(&trial, 0);
        // A command may turn a tool on, or give it something to work on.
        let after_commands = bare
            .iter()
            .flat_map(|command| [command.clone(), Action::Turn])
            .chain(plan.first_calls());
        let drawn = plan
            .tools
            .iter()
            .flat_map(|tool| plain_inputs(tool).into_iter().map(|input| call(tool, input)));
        let on_screen =
            drawn.chain(bare.clone()).chain(shortcuts.into_iter().map(Action::Shortcut));
        let first = [
            rpc(plan.tools.iter().flat_map(calls_of).collect()),
            rpc(typed.clone()),
            rpc(vec![
                Action::AcrossReload(None),
                Action::AbortedTurn,
                Action::Turn,
                Action::Fork,
                Action::Turn,
                Action::Turn,
                Action::Compact,
                Action::Turn,
            ]),
            accepting(rpc(typed.into_iter().chain(after_commands).collect())),
            accepting(Trial::new(Mode::Tui, on_screen)),
        ];
        let compared = plan
            .commands
            .iter()
            .map(|Command { name, .. }| rpc(vec![Action::AcrossReload(Some(format!("/{name}")))]));
        let second: Vec<_> = compared
            .chain([Trial::new(Mode::Print, bare.into_iter().chain(plan.first_calls()))])
            .collect();
        first.into_iter().for_each(|trial| plan.add(0, &trial));
        second.iter().for_each(|trial| plan.add(1, trial));
        plan
    }

    fn add(&mut self, queue: usize, trial: &Trial) {
        self.queues[queue]
            .extend(trial.steps.chunks(MOST_STEPS).map(|steps| trial.with_steps(steps)));
    }

    pub(super) fn next(&mut self) -> Option<Trial> {
        self.queues.iter_mut().find_map(VecDeque::pop_front).or_else(|| {
            self.mixtures_left = self.mixtures_left.checked_sub(1)?;
            Some(self.mixture())
        })
    }

    /// How many of the planned trials have not been begun.
    pub(super) fn left(&self) -> usize {
        self.queues.iter().map(VecDeque::len).sum()
    }

    /// Plans what `run` has shown to be worth trying.
    pub(super) fn learn(&mut self, trial: &Trial, run: &Observation) {
        // A step may have ended Pi, which must not cost the steps after it their turn.
        if !run.steps.is_empty() {
            self.add(1, &trial.with_steps(&trial.steps[run.steps.len()..]));
        }
        let setup = &trial.setup;
        if setup.world != Some(World::Absent)
            || !setup.variables.is_empty()
            || setup.malformed.is_some()
        {
            return;
        }
        let programs = run.sightings().filter(|(_, seen)| matches!(seen, Sighting::Program { .. }));
        let requests = run.timed("http", &run.record.http).map(|(moment, _)| moment);
        let calling: Vec<_> = programs.map(|(moment, _)| moment).chain(requests).collect();
        if !calling.is_empty() && setup.mode == Mode::Rpc {
            let slow = calling.iter().filter_map(|moment| moment.taken()).filter_map(|step| {
                match &step.action {
                    Action::Calls(calls)
                        if calls.len() == 1 && is_plain(&self.tools, &calls[0]) =>
                    {
                        Some(Step {
                            action: Action::AbortedCall(calls[0].0.clone(), calls[0].1.clone()),
                            ..step.clone()
                        })
                    }
                    Action::Command(_) => Some(step.clone()),
                    _ => None,
                }
            });
            let slow = distinct(slow);
            self.add(1, &trial.with_steps(slow).with(|setup| setup.world = Some(World::Slow)));
            for world in [World::Failing, World::Working] {
                self.add(2, &trial.with(|setup| setup.world = Some(world)));
            }
        }
        let choice = trial.steps.first().and_then(|step| step.manner.choices.first());
        if let Some(next) = choice
            .map(|choice| choice + 1)
            .filter(|next| *next < CHOICES && setup.mode == Mode::Rpc)
            && !run.record.ui_calls_for("select").is_empty()
        {
            self.add(2, &choosing(trial, next));
        }
        for (_, sighting) in &run.sightings {
            let everything = || {
                let steps =
                    [Action::Turn].into_iter().chain(self.typed()).chain(self.first_calls());
                choosing(&Trial::new(Mode::Rpc, steps), 0)
            };
            let (key, queue, next) = match sighting {
                Sighting::UnsetVariable { name } => {
                    let Some(value) = value_for(name) else { continue };
                    (
                        name.clone(),
                        2,
                        everything().with(|setup| {
                            drop(setup.variables.insert(name.clone(), value.to_owned()))
                        }),
                    )
                }
                Sighting::SettingsRead { path } => {
                    let Some(path) = run.name_of(path) else { continue };
                    (path.clone(), 1, everything().with(|setup| setup.malformed = Some(path)))
                }
                Sighting::AskedForCwd { .. } => {
                    ("cwd".to_owned(), 1, everything().with(|setup| setup.is_elsewhere = true))
                }
                _ => continue,
            };
            if self.known.insert(key) {
                self.add(queue, &next);
            }
        }
    }

    fn bare_commands(&self) -> Vec<Action> {
        self.commands
            .iter()
            .map(|Command { name, .. }| Action::Command(format!("/{name}")))
            .collect()
    }

    /// Each command alone, with a word, and with each argument that it offers.
    fn typed(&self) -> Vec<Action> {
        let with_arguments = self.commands.iter().flat_map(|Command { name, completions }| {
            completions
                .iter()
                .map(|text| text.trim())
                .chain(["alpha"])
                .map(move |argument| Action::Command(format!("/{name} {argument}")))
        });
        self.bare_commands().into_iter().chain(with_arguments).collect()
    }

    fn first_calls(&self) -> Vec<Action> {
        self.tools.iter().map(|tool| call(tool, Filling::LEAST.fill(&tool.parameters))).collect()
    }

    fn mixture(&mut self) -> Trial {
        let own: Vec<_> = self.tools.iter().flat_map(calls_of).chain(self.typed()).collect();
        let around = [
            vec![Action::Turn],
            vec![Action::AbortedTurn],
            vec![Action::Reload],
            vec![Action::NewSession],
            vec![Action::Turn, Action::Fork],
            vec![Action::Turn, Action::Turn, Action::Compact],
            vec![Action::MarkedTurn, Action::Turn, Action::Tree],
        ];
        let random = &mut self.random;
        let steps: Vec<_> = (0..MIXED_STEPS)
            .flat_map(|_| match random.choice(&own).filter(|_| random.bool()) {
                Some(step) => vec![step.clone()],
                None => random.choice(&around).cloned().unwrap_or_default(),
            })
            .collect();
        // This world brings no follow-up trials, so the mixtures are the same for a seed however long the others take.
        choosing(&Trial::new(Mode::Rpc, steps), random.usize(..CHOICES))
            .with(|setup| setup.world = Some(World::Failing))
    }
}

fn call(tool: &ToolInfo, input: Value) -> Action {
    Action::Calls(vec![(tool.name.clone(), input)])
}

fn plain_inputs(tool: &ToolInfo) -> Vec<Value> {
    let plain = Filling::all_for(&tool.parameters)
        .into_iter()
        .filter(|filling| filling.values == Values::Plain);
    distinct(plain.map(|filling| filling.fill(&tool.parameters)))
}

fn is_plain(tools: &[ToolInfo], (name, input): &(String, Value)) -> bool {
    tools.iter().any(|tool| tool.name == *name && plain_inputs(tool).contains(input))
}

/// Each filling alone, and each plain one at once with a call that has other words.
fn calls_of(tool: &ToolInfo) -> Vec<Action> {
    let (schema, fillings) = (&tool.parameters, Filling::all_for(&tool.parameters));
    let pairs = fillings.iter().filter(|filling| filling.values == Values::Plain).map(|filling| {
        let both = [*filling, Filling { values: Values::Other, ..*filling }];
        Action::Calls(both.map(|filling| (tool.name.clone(), filling.fill(schema))).into())
    });
    let (plain, others): (Vec<_>, Vec<_>) =
        fillings.iter().partition(|filling| filling.values == Values::Plain);
    let alone = |fillings: Vec<&Filling>| {
        fillings.into_iter().map(|filling| call(tool, filling.fill(schema))).collect::<Vec<_>>()
    };
    distinct(alone(plain).into_iter().chain(pairs).chain(alone(others)))
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// A value that suits a variable's name, unless it would change Node or Pi rather than the package.
fn value_for(name: &str) -> Option<&'static str> {
    let upper = name.to_uppercase();
    let has = |parts: &[&str]| upper.split('_').any(|part| parts.contains(&part));
    let is_not_the_packages = [
        "NODE_",
        "LD_",
        "DYLD_",
        "JITI_",
        "PI_CODING_AGENT",
        "PI_PACKAGE_DIR",
        "UV_",
        "SSL_",
        "OPENSSL_",
    ]
    .iter()
    .any(|prefix| upper.starts_with(prefix));
    Some(match () {
        () if is_not_the_packages || has(&["PROXY"]) || name.contains(['=', '\0']) => return None,
        () if has(&["URL", "URI", "ENDPOINT", "WEBHOOK"]) => "https://example.com/service",
        () if has(&["DIR", "HOME", "ROOT", "FOLDER"]) => ".",
        () if has(&["FILE", "PATH"]) => "named.txt",
        () if has(&["MS", "TIMEOUT", "PORT", "MAX", "LIMIT", "INTERVAL"]) => "5000",
        () => "1",
    })
}

fn choosing(trial: &Trial, choice: usize) -> Trial {
    trial.with_steps(
        trial.steps.iter().map(|step| step.action.clone().choosing(choice)).collect::<Vec<_>>(),
    )
}
