//! Reduces and replays the extensions of a `repro.json`.

mod evidence;
mod host;
mod model;
mod spec;
mod trial;

use std::path::Path;

use crate::drive::{Observer, Plan, Subject};
use crate::error::Error;
use crate::fingerprint::Fingerprints;
use crate::options::Options;
use crate::output::Folder;
use crate::progress::Progress;
use crate::report::{Kind, Report, Trial, damaged};
use crate::search;
use crate::summary::{Minimality, Summary};
use host::Host;
use spec::{Extension, Spec, folder_of};

pub(crate) async fn reduce(
    file: &Path,
    options: &Options,
    mut observer: Observer<'_>,
) -> Result<Summary, Error> {
    let mut spec = Spec::read(file)?;
    let host = Host::choose(options.pi.as_deref(), spec.pi.as_ref(), folder_of(file));
    let host = observer.prepare(host).await?;
    spec.pi = Some(host.program.clone());
    let inputs = Fingerprints::take(spec.files())?;
    Conflict::new(spec, host).run(Kind::Reduce, inputs, options, observer).await
}

pub(crate) async fn replay(
    file: &Path,
    report: &Report<serde_json::Value>,
    options: &Options,
    mut observer: Observer<'_>,
) -> Result<Summary, Error> {
    let spec = report.scenario::<Spec>(file)?.with_only(&report.findings.selected);
    spec.check().map_err(|flaw| damaged(file, flaw))?;
    if !spec.extensions.iter().map(|extension| &extension.id).eq(&report.findings.selected) {
        return Err(damaged(file, "`selected` does not match the scenario's extensions"));
    }
    let program = spec.pi.as_ref().ok_or_else(|| damaged(file, "it names no Pi"))?;
    let inputs = report.fingerprints.only(spec.files());
    let inputs =
        inputs.map_err(|path| damaged(file, format!("{} has no fingerprint", path.display())))?;

    // Files first: asking a changed Pi for its version would run it.
    Error::refuse_drift(inputs.changes())?;
    let host = observer.prepare(Host::choose(None, Some(program), folder_of(file))).await?;
    Error::refuse_drift(report.host.changes(&host.versions))?;
    Conflict::new(spec, host).run(Kind::Replay, inputs, options, observer).await
}

struct Conflict {
    spec: Spec,
    host: Host,
    atom_of: Vec<Option<usize>>,
}

impl Conflict {
    fn new(spec: Spec, host: Host) -> Self {
        Self { atom_of: spec.atoms(), spec, host }
    }

    async fn run(
        self,
        kind: Kind,
        inputs: Fingerprints,
        options: &Options,
        mut observer: Observer<'_>,
    ) -> Result<Summary, Error> {
        let (repetitions, max_trials) = (self.spec.repetitions, self.spec.max_trials);
        let (jobs, search) = (options.jobs, search::reduction);
        let plan = Plan { search, repetitions, max_trials, jobs, inputs: &inputs };
        let (command, plan) = match kind {
            Kind::Reduce => ("reduce", plan),
            _ => ("replay", Plan { search: search::replay, ..plan }),
        };
        let folder = Folder::create(options.out.as_deref(), command)?;
        let (pi, out) = (self.host.versions.pi.clone(), folder.path().to_owned());
        (observer.progress)(Progress::Started { pi, out });

        let (_, mut findings) = plan.run(&self, &mut observer).await;
        if kind == Kind::Replay {
            findings.minimality = Minimality::NotChecked;
        }
        folder.write_json("scenario.json", &self.spec.with_only(&findings.selected))?;
        Report::new(kind, findings, self.host.versions, inputs, self.spec).save(&folder)
    }

    fn kept(&self, atoms: &[usize]) -> impl Iterator<Item = &Extension> {
        let all = self.spec.extensions.iter().zip(&self.atom_of);
        all.filter(|(_, atom)| atom.is_none_or(|atom| atoms.contains(&atom))).map(|(kept, _)| kept)
    }
}

impl Subject for Conflict {
    fn atoms(&self) -> usize {
        self.atom_of.iter().flatten().max().map_or(0, |last| last + 1)
    }

    fn selected(&self, atoms: &[usize]) -> Vec<String> {
        self.kept(atoms).map(|extension| extension.id.clone()).collect()
    }

    async fn trial(&self, atoms: &[usize]) -> Trial {
        let paths: Vec<_> = self.kept(atoms).map(|extension| extension.path.as_path()).collect();
        trial::run(&self.spec, &self.host, &paths).await
    }
}
