//! Runs again what a change affects.
//!
//! File events only say when to look. What changed comes from comparing each input with how it was
//! before the last run, so a lost, doubled or unrelated event cannot give a wrong answer.

mod alarm;
mod inputs;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use harness_document::Invalid;
use harness_process::{Cache, SetupError};
use indexmap::IndexMap;

use super::discover::{discover, search};
use super::event::{Event, Reporter};
use super::schedule::Schedule;
use super::select::{Case, Filter, Suite};
use super::summary::Summary;
use crate::result::Status;
use alarm::Alarm;
use inputs::{Input, State};

/// After this many runs in a row during which a data file changed, it is taken to be their output.
const MOST_ECHOES: usize = 3;

/// A suite that follows the disk. Call [`run`](Self::run) and [`changed`](Self::changed) in turn.
pub struct Watch {
    paths: Vec<PathBuf>,
    filter: Filter,
    reports: Vec<PathBuf>,
    alarm: Alarm,
    files: IndexMap<PathBuf, File>,
    /// Each input as the last run saw it; `None` if that is not known.
    seen: BTreeMap<Input, Option<State>>,
    /// For each input, during how many runs in a row it has changed.
    echoes: BTreeMap<Input, usize>,
    has_run: bool,
}

struct File {
    /// The cases are taken out of it.
    rest: Suite,
    /// Whether `rest` is yet to be reported.
    is_new: bool,
    cases: Vec<Tracked>,
}

struct Tracked {
    case: Case,
    declared: BTreeSet<Input>,
    imported: BTreeSet<Input>,
    due: bool,
    failed: bool,
}

impl Tracked {
    fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.declared.iter().chain(&self.imported)
    }
}

impl File {
    fn read(path: &Path, filter: &Filter) -> Self {
        let mut rest = Suite::load(&[path.to_owned()], filter);
        let track = |case| Tracked {
            declared: inputs::declared(&case),
            imported: BTreeSet::new(),
            case,
            due: true,
            failed: false,
        };
        let cases = rest.cases.drain(..).map(track).collect();
        Self { rest, is_new: true, cases }
    }

    fn problem(&self) -> Option<&str> {
        self.rest.invalid.first().map(|Invalid { problem, .. }| problem.message.as_str())
    }
}

impl Watch {
    /// Watches the scenarios that `paths` and `filter` select. Writes to `reports` are no changes.
    pub fn new(
        paths: &[PathBuf],
        filter: &Filter,
        reports: &[PathBuf],
    ) -> Result<Self, SetupError> {
        discover(paths)?;
        let mut watch = Self {
            paths: paths.to_vec(),
            filter: filter.clone(),
            reports: reports.to_vec(),
            alarm: Alarm::new()?,
            files: IndexMap::new(),
            seen: BTreeMap::new(),
            echoes: BTreeMap::new(),
            has_run: false,
        };
        watch.survey()?;
        Ok(watch)
    }

    /// Runs what is due: everything at first, then what changes affect and what a run left undone.
    pub async fn run(
        &mut self,
        schedule: &Schedule,
        reporter: &mut dyn Reporter,
        interrupt: impl Future<Output = ()>,
    ) -> Summary {
        let mut suite = Suite::default();
        let mut due = Vec::new();
        for file in self.files.values_mut() {
            if std::mem::take(&mut file.is_new) {
                suite.invalid.extend(file.rest.invalid.iter().cloned());
                suite.excluded += file.rest.excluded;
                suite.filtered_out += file.rest.filtered_out;
                suite.in_other_shards += file.rest.in_other_shards;
            }
            due.extend(file.cases.iter_mut().filter(|tracked| tracked.due));
        }
        let pis = &self.filter.pis;
        due.sort_by_key(|tracked| pis.iter().position(|pi| Some(pi) == tracked.case.pi.as_ref()));
        suite.cases = due.iter().map(|tracked| tracked.case.clone()).collect();

        let mut schedule = schedule.clone();
        schedule.options = schedule.options.track_sources(true);
        let cache = Cache::locate().ok();
        let mut learner = Learner { due, first: suite.invalid.len(), cache, reporter };
        let started = SystemTime::now();
        let summary = suite.run(&schedule, &mut learner, interrupt).await;
        self.take_stock(started);
        summary
    }

    /// Waits until there is something to run or a scenario has gone, and gives the files that changed.
    pub async fn changed(&mut self) -> Result<Vec<PathBuf>, SetupError> {
        loop {
            let changed = self.survey()?;
            if !changed.is_empty() {
                return Ok(changed.into_iter().collect());
            }
            self.alarm.ring().await?;
        }
    }

    /// Whether [`run`](Self::run) has anything to do.
    pub fn is_due(&self) -> bool {
        let is_invalid = |file: &File| file.is_new && file.problem().is_some();
        !self.has_run
            || self.files.values().any(is_invalid)
            || self.tracked().any(|tracked| tracked.due)
    }

    /// How many files are invalid and how many cases failed their last run, in all.
    pub fn failing(&self) -> usize {
        let invalid = self.files.values().filter(|file| file.problem().is_some()).count();
        invalid + self.tracked().filter(|tracked| tracked.failed).count()
    }

