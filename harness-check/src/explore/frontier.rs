//! What has run so far, and the branches beside it that have not.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use harness_core::record::Coverage;

use crate::observation::{Moment, Observation};
use crate::probe::{Block, Sighting};
use crate::trial::{Setup, Source, Step};

/// How many of the steps before it a step keeps, in case it needs what they did.
const MOST_BEFORE: usize = 4;
const MOST_ORIGINS: usize = 3;
/// The best of this many branches, drawn at random, is tried next.
const RIVALS: usize = 8;
/// How many lines before a branch its condition may begin.
const CONDITION_LINES: usize = 2;

/// A step that came close to a branch.
pub(super) struct Origin {
    pub(super) setup: Setup,
    pub(super) before: Vec<Step>,
    /// There is none for start-up.
    pub(super) step: Option<Step>,
    /// What it took data from, or looked for. The `true` ones are folders.
    pub(super) sources: Vec<(Source, bool)>,
    /// The variables that it found unset.
    pub(super) variables: Vec<String>,
    pub(super) has_dialogs: bool,
    pub(super) has_components: bool,
}

/// A branch that was not taken, in a function that ran.
struct Branch {
    file: usize,
    block: Block,
    /// How much there is to gain.
    worth: usize,
    attempts: usize,
    origins: Vec<Arc<Origin>>,
}

/// A branch to aim at.
pub(super) struct Target {
    pub(super) file: usize,
    pub(super) condition: RangeInclusive<usize>,
    /// From the start of its function to its own end.
    pub(super) surroundings: RangeInclusive<usize>,
    pub(super) origin: Arc<Origin>,
}

struct File {
    name: String,
    /// Each line that holds code, and where that begins.
    lines: Vec<(usize, usize)>,
    /// Is 1 for each character that has run.
    ran: Vec<u8>,
}

impl File {
    fn has_run(&self, offset: usize) -> bool {
        self.ran.get(offset) == Some(&1)
    }

    /// How many lines of code begin before or at `offset`.
    fn lines_until(&self, offset: usize) -> usize {
        self.lines.partition_point(|(_, start)| *start <= offset)
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines_until(offset).checked_sub(1).map_or(1, |index| self.lines[index].0)
    }
}

#[derive(Default)]
pub(super) struct Frontier {
    files: Vec<File>,
    numbers: HashMap<String, usize>,
    branches: Vec<Branch>,
    /// By its file and its start, the index of each branch.
    indices: HashMap<(usize, usize), usize>,
    /// The indices of those that may still not have been taken.
    open: Vec<usize>,
    /// The steps that ran new code.
    pub(super) corpus: Vec<Arc<Origin>>,
}

impl Frontier {
    /// The files that have been loaded, each at its number.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// Says whether `run` ran any new code.
    pub(super) fn add(&mut self, run: &Observation) -> bool {
        let mut by_step: BTreeMap<usize, Vec<&Sighting>> = BTreeMap::new();
        run.sightings
            .iter()
            .for_each(|(step, sighting)| by_step.entry(*step).or_default().push(sighting));
        let (known, mut useful) = (self.corpus.len(), Vec::new());
        for (&step, sightings) in &by_step {
            let origin = Arc::new(origin(run.at(step), &useful));
            let mut is_new = false;
            for sighting in sightings {
                let Sighting::Covered { file, ran, missed, lines } = sighting else { continue };
                let file = self.number_of(file, lines);
                let is_new_here = self.mark(file, ran);
                missed.iter().for_each(|block| self.note(file, block, &origin, is_new_here));
                is_new |= is_new_here;
            }
            // What found a new way through some function in this session may have changed its state.
            if sightings.iter().any(|sighting| matches!(sighting, Sighting::Covered { .. })) {
                useful.extend(origin.step.clone());
            }
            self.corpus.extend(is_new.then_some(origin));
        }
        let (files, branches) = (&self.files, &self.branches);
        self.open
            .retain(|index| !files[branches[*index].file].has_run(branches[*index].block.start));
        self.corpus.len() > known
    }

