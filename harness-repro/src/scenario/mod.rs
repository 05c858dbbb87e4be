//! Reduces a failing scenario file, and replays the result.

mod parts;
mod target;
mod writer;

use std::path::{Path, PathBuf};

use harness_core::{FailureKind, Mode};
use harness_document::Document;
use harness_process::internal::Context;
use harness_process::{Selection, Toolchain};
use harness_scenario::{CaseFailure, RunOptions, Scenario, Snapshots};
use serde::{Deserialize, Serialize};

use crate::drive::{Observer, Plan, Subject};
use crate::error::Error;
use crate::fingerprint::Fingerprints;
use crate::options::Options;
use crate::output::Folder;
use crate::progress::Progress;
use crate::report::{Findings, Kind, Report, Trial, Versions, damaged};
use crate::search::{self, State, Verdict};
use crate::summary::{Minimality, Status, Summary};
use parts::{Parts, same_place};
use target::Target;

const WRITTEN: &str = "reduced.pi.yaml";
const REPETITIONS: usize = 2;
const MAX_TRIALS: usize = 2000;

/// A report's `scenario`: the file that was written, and how it fails.
#[derive(Serialize, Deserialize)]
struct Stored {
    file: PathBuf,
    /// The folder of Pi's package.
    pi: PathBuf,
    mode: Mode,
    target: Target,
}

pub(crate) async fn reduce(
    file: &Path,
    options: &Options,
    mut observer: Observer<'_>,
) -> Result<Summary, Error> {
    let document = Document::read(file)?;
    let scenarios = Scenario::from_document(&document)?;
    let selection = Selection::new().project(scenarios[0].folder());
    let selection = options.pi.iter().fold(selection, Selection::pi);
    let toolchain = observer.prepare(async { Ok(Toolchain::resolve(&selection).await?) }).await?;
    let folder = begin(options, "reduce", &toolchain, &mut observer)?;
    let save = |findings, inputs, stored: Option<Stored>| {
        let scenario = stored.as_ref().map(|stored| stored.file.clone());
        let report =
            Report::new(Kind::ReduceScenario, findings, versions(&toolchain), inputs, stored);
        Ok(Summary { scenario, ..report.save(&folder)? })
    };

    let mut trials = 0;
    let found = observer.prepare(first_failure(scenarios, &toolchain, &mut trials)).await;
    let (scenario, mode, failure) = match found {
        Ok(Some(found)) => found,
        Ok(None) => {
            let findings = nothing(Status::NotReproduced, "every scenario passed", trials);
            return save(findings, Fingerprints::default(), None);
        }
        Err(Error::Interrupted) => {
            let findings = nothing(Status::Interrupted, "it was interrupted", trials);
            return save(findings, Fingerprints::default(), None);
        }
        Err(error) => return Err(error),
    };
    let (test, headline) = (scenario.name().to_owned(), target::headline(&failure));
    (observer.progress)(Progress::Target { test, mode, kind: failure.kind, headline });

    let inputs = fingerprints(&scenario)?;
    let conditions = Conditions { toolchain: &toolchain, mode, target: Target::of(&failure) };
    let whole = Whole { parts: Parts::new(document, scenario, mode), conditions };
    let (best, mut findings) =
        plan(search::reduction, options, &inputs).run(&whole, &mut observer).await;
    findings.trials += trials;
    if findings.status == Status::NotReproduced {
        findings.status = Status::Unresolved;
        findings.reason = Some("the scenario failed once, and then passed".to_owned());
    }

    let reduced = whole.parts.with_only(&best)?;
    let written = Written::new(&reduced, &folder, whole.conditions, findings.selected.clone())?;
    let inputs = fingerprints(&written.scenario)?;
    if findings.status == Status::Reproduced {
        let (_, last) = plan(search::written, options, &inputs).run(&written, &mut observer).await;
        findings.trials += last.trials;
        findings.candidates.extend(last.candidates);
        if last.status != Status::Reproduced {
            let is_absent = last.status == Status::NotReproduced;
            findings.status = if is_absent { Status::Unresolved } else { last.status };
            findings.minimality = Minimality::Inconclusive;
            findings.reason = last.reason.map(|reason| format!("in the written file, {reason}"));
        }
    }
    save(findings, inputs, Some(written.stored()))
}

pub(crate) async fn replay(
    file: &Path,
    report: &Report<serde_json::Value>,
    options: &Options,
    mut observer: Observer<'_>,
) -> Result<Summary, Error> {
    let stored = report.scenario::<Option<Stored>>(file)?.ok_or_else(|| {
        Error::Invalid(format!("{}: that reduction found no failure to replay", file.display()))
    })?;
    let inputs = report.fingerprints.clone();
    inputs.only([&*stored.file]).map_err(|_| damaged(file, "the scenario has no fingerprint"))?;
    Error::refuse_drift(inputs.changes())?;
    let selection = Selection::new().pi(stored.pi.to_string_lossy());
    let toolchain = observer.prepare(async { Ok(Toolchain::resolve(&selection).await?) }).await?;
    Error::refuse_drift(report.host.changes(&versions(&toolchain)))?;

    let written = Written {
        scenario: Scenario::read(&stored.file)?.remove(0),
        conditions: Conditions { toolchain: &toolchain, mode: stored.mode, target: stored.target },
        selected: report.findings.selected.clone(),
    };
    let folder = begin(options, "replay", &toolchain, &mut observer)?;
    let (_, findings) = plan(search::replay, options, &inputs).run(&written, &mut observer).await;
    let findings = Findings { minimality: Minimality::NotChecked, ..findings };
    let report =
        Report::new(Kind::ReplayScenario, findings, versions(&toolchain), inputs, written.stored());
    Ok(Summary { scenario: Some(stored.file), ..report.save(&folder)? })
}

