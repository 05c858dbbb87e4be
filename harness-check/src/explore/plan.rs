//! Chooses the trials: some that every package gets, some that a sighting calls for, and mixtures aimed at new code.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use fastrand::Rng;
use harness_core::prelude::*;

use super::follow_ups::FollowUps;
use super::frontier::{Frontier, Origin};
use super::opening::{self, bare, first_call, willing};
use super::options::Deep;
use super::stock::{News, Stock};
use super::surroundings::Furnisher;
use super::variations::Varier;
use super::words::Words;
use crate::observation::Observation;
use crate::trial::{Action, Manner, Setup, Source, Step, Trial, WIDTHS, World};
use crate::vocabulary::Vocabulary;

/// A long conversation makes each step slower, and a fault harder to cut down.
const MOST_STEPS: usize = 40;
/// A session's start takes as long as this many steps.
const COST_OF_A_START: usize = 8;
const MOST_STARTS_FIRST: usize = 40;
/// How many variations one branch gets in a mixture.
const VARIATIONS: usize = 3;
/// How often one source's answer is made richer as a matter of course.
const MOST_GROWTHS: usize = 6;
/// The exploration ends after this many mixtures that ran nothing new, or a third of it if no known branch is left.
const MOST_IN_VAIN: usize = 24;

pub(super) struct Plan {
    pub(super) frontier: Frontier,
    stock: Stock,
    vocabulary: Vocabulary,
    follow_ups: FollowUps,
    /// Those that come before all else, and those that take turns with the mixtures.
    queues: [VecDeque<Trial>; 2],
    /// What the author's tests did.
    starts: Vec<Trial>,
    growths: BTreeMap<Source, usize>,
    random: Rng,
    mixtures_left: usize,
    /// How many mixtures there have been since new code last ran.
    in_vain: usize,
    ends_early: bool,
    /// The steps of the second queue and of the mixtures, which get about as many each.
    spent: [usize; 2],
}

impl Plan {
    pub(super) fn new(deep: &Deep, vocabulary: Vocabulary) -> Self {
        let mut plan = Self {
            frontier: Frontier::default(),
            stock: Stock::default(),
            vocabulary,
            follow_ups: FollowUps::default(),
            queues: Default::default(),
            starts: deep.starts.clone(),
            growths: BTreeMap::new(),
            random: Rng::with_seed(deep.seed),
            mixtures_left: deep.mixtures.unwrap_or(usize::MAX),
            in_vain: 0,
            ends_early: deep.time.is_none(),
            spent: [0, MOST_STEPS],
        };
        // Of a large suite, the rest take turns with the mixtures.
        for (index, trial) in deep.starts.iter().enumerate() {
            plan.queues[usize::from(index >= MOST_STARTS_FIRST)].push_back(trial.clone());
        }
        plan.add(0, &Trial::new(Mode::Rpc, opening::lifecycle()));
        plan.add(1, &Trial::new(Mode::Tui, opening::lifecycle().into_iter().map(willing)));
        plan.add(1, &Trial::new(Mode::Print, opening::lifecycle()));
        plan
    }

    fn add(&mut self, queue: usize, trial: &Trial) {
        let steps: Vec<_> = trial
            .steps
            .iter()
            .filter(|step| step.action.is_possible_in(trial.setup.mode))
            .cloned()
            .collect();
        self.queues[queue].extend(steps.chunks(MOST_STEPS).map(|steps| trial.with_steps(steps)));
    }

    pub(super) fn next(&mut self) -> Option<Trial> {
        let patience = if self.frontier.is_closed() { MOST_IN_VAIN / 3 } else { MOST_IN_VAIN };
        let may_mix = self.mixtures_left > 0 && !(self.ends_early && self.in_vain >= patience);
        if let Some(trial) = self.queues[0].pop_front() {
            return Some(trial);
        }
        let is_mixed = may_mix && (self.queues[1].is_empty() || self.spent[1] < self.spent[0]);
        let trial = if is_mixed { self.mixture() } else { self.queues[1].pop_front()? };
        self.spent[usize::from(is_mixed)] += COST_OF_A_START + trial.steps.len();
        // Mixtures that ran while nothing was planned do not count against later ones.
        self.spent[0] = self.spent[0].max(self.spent[1].saturating_sub(2 * MOST_STEPS));
        Some(trial)
    }

    /// How many of the planned trials have not been begun.
    pub(super) fn left(&self) -> usize {
        self.queues.iter().map(VecDeque::len).sum()
    }

