//! Chooses what a suite runs.

use std::path::PathBuf;
use std::str::FromStr;

use harness_core::Mode;
use harness_document::Invalid;

use super::discover::discover;
use crate::scenario::Scenario;

/// One of several parts of a suite, written `I/N` with `I` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index @ 1.., count)) if index <= count => Ok(Self { index, count }),
            _ => Err(format!("`{text}` is no shard: write I/N, with I from 1 to N")),
        }
    }
}

/// Narrows a suite.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Replace the default mode, and narrow a scenario's own list.
    pub modes: Vec<Mode>,
    /// Keeps the scenarios whose name contains this.
    pub name: Option<String>,
    /// Keeps one part.
    pub shard: Option<Shard>,
    /// The Pi versions or paths to run on; the usual choice if empty.
    pub pis: Vec<String>,
}

/// A scenario in one mode, on one Pi.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The scenario.
    pub scenario: Scenario,
    /// The mode.
    pub mode: Mode,
    /// The Pi that was asked for, if one was.
    pub pi: Option<String>,
}

/// Everything that a run of some files would do.
///
/// ```
/// use harness_scenario::{Filter, Reporter, Schedule, Suite, Verdict};
///
/// # #[tokio::main]
/// # async fn main() {
/// let suite = Suite::find(&["../examples/gate".into()], &Filter::default());
/// let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
/// let summary = suite.run(&Schedule::default(), &mut reporters, std::future::pending()).await;
/// assert_eq!(summary.verdict(), Verdict::Passed);
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suite {
    /// What will run.
    pub cases: Vec<Case>,
    /// The files that cannot. No filter hides them.
    pub invalid: Vec<Invalid>,
    /// How many cases the filter's modes left out.
    pub excluded: usize,
    /// How many cases are left to other shards.
    pub in_other_shards: usize,
    /// How many scenarios the filter's name left out.
    pub filtered_out: usize,
    /// Why there is no suite at all.
    pub refusal: Option<String>,
}

impl Suite {
    /// [Discovers](crate::discover) the files in `paths`, reads them and applies `filter`.
    pub fn find(paths: &[PathBuf], filter: &Filter) -> Self {
        discover(paths).map_or_else(Self::refused, |files| Self::load(&files, filter))
    }

    /// A suite whose run does nothing but tell reporters of `error`.
    pub fn refused(error: impl ToString) -> Self {
        Self { refusal: Some(error.to_string()), ..Self::default() }
    }

    /// Why there is nothing to run, unless that is as it should be.
    pub fn error(&self) -> Option<String> {
        // A small suite may leave one shard empty, which must not fail a CI matrix.
        let is_empty =
            self.cases.is_empty() && self.invalid.is_empty() && self.in_other_shards == 0;
        let why = match self {
            Self { excluded: 1.., .. } => "the modes that were asked for exclude them all",
            Self { filtered_out: 1.., .. } => "no name contains the filter's text",
            _ => "none was found; their files end in .pi.yaml, .pi.yml, .pi.json or .pi.jsonc",
        };
        self.refusal.clone().or_else(|| is_empty.then(|| format!("no scenarios to run: {why}")))
    }

    /// Reads `files` and applies `filter`.
    pub fn load(files: &[PathBuf], filter: &Filter) -> Self {
        let mut suite = Self::default();
        let mut scenarios = Vec::new();
        for file in files {
            match Scenario::read(file) {
                Ok(read) => scenarios.extend(read),
                Err(invalid) => suite.invalid.push(invalid),
            }
        }
        let is_unwanted = |scenario: &mut Scenario| {
            filter.name.as_ref().is_some_and(|name| !scenario.name().contains(name))
        };
        suite.filtered_out = scenarios.extract_if(.., is_unwanted).count();
        let mine = filter.shard.map(|shard| shard.members(&scenarios));
        let pis: Vec<_> = if filter.pis.is_empty() {
            vec![None]
        } else {
            distinct(&filter.pis).into_iter().map(Some).collect()
        };
        // One Pi after another, so that its warm hosts are reused.
        for pi in pis {
            for (index, scenario) in scenarios.iter().enumerate() {
                let (modes, excluded) = modes_of(scenario, &distinct(&filter.modes));
                if mine.as_ref().is_some_and(|mine| !mine[index]) {
                    suite.in_other_shards += modes.len();
                    continue;
                }
                suite.excluded += excluded;
                suite.cases.extend(modes.into_iter().map(|mode| Case {
                    scenario: scenario.clone(),
                    mode,
                    pi: pi.clone(),
                }));
            }
        }
        suite
    }
}

fn distinct<T: Clone + PartialEq>(items: &[T]) -> Vec<T> {
    items
        .iter()
        .enumerate()
        .filter(|(index, item)| !items[..*index].contains(item))
        .map(|(_, item)| item.clone())
        .collect()
}

fn modes_of(scenario: &Scenario, asked: &[Mode]) -> (Vec<Mode>, usize) {
    match (scenario.modes(), asked) {
        (None, []) => (vec![Mode::Session], 0),
        (None, modes) | (Some(modes), []) => (modes.to_vec(), 0),
        (Some(own), _) => {
            let kept: Vec<_> = own.iter().copied().filter(|mode| asked.contains(mode)).collect();
            let excluded = own.len() - kept.len();
            (kept, excluded)
        }
    }
}

impl Shard {
    /// Whether each scenario is in this shard. It goes by a hash of the names of the file and the
    /// scenario, so neither the checkout's path nor another scenario can move one.
    fn members(self, scenarios: &[Scenario]) -> Vec<bool> {
        use sha2::{Digest, Sha256};
        let is_mine = |scenario: &Scenario| {
            let file = scenario.source().path().file_name().unwrap_or_default().to_string_lossy();
            let digest = Sha256::digest(format!("{file}\n{}", scenario.name()));
            let number =
                digest.iter().take(4).fold(0, |number, byte| number << 8 | usize::from(*byte));
            number % self.count + 1 == self.index
        };
        scenarios.iter().map(is_mine).collect()
    }
}