fn begin(
    options: &Options,
    command: &str,
    toolchain: &Toolchain,
    observer: &mut Observer<'_>,
) -> Result<Folder, Error> {
    let folder = Folder::create(options.out.as_deref(), command)?;
    let (pi, out) = (toolchain.pi().version.clone(), folder.path().to_owned());
    (observer.progress)(Progress::Started { pi, out });
    Ok(folder)
}

async fn first_failure(
    scenarios: Vec<Scenario>,
    toolchain: &Toolchain,
    trials: &mut usize,
) -> Result<Option<(Scenario, Mode, CaseFailure)>, Error> {
    for scenario in scenarios {
        for mode in scenario.modes().unwrap_or(&[Mode::Session]).to_vec() {
            *trials += 1;
            let result = scenario.run(mode, toolchain, &run_options()).await;
            let Some(failure) = result.failures.first() else { continue };
            return match failure.kind {
                FailureKind::Setup => Err(Error::Setup(failure.message.clone())),
                FailureKind::Invalid => {
                    Err(Error::Invalid(harness_scenario::report::explain(&result, false)))
                }
                _ => Ok(Some((scenario, mode, failure.clone()))),
            };
        }
    }
    Ok(None)
}

fn nothing(status: Status, reason: &str, trials: usize) -> Findings {
    let (minimality, reason) = (Minimality::Inconclusive, Some(reason.to_owned()));
    Findings { status, selected: Vec::new(), minimality, reason, trials, candidates: Vec::new() }
}

fn plan<'a>(
    search: fn(usize, usize, &[Verdict]) -> State,
    options: &Options,
    inputs: &'a Fingerprints,
) -> Plan<'a> {
    Plan { search, repetitions: REPETITIONS, max_trials: MAX_TRIALS, jobs: options.jobs, inputs }
}

fn fingerprints(scenario: &Scenario) -> Result<Fingerprints, Error> {
    let extensions = writer::extension_files(scenario);
    Fingerprints::take(extensions.iter().map(PathBuf::as_path).chain([scenario.source().path()]))
}

fn versions(toolchain: &Toolchain) -> Versions {
    Versions::new(&toolchain.pi().version, &toolchain.node().version)
}

fn run_options() -> RunOptions {
    RunOptions::new().snapshots(Snapshots::Keep)
}

/// What every candidate runs on, and the failure that it is tried for.
struct Conditions<'a> {
    toolchain: &'a Toolchain,
    mode: Mode,
    target: Target,
}

impl Conditions<'_> {
    async fn trial(&self, scenario: &Scenario) -> Trial {
        self.target.judge(&scenario.run(self.mode, self.toolchain, &run_options()).await)
    }
}

/// The failing scenario, as the user wrote it.
struct Whole<'a> {
    parts: Parts,
    conditions: Conditions<'a>,
}

impl Subject for Whole<'_> {
    fn atoms(&self) -> usize {
        self.parts.count()
    }

    fn selected(&self, atoms: &[usize]) -> Vec<String> {
        self.parts.names(atoms)
    }

    async fn trial(&self, atoms: &[usize]) -> Trial {
        match self.parts.with_only(atoms) {
            Ok(scenario) => self.conditions.trial(&scenario).await,
            Err(invalid) => target::different(&format!("invalid: {}", invalid.problem)),
        }
    }
}

/// The reduced scenario, as read back from its file.
struct Written<'a> {
    scenario: Scenario,
    conditions: Conditions<'a>,
    selected: Vec<String>,
}

impl<'a> Written<'a> {
    fn new(
        reduced: &Scenario,
        folder: &Folder,
        mut conditions: Conditions<'a>,
        selected: Vec<String>,
    ) -> Result<Self, Error> {
        let (source, pi) = (reduced.source().path(), &conditions.toolchain.pi().version);
        let text = format!("# Reduced from {source:?} on Pi {pi}.\n{}", writer::yaml(reduced));
        let scenario = Scenario::read(&folder.write(WRITTEN, text)?)?.remove(0);
        let snapshot = reduced.snapshot_path(conditions.mode);
        if snapshot.is_file() {
            let content = std::fs::read(&snapshot).cannot("read", &snapshot)?;
            folder.write(scenario.snapshot_path(conditions.mode), content)?;
        }
        conditions.target.place = conditions
            .target
            .place
            .and_then(|place| same_place(reduced.node(), scenario.node(), &place));
        Ok(Self { scenario, conditions, selected })
    }

    fn stored(&self) -> Stored {
        let Conditions { toolchain, mode, target } = &self.conditions;
        let (file, pi) = (self.scenario.source().path().to_owned(), toolchain.pi().dir.clone());
        Stored { file, pi, mode: *mode, target: target.clone() }
    }
}

impl Subject for Written<'_> {
    fn atoms(&self) -> usize {
        0
    }

    fn selected(&self, _: &[usize]) -> Vec<String> {
        self.selected.clone()
    }

    async fn trial(&self, _: &[usize]) -> Trial {
        self.conditions.trial(&self.scenario).await
    }
}