    /// Takes in what `run` has shown of the package in `folder`.
    pub(super) fn learn(&mut self, trial: &Trial, run: &Observation, folder: &Path) {
        let known_files = self.frontier.files().count();
        if self.frontier.add(run) {
            self.in_vain = 0;
        }
        for (number, file) in self.frontier.files().enumerate().skip(known_files) {
            self.vocabulary.add_file(number, &folder.join(file));
        }
        // The author's steps mostly take the happy way, so each is also taken with its dialogs declined.
        if self.starts.contains(trial)
            && trial.steps.iter().any(|step| !step.manner.choices.is_empty())
        {
            let declining: Vec<Step> =
                trial.steps.iter().map(|step| step.action.clone().into()).collect();
            self.queues[1].push_front(trial.with_steps(declining));
        }
        // A step may have ended Pi, which must not cost the steps after it their turn.
        if !run.steps.is_empty() {
            self.add(1, &trial.with_steps(&trial.steps[run.steps.len()..]));
        }
        let news = self.stock.add(run);
        self.open(&news, &run.setup);
        // One session serves them all, since its start costs more than their steps.
        let mut richer = trial.with_steps([] as [Step; 0]);
        for (source, step) in &news.wanted {
            let growths = self.growths.entry(source.clone()).or_default();
            *growths += 1;
            // Settings are mostly read at start-up, and it takes a mixture to show what they do.
            if *growths <= MOST_GROWTHS && (*step > 0 || !matches!(source, Source::File(_))) {
                let answer = self.furnisher(&Words::default()).grown(source, &run.setup);
                richer.setup.answer(source.clone(), answer);
                let step = run.at(*step).taken().cloned().unwrap_or(Action::Turn.into());
                richer.steps.extend((!richer.steps.contains(&step)).then_some(step));
            }
        }
        self.queues[0].extend((!richer.steps.is_empty()).then_some(richer));
        if let Some(trial) = self.follow_ups.with_credentials(run) {
            self.queues[0].push_back(trial);
        }
        let Self { follow_ups, stock, vocabulary, random, .. } = self;
        let mut furnisher = Furnisher { stock, vocabulary, words: &Words::default(), random };
        follow_ups.of(run, &mut furnisher).iter().for_each(|trial| self.add(1, trial));
    }

    fn furnisher<'a>(&'a mut self, words: &'a Words) -> Furnisher<'a> {
        Furnisher {
            stock: &self.stock,
            vocabulary: &self.vocabulary,
            words,
            random: &mut self.random,
        }
    }

    /// Plans the first steps of what is new, in the circumstances in which it appeared.
    fn open(&mut self, News { tools, controls, .. }: &News, setup: &Setup) {
        let (documents, commands) = (&self.vocabulary.documents, &controls.commands);
        let setup = Setup { world: Some(World::Absent), malformed: None, ..setup.clone() };
        let trial =
            |mode, steps: Vec<Step>| Trial { setup: Setup { mode, ..setup.clone() }, steps };
        let declining = |actions: Vec<Action>| actions.into_iter().map(Step::from).collect();
        let calls: Vec<_> =
            tools.iter().flat_map(|tool| opening::plain_calls(tool, documents)).collect();
        let lines: Vec<_> = commands
            .iter()
            .flat_map(|one| opening::lines_of(one, documents, &mut self.random))
            .collect();
        let firsts: Vec<_> =
            commands.iter().map(bare).chain(tools.iter().map(first_call)).collect();
        let shortcuts = controls.shortcuts.iter().cloned().map(Action::Shortcut);
        // A command may turn a tool on, or give it something to work on.
        let after_commands = commands
            .iter()
            .flat_map(|one| [bare(one), Action::Turn])
            .chain(tools.iter().map(first_call));
        let on_screen =
            calls.into_iter().chain(lines.clone()).chain(shortcuts).chain(after_commands);
        let ended =
            firsts.iter().cloned().chain((!firsts.is_empty()).then_some(Action::NewSession));
        let first = [
            trial(Mode::Rpc, declining(ended.collect())),
            trial(Mode::Tui, on_screen.map(willing).collect()),
        ];
        let compared = commands.iter().filter(|_| setup.answers.is_empty()).map(|one| {
            trial(Mode::Rpc, declining(vec![Action::AcrossReload(Some(format!("/{}", one.name)))]))
        });
        let flagged = controls.flags.iter().map(|flag| {
            let steps = [Action::Turn]
                .into_iter()
                .chain(self.stock.tools.iter().map(first_call))
                .chain(opening::lifecycle().into_iter().take(4));
            trial(Mode::Rpc, declining(steps.collect())).with(|setup| {
                drop(
                    setup
                        .flags
                        .insert(flag.name.clone(), flag.takes_text.then(|| "alpha".to_owned())),
                )
            })
        });
        let brought = controls.models.iter().map(|model| {
            let steps = [
                Action::Model(model.clone()),
                Action::Turn,
                Action::NestedQuestion,
                Action::AbortedTurn,
                Action::Turn,
            ];
            trial(Mode::Rpc, declining(steps.into()))
                .with(|setup| setup.provider = model.split('/').next().map(str::to_owned))
        });
        let others = [
            trial(Mode::Rpc, declining(tools.iter().flat_map(opening::awkward_calls).collect())),
            trial(Mode::Rpc, declining(lines)),
            trial(Mode::Print, declining(firsts)),
        ];
        let others: Vec<_> =
            others.into_iter().chain(brought).chain(flagged).chain(compared).collect();
        first.iter().for_each(|trial| self.add(0, trial));
        others.iter().for_each(|trial| self.add(1, trial));
    }

