//! Everything that was seen of a package. The rules read this and nothing else.

use std::path::{Path, PathBuf};

use harness_core::{Failure, FailureKind, Mode, ModelRequest, Record};
use harness_driver::{Inventory, ToolInfo};

use crate::layout::NPM_ROOT;
use crate::manifest::Gap;
use crate::probe::Sighting;

/// Enough to tell the callers of a helper apart.
const ORIGIN_FRAMES: usize = 4;

#[derive(Default)]
pub(crate) struct Evidence {
    pub(crate) pi: String,
    pub(crate) name: String,
    pub(crate) gaps: Vec<Gap>,
    /// The entries of `pi.extensions`.
    pub(crate) listed_extensions: Vec<String>,
    pub(crate) dev_dependencies: Vec<String>,
    /// Whether `package.json` has `files`.
    pub(crate) has_files: bool,
    /// The source folder's files that the tarball lacks. Gathered only to explain a load error.
    pub(crate) left_out: Vec<PathBuf>,
    /// The package's root `index.ts` or `index.js`.
    pub(crate) index: Option<&'static str>,
    /// The homes through which Pi or Node may name the package's files.
    pub(crate) roots: Vec<PathBuf>,
    /// The run in RPC mode comes first.
    pub(crate) runs: Vec<Observation>,
}

/// One Pi process, from its start to its exit.
pub(crate) struct Observation {
    pub(crate) home: PathBuf,
    pub(crate) record: Record,
    /// What the package had loaded by the end; `None` if Pi never got ready.
    pub(crate) inventory: Option<Inventory>,
    /// The package's tools.
    pub(crate) tools: Vec<ToolInfo>,
    /// The first request of each of the turns that had the same prompt.
    pub(crate) repeated_requests: Vec<ModelRequest>,
    /// Each with the step that was under way.
    pub(crate) failures: Vec<(&'static str, Failure)>,
    pub(crate) sightings: Vec<Sighting>,
    /// The id and the command line of each process that outlived Pi.
    pub(crate) orphans: Vec<(u32, String)>,
}

impl Observation {
    pub(crate) fn new(mode: Mode, home: PathBuf) -> Self {
        let (inventory, tools, repeated_requests, failures, sightings, orphans) =
            Default::default();
        let record = Record::new(mode);
        Self { home, record, inventory, tools, repeated_requests, failures, sightings, orphans }
    }

    pub(crate) fn failed_with(&self, kind: FailureKind) -> bool {
        self.failures.iter().any(|(_, failure)| failure.kind == kind)
    }

    /// The errors that follow a forced result are the probe's doing.
    pub(crate) fn is_trusted(&self) -> bool {
        !self.sightings.contains(&Sighting::ForcedShut)
    }
}

impl Evidence {
    /// What the package had loaded in RPC mode.
    pub(crate) fn inventory(&self) -> Option<&Inventory> {
        self.runs.first()?.inventory.as_ref()
    }

    pub(crate) fn sightings(&self) -> impl Iterator<Item = (&Observation, &Sighting)> {
        self.runs.iter().flat_map(|run| run.sightings.iter().map(move |sighting| (run, sighting)))
    }

    /// `text` with the package's files named from its root, as its author knows them.
    pub(crate) fn shorten(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for root in &self.roots {
            let root = format!("{}/{NPM_ROOT}/", root.display());
            text = text.replace(&format!("file://{root}"), &root);
            text =
                text.replace(&format!("{root}node_modules/{}/", self.name), "").replace(&root, "");
        }
        text
    }

    pub(crate) fn file(&self, path: &Path) -> String {
        self.shorten(&path.to_string_lossy())
    }

    /// Tells one call in the code from any other, even on the same line.
    pub(crate) fn origin(&self, frames: &[String]) -> Option<String> {
        (!frames.is_empty())
            .then(|| self.shorten(&frames[..frames.len().min(ORIGIN_FRAMES)].join("\n")))
    }

    /// `file:line` of the innermost frame in the package itself, or else in a dependency.
    ///
    /// The column is left out: Pi's compiler keeps lines in place, but not columns.
    pub(crate) fn site<S: AsRef<str>>(&self, frames: &[S]) -> Option<String> {
        let installed = format!("/{NPM_ROOT}/node_modules/");
        let places = frames.iter().filter_map(|frame| {
            let frame = frame.as_ref().trim().strip_prefix("at ")?;
            let (_, path) = frame.split_once(&installed)?;
            Some(path.rsplit_once(':')?.0)
        });
        let own = format!("{}/", self.name);
        let mut own_places = places.clone().filter_map(|place| place.strip_prefix(&own));
        let own_place = own_places.find(|place| !place.starts_with("node_modules/"));
        own_place
            .map(str::to_owned)
            .or_else(|| Some(format!("node_modules/{}", places.into_iter().next()?)))
    }
}
