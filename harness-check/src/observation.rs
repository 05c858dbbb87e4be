//! What was seen of one trial.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harness_core::record::{ExtensionError, Mark};
use harness_core::{Failure, FailureKind, ModelRequest, Record, ToolCall};
use harness_driver::{Inventory, ToolInfo};
use serde_json::Value;

use crate::probe::Sighting;
use crate::trial::{Setup, Source, Step};

/// One session of Pi, from its start to its end.
///
/// Steps are counted from 1. Start-up is step 0, and the shutdown is the step after the last.
#[derive(Clone)]
pub(crate) struct Observation {
    pub(crate) setup: Setup,
    /// The steps that were taken.
    pub(crate) steps: Vec<Step>,
    /// How long the record was when each of those began, and then the shutdown.
    pub(crate) marks: Vec<Mark>,
    pub(crate) home: PathBuf,
    pub(crate) record: Record,
    /// What the package had loaded by the end; `None` if Pi never got ready.
    pub(crate) inventory: Option<Inventory>,
    /// The package's tools.
    pub(crate) tools: Vec<ToolInfo>,
    /// The first request of each of the turns that had the same prompt.
    pub(crate) repeated_requests: Vec<ModelRequest>,
    pub(crate) failures: Vec<Stop>,
    /// Each with its step.
    pub(crate) sightings: Vec<(usize, Sighting)>,
    /// The id and the command line of each process that outlived Pi.
    pub(crate) orphans: Vec<(u32, String)>,
    /// The ids from earlier results that steps used.
    pub(crate) recalled: Vec<String>,
    /// What was done, as a scenario's script.
    pub(crate) script: Vec<Value>,
}

/// A failure of the run.
#[derive(Clone)]
pub(crate) struct Stop {
    pub(crate) step: usize,
    /// What was under way, in words.
    pub(crate) during: &'static str,
    pub(crate) failure: Failure,
}

/// A step of a run.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub(crate) run: &'a Observation,
    pub(crate) step: usize,
}

impl<'a> Moment<'a> {
    /// What the user did, unless this is start-up or the shutdown.
    pub(crate) fn taken(self) -> Option<&'a Step> {
        self.run.steps.get(self.step.checked_sub(1)?)
    }

    /// This step and those before it.
    pub(crate) fn steps_so_far(self) -> &'a [Step] {
        &self.run.steps[..self.step.min(self.run.steps.len())]
    }

    /// What the package took data from in this step, or looked for. The `true` ones are folders.
    pub(crate) fn sources(self) -> Vec<(Source, bool)> {
        let seen = self.sightings().filter_map(|sighting| match sighting {
            Sighting::Program { name, .. } => Some((Source::Program(name.clone()), false)),
            Sighting::Sought { path, is_folder } => {
                Some((Source::File(self.run.name_of(path)?), *is_folder))
            }
            _ => None,
        });
        let requests =
            self.run.timed("http", &self.run.record.http).filter(|(at, _)| at.step == self.step);
        let all = requests.map(|(_, request)| (Source::server(&request.url), false)).chain(seen);
        Vec::from_iter(
            all.filter(|(source, _)| Source::is_lasting(&source.to_string()))
                .collect::<BTreeSet<_>>(),
        )
    }

    pub(crate) fn sightings(self) -> impl Iterator<Item = &'a Sighting> {
        self.run.sightings.iter().filter(move |(step, _)| *step == self.step).map(|(_, seen)| seen)
    }
}

impl Observation {
    pub(crate) fn new(setup: Setup, home: PathBuf) -> Self {
        Self {
            record: Record::new(setup.mode),
            setup,
            steps: Vec::new(),
            marks: Vec::new(),
            home,
            inventory: None,
            tools: Vec::new(),
            repeated_requests: Vec::new(),
            failures: Vec::new(),
            sightings: Vec::new(),
            orphans: Vec::new(),
            recalled: Vec::new(),
            script: Vec::new(),
        }
    }

    pub(crate) fn at(&self, step: usize) -> Moment<'_> {
        Moment { run: self, step }
    }

    pub(crate) fn sightings(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Moment<'_>, &Sighting)> + Clone {
        self.sightings.iter().map(|(step, sighting)| (self.at(*step), sighting))
    }

    /// The items of the record's list with this key, each with its step.
    pub(crate) fn timed<'a, T>(
        &'a self,
        key: &'static str,
        items: &'a [T],
    ) -> impl Iterator<Item = (Moment<'a>, &'a T)> {
        let step_of =
            move |index| self.marks.partition_point(|mark| mark.position_of(key) <= index);
        items.iter().enumerate().map(move |(index, item)| (self.at(step_of(index)), item))
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (Moment<'_>, &ToolCall)> {
        self.timed("toolCalls", &self.record.tool_calls)
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = (Moment<'_>, &ExtensionError)> {
        self.timed("extensionErrors", &self.record.extension_errors)
    }

    /// Whether the package's tools and commands were run, and it was contained.
    pub(crate) fn is_deep(&self) -> bool {
        self.setup.world.is_some()
    }

    /// The working directory.
    pub(crate) fn cwd(&self) -> PathBuf {
        self.home.with_file_name("project")
    }

    /// A file in the run's folders, as a scenario names it.
    pub(crate) fn name_of(&self, path: &str) -> Option<String> {
        let within =
            |folder: &Path| Some(Path::new(path).strip_prefix(folder).ok()?.to_str()?.to_owned());
        within(&self.cwd()).or_else(|| Some(format!("~/{}", within(&self.home)?)))
    }

    pub(crate) fn failed_with(&self, kind: FailureKind) -> bool {
        self.failures.iter().any(|stop| stop.failure.kind == kind)
    }
}