    /// Variations of steps that came close to branches that have not been taken, with some of Pi's own between them.
    fn mixture(&mut self) -> Trial {
        (self.mixtures_left, self.in_vain) = (self.mixtures_left - 1, self.in_vain + 1);
        let mut trial: Option<Trial> = None;
        for _ in 0..MOST_STEPS {
            let mode = trial.as_ref().map(|trial| trial.setup.mode);
            // What runs without a screen mostly runs with one too.
            let suits = |origin: &Origin| {
                mode.is_none_or(|mode| mode == Mode::Tui || origin.setup.mode != Mode::Tui)
            };
            let target =
                self.frontier.choose(&mut self.random, suits).filter(|_| self.random.u8(..8) > 0);
            let words = target
                .as_ref()
                .map(|target| Words::around(target, &self.vocabulary, &mut self.random))
                .unwrap_or_default();
            let any =
                self.random.choice(&self.frontier.corpus).filter(|origin| suits(origin)).cloned();
            let Some(origin) = target.map(|target| target.origin).or(any) else { continue };
            let trial = trial.get_or_insert_with(|| Trial {
                setup: self.setup_like(&origin.setup),
                steps: Vec::new(),
            });
            self.aim(trial, &origin, &words);
            if trial.steps.len() >= MOST_STEPS {
                break;
            }
        }
        let mut trial = trial.unwrap_or_else(|| Trial::new(Mode::Rpc, [Action::Turn]));
        // Whatever the steps have started must cope with the end of its session.
        trial.steps.push(if self.random.bool() { Action::NewSession } else { Action::Wait }.into());
        let mode = trial.setup.mode;
        trial.steps.retain(|step| step.action.is_possible_in(mode));
        if mode == Mode::Print {
            trial.steps.iter_mut().for_each(|step| {
                step.manner = Manner { answer: step.manner.answer.take(), ..Manner::default() }
            });
        }
        trial
    }

    fn setup_like(&mut self, known: &Setup) -> Setup {
        let mode = match self.random.u8(..10) {
            0..3 => known.mode,
            3 => Mode::Rpc,
            _ => Mode::Tui,
        };
        Setup {
            mode,
            columns: if mode == Mode::Tui {
                WIDTHS[self.random.usize(..WIDTHS.len())]
            } else {
                WIDTHS[0]
            },
            // Each wait for a slow stand-in costs as much as ten steps.
            world: known
                .world
                .filter(|world| *world != World::Slow && self.random.bool())
                .or(Some(World::Working)),
            malformed: None,
            ..known.clone()
        }
    }

    fn aim(&mut self, trial: &mut Trial, origin: &Origin, words: &Words) {
        for (source, answer) in &origin.setup.answers {
            if !trial.setup.answers.contains_key(source) {
                trial.setup.answer(source.clone(), answer.clone());
            }
        }
        if origin.step.is_none() || self.random.u8(..3) == 0 {
            self.furnisher(words).vary(origin, &mut trial.setup);
            trial.steps.extend(origin.step.clone());
        }
        match self.random.u8(..6) {
            0 => trial.steps.extend(origin.before.iter().cloned()),
            1 => {
                trial.steps.extend(opening::interlude(&mut self.random).into_iter().map(Step::from))
            }
            2 => trial.steps.extend(
                self.random.choice(&self.frontier.corpus).and_then(|other| other.step.clone()),
            ),
            _ => {}
        }
        let mut varier = Varier {
            stock: &self.stock,
            vocabulary: &self.vocabulary,
            words,
            random: &mut self.random,
        };
        let count = if origin.step.is_some() { VARIATIONS } else { 1 };
        trial.steps.extend((0..count).map(|_| varier.vary(origin)));
    }
}