    fn number_of(&mut self, name: &str, lines: &[(usize, usize)]) -> usize {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.files.push(File { name: name.to_owned(), lines: lines.to_vec(), ran: Vec::new() });
            self.files.len() - 1
        })
    }

    /// Says whether any of it is new.
    fn mark(&mut self, file: usize, stretches: &[(usize, usize)]) -> bool {
        let (ran, mut is_new) = (&mut self.files[file].ran, false);
        for &(start, end) in stretches.iter().filter(|(start, end)| start < end) {
            ran.resize(ran.len().max(end), 0);
            if ran[start..end].contains(&0) {
                ran[start..end].fill(1);
                is_new = true;
            }
        }
        is_new
    }

    fn note(&mut self, number: usize, block: &Block, origin: &Arc<Origin>, ran_new_code: bool) {
        let file = &self.files[number];
        if file.has_run(block.start) {
            return;
        }
        let index = *self.indices.entry((number, block.start)).or_insert_with(|| {
            // A short branch may call much, so its size counts only up to a point.
            let lines = file.lines_until(block.end) - file.lines_until(block.start);
            let worth = 1 + 3 * lines.min(4) + lines.min(30);
            self.branches.push(Branch {
                file: number,
                block: *block,
                worth,
                attempts: 0,
                origins: Vec::new(),
            });
            self.open.push(self.branches.len() - 1);
            self.branches.len() - 1
        });
        let origins = &mut self.branches[index].origins;
        if origins.is_empty() || ran_new_code {
            origins.insert(0, origin.clone());
            origins.truncate(MOST_ORIGINS);
        }
    }

    /// A branch that promises much and has been tried little, from an origin that `suits`.
    pub(super) fn choose(
        &mut self,
        random: &mut Rng,
        suits: impl Fn(&Origin) -> bool,
    ) -> Option<Target> {
        let drawn = (0..4 * RIVALS).filter_map(|_| random.choice(&self.open).copied());
        let rivals =
            drawn.filter(|index| self.branches[*index].origins.iter().any(|origin| suits(origin)));
        let promise = |index: &usize| {
            1000 * self.branches[*index].worth / (1 + self.branches[*index].attempts).pow(2)
        };
        let best = rivals.take(RIVALS).max_by_key(promise)?;
        let branch = &mut self.branches[best];
        branch.attempts += 1;
        let origins: Vec<_> = branch.origins.iter().filter(|origin| suits(origin)).collect();
        let file = &self.files[branch.file];
        let [function, start, end] = [branch.block.function, branch.block.start, branch.block.end]
            .map(|at| file.line_at(at));
        Some(Target {
            file: branch.file,
            condition: start.saturating_sub(CONDITION_LINES).max(function)..=start,
            surroundings: function..=end,
            origin: Arc::clone(random.choice(origins)?),
        })
    }

    /// Whether every branch that is known has been taken.
    pub(super) fn is_closed(&self) -> bool {
        self.open.is_empty()
    }

    /// The lines that ran, with the files in `folder`.
    pub(super) fn coverage(&self, folder: &Path) -> Coverage {
        let mut coverage = Coverage::default();
        for file in &self.files {
            let hits = file.lines.iter().map(|(line, start)| (*line, file.has_run(*start).into()));
            coverage.add(folder.join(&file.name), hits);
        }
        coverage
    }
}

fn origin(moment: Moment, useful: &[Step]) -> Origin {
    let run = moment.run;
    let mut sources = moment.sources();
    // Settings are mostly read at start-up, and used later.
    sources.extend(run.at(0).sources());
    let variables = moment.sightings().filter_map(|sighting| match sighting {
        Sighting::UnsetVariable { name } => Some(name.clone()),
        _ => None,
    });
    let has_ui = |methods: &[&str]| {
        run.timed("ui", &run.record.ui)
            .any(|(at, call)| at.step == moment.step && methods.contains(&&*call.method))
    };
    Origin {
        setup: run.setup.clone(),
        before: useful[useful.len().saturating_sub(MOST_BEFORE)..].to_vec(),
        step: moment.taken().cloned(),
        sources,
        variables: variables.collect(),
        has_dialogs: has_ui(&["confirm", "select", "input", "editor"]),
        has_components: has_ui(&["custom"]),
    }
}