    fn tracked(&self) -> impl Iterator<Item = &Tracked> {
        self.files.values().flat_map(|file| &file.cases)
    }

    fn inputs(&self) -> BTreeSet<Input> {
        let of_cases: BTreeSet<_> = self.tracked().flat_map(Tracked::inputs).collect();
        self.files.keys().cloned().map(Input::File).chain(of_cases.into_iter().cloned()).collect()
    }

    /// Notes the inputs that a run has brought to light, and sets aside what it wrote itself.
    fn take_stock(&mut self, started: SystemTime) {
        self.has_run = true;
        let mut earlier = std::mem::take(&mut self.seen);
        let echoes = std::mem::take(&mut self.echoes);
        for input in self.inputs() {
            let now = input.state(&self.reports);
            let before = earlier
                .remove(&input)
                .unwrap_or_else(|| Some(now.clone()).filter(|now| !now.is_newer_than(started)));
            let mut seen = Some(now);
            if before != seen && !matches!(input, Input::Snapshot(_)) {
                let count = echoes.get(&input).map_or(1, |count| count + 1);
                self.echoes.insert(input.clone(), count);
                if count < MOST_ECHOES || input.is_code() {
                    seen = before;
                }
            }
            self.seen.insert(input, seen);
        }
    }

    /// Brings the suite up to date with the disk, and listens wherever it could change next.
    fn survey(&mut self) -> Result<BTreeSet<PathBuf>, SetupError> {
        let mut changed = BTreeSet::new();
        loop {
            let (found, known) = (search(&self.paths), changed.len());
            self.update(found.files, &mut changed);
            let of_inputs = self.seen.values().flatten().flat_map(|state| &state.folders);
            let paths = self.paths.iter().map(PathBuf::as_path);
            let paths = paths.chain(self.seen.keys().map(Input::path));
            let listens_anew = self.alarm.aim(found.folders.iter().chain(of_inputs), paths)?;
            // A look that met a change may have seen half of it, such as a listed file that has gone.
            if !listens_anew && changed.len() == known {
                return Ok(changed);
            }
        }
    }

    fn update(&mut self, found: Vec<PathBuf>, changed: &mut BTreeSet<PathBuf>) {
        let stale = self.stale_inputs();
        let mut earlier = std::mem::take(&mut self.files);
        for path in found {
            let own = Input::File(path.clone());
            let file = match earlier.swap_remove(&path).filter(|_| !stale.contains_key(&own)) {
                Some(file) if file.problem().is_none() => file,
                old => {
                    // Before it is read, so that a write in between shows as a change.
                    self.seen.entry(own).or_insert_with_key(|own| Some(own.state(&self.reports)));
                    let new = File::read(&path, &self.filter);
                    // A file may be invalid for want of another, such as its fixture.
                    old.filter(|old| old.problem() == new.problem()).unwrap_or_else(|| {
                        changed.insert(path.clone());
                        new
                    })
                }
            };
            self.files.insert(path, file);
        }
        changed.extend(earlier.into_keys());
        for tracked in self.files.values_mut().flat_map(|file| &mut file.cases) {
            let causes: Vec<_> = tracked.inputs().filter_map(|input| stale.get(input)).collect();
            if !causes.is_empty() {
                // A package's manifest may now name other files.
                (tracked.due, tracked.declared) = (true, inputs::declared(&tracked.case));
                changed.extend(causes.into_iter().cloned());
            }
        }
        let inputs = self.inputs();
        self.seen.retain(|input, _| inputs.contains(input));
        for input in inputs {
            self.seen.entry(input).or_insert_with_key(|input| Some(input.state(&self.reports)));
        }
    }

    /// The inputs that differ from when they were last seen, each with a file that shows it.
    fn stale_inputs(&mut self) -> BTreeMap<Input, PathBuf> {
        let mut stale = BTreeMap::new();
        for (input, seen) in &mut self.seen {
            let now = input.state(&self.reports);
            if let Some(file) = now.change_since(seen.as_ref(), input) {
                stale.insert(input.clone(), file);
            }
            *seen = Some(now);
        }
        stale
    }
}

/// Passes events on, and learns from results what each case imports.
struct Learner<'a> {
    due: Vec<&'a mut Tracked>,
    /// The index of the first result that is a case's.
    first: usize,
    cache: Option<Cache>,
    reporter: &'a mut dyn Reporter,
}

impl Reporter for Learner<'_> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        if let Event::Result { index, result } = event
            && let Some(index) = index.checked_sub(self.first)
        {
            let at = index % self.due.len();
            let (tracked, failed) = (&mut *self.due[at], result.status != Status::Passed);
            if std::mem::take(&mut tracked.due) {
                tracked.failed = false;
                // A run that failed may have stopped short of its imports.
                tracked.imported.retain(|_| failed);
            }
            tracked.failed |= failed;
            let is_cached = |path: &Path| {
                self.cache.as_ref().is_some_and(|cache| path.starts_with(cache.root()))
            };
            let own = result.sources.iter().filter(|path| !is_cached(path));
            tracked.imported.extend(own.map(|path| Input::of_source(path)));
        }
        self.reporter.report(event)
    }
}
