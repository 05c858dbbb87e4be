//! Everything that was seen of a package. The rules read this and nothing else.

use std::path::{Path, PathBuf};

use harness_core::record::Mark;
use harness_core::{Failure, FailureKind, Mode, ModelRequest, Record};
use harness_driver::{Inventory, ToolInfo};

use serde_json::{Map, Value};

use crate::layout::NPM_ROOT;
use crate::manifest::Gap;
use crate::probe::Sighting;

/// Enough to tell the callers of a helper apart.
const ORIGIN_FRAMES: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(crate) pi: String,
    pub(crate) name: String,
    pub(crate) gaps: Vec<Gap>,
    /// The entries of `pi.extensions`.
    pub(crate) listed_extensions: Vec<String>,
    pub(crate) dependencies: Vec<String>,
    pub(crate) dev_dependencies: Vec<String>,
    /// The installed copy.
    pub(crate) folder: PathBuf,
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
#[derive(Clone)]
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
    /// What was done, as the keys of a scenario.
    pub(crate) settings: Map<String, Value>,
    pub(crate) script: Vec<Value>,
    /// What only several steps together show.
    pub(crate) lapses: Vec<Lapse>,
}

/// A fault that the exploration saw by comparing.
#[derive(Clone)]
pub(crate) enum Lapse {
    /// `what` was `with` after a reload, and `without` one. A scenario shows it with this `script`.
    StateLost {
        what: String,
        after: String,
        with: String,
        without: String,
        script: Option<Vec<Value>>,
    },
    /// This file did not parse, and its text is gone.
    SettingsWiped { path: String, marker: &'static str },
    /// The package started another run after each of several aborts.
    RunsGoOn,
}

/// How much an [`Observation`] held at some point.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) mark: Mark,
    pub(crate) counts: [usize; 3],
}

impl Observation {
    pub(crate) fn new(mode: Mode, home: PathBuf) -> Self {
        Self {
            home,
            record: Record::new(mode),
            inventory: None,
            tools: Vec::new(),
            repeated_requests: Vec::new(),
            failures: Vec::new(),
            sightings: Vec::new(),
            orphans: Vec::new(),
            settings: Default::default(),
            script: Vec::new(),
            lapses: Vec::new(),
        }
    }

    /// This as it was at an earlier point.
    pub(crate) fn until(
        &self,
        Extent { mark, counts: [failures, sightings, lapses] }: Extent,
    ) -> Self {
        let mut earlier = Self { record: self.record.until(mark), ..self.clone() };
        earlier.failures.truncate(failures);
        earlier.sightings.truncate(sightings);
        earlier.lapses.truncate(lapses);
        earlier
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
        let mut text = without_pnpms_store(text);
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

    /// `file:line` of the first place where the package's source has one of these texts, for a fault with no stack.
    pub(crate) fn search(&self, texts: &[String]) -> Option<String> {
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.standard_filters(false)
            .sort_by_file_path(Path::cmp)
            .filter_entry(|entry| entry.file_name() != "node_modules");
        let is_source = |path: &PathBuf| {
            path.extension().is_some_and(|ending| {
                ["ts", "mts", "js", "mjs", "cjs"].iter().any(|one| ending == *one)
            })
        };
        let sources = walk.build().flatten().map(ignore::DirEntry::into_path).filter(is_source);
        let sources: Vec<_> =
            sources.filter_map(|path| Some((std::fs::read_to_string(&path).ok()?, path))).collect();
        texts.iter().find_map(|text| {
            sources.iter().find_map(|(source, path)| {
                let line =
                    source.lines().position(|line| line.replace('\'', "\"").contains(text))?;
                Some(format!("{}:{}", path.strip_prefix(&self.folder).ok()?.display(), line + 1))
            })
        })
    }

    /// Where the package defines a tool or a command.
    pub(crate) fn definition_of(&self, name: &str) -> Option<String> {
        self.search(&[
            format!("name: {name:?}"),
            format!("registerCommand({name:?}"),
            format!("{name:?}"),
        ])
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
        let frames: Vec<_> =
            frames.iter().map(|frame| without_pnpms_store(frame.as_ref())).collect();
        let places = frames.iter().filter_map(|frame| {
            let frame = frame.trim().strip_prefix("at ")?;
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

/// pnpm keeps each package in `.pnpm/ID/node_modules`, and links to it from where npm would put it.
fn without_pnpms_store(text: &str) -> String {
    let mut parts = text.split("/node_modules/.pnpm");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, part| {
        before + part.find("/node_modules/").map_or(part, |at| &part[at..])
    })
}
