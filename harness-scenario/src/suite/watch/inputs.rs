//! What a scenario's verdict depends on, and how a change to it shows.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use harness_core::internal::slashed;
use harness_process::internal::{RealPath, identity_and_change};
use serde_json::Value;

use crate::script::Template;
use crate::suite::discover::{is_scenario_file, walk};
use crate::suite::select::Case;
use crate::variables::Variables;

/// What a Pi package may hold beside extensions, as keys of its manifest and as folders.
const RESOURCES: [&str; 3] = ["skills", "prompts", "themes"];

/// Something on disk that a verdict depends on. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
    /// One file.
    File(PathBuf),
    /// A file, or a folder with all that it holds.
    Tree(PathBuf),
    /// The names of the modules in a folder where Pi looks for extensions.
    Modules(PathBuf),
    /// A stored snapshot, which the run itself may write.
    Snapshot(PathBuf),
}

/// An input as it is now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct State {
    files: BTreeSet<(PathBuf, Stamp)>,
    pub folders: Vec<PathBuf>,
}

/// Differs after any write, and after a file is replaced by one of the same age.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: Duration,
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        let (inode, changed) = identity_and_change(&file);
        Self { inode, size: file.len(), changed }
    }
}

impl Input {
    pub(super) fn path(&self) -> &Path {
        let (Self::File(path) | Self::Tree(path) | Self::Modules(path) | Self::Snapshot(path)) =
            self;
        path
    }

    /// Whether only a person would write it.
    pub(super) fn is_code(&self) -> bool {
        let is_json = self.path().extension().is_some_and(|end| end == "json");
        matches!(self, Self::File(path) if !is_json || is_scenario_file(path))
    }

    /// Looks at the disk. `reports` are the run's own, and never part of a folder.
    pub(super) fn state(&self, reports: &[PathBuf]) -> State {
        let mut state = State::default();
        let stamped = |path: &Path| {
            let file = path.metadata().ok().filter(|file| !file.is_dir())?;
            Some((path.to_owned(), file.into()))
        };
        let mut walk = match self {
            Self::Tree(folder) | Self::Modules(folder) if folder.is_dir() => walk(folder),
            _ => return State { files: stamped(self.path()).into_iter().collect(), ..state },
        };
        let names_only = matches!(self, Self::Modules(_));
        walk.standard_filters(false).follow_links(true).max_depth(names_only.then_some(2));
        for entry in walk.build().flatten() {
            let path = entry.path();
            if path.is_dir() {
                state.folders.push(entry.into_path());
            } else if names_only {
                let is_entry = entry.depth() == 1 || path.file_stem() == Some("index".as_ref());
                if is_entry && path.extension().is_some_and(|end| end == "ts" || end == "js") {
                    state.files.insert((entry.into_path(), Stamp::default()));
                }
            } else if !is_output(path, reports) {
                state.files.extend(stamped(path));
            }
        }
        state
    }

    /// The input that a file stands for which Pi read or looked for.
    pub(super) fn of_source(path: &Path) -> Self {
        // An install replaces a package's manifest, so that one file speaks for thousands.
        let parts: Vec<_> = path.iter().collect();
        let Some(modules) = parts.iter().position(|part| *part == "node_modules") else {
            return Self::File(path.to_owned());
        };
        let is_scope =
            parts.get(modules + 1).is_some_and(|name| name.as_encoded_bytes()[0] == b'@');
        let package: PathBuf = parts.iter().take(modules + 2 + usize::from(is_scope)).collect();
        Self::File(package.join("package.json"))
    }
}

impl State {
    /// If `input` has changed since `earlier`, a path that shows it.
    pub(super) fn change_since(&self, earlier: Option<&Self>, input: &Input) -> Option<PathBuf> {
        let Some(earlier) = earlier else { return Some(input.path().to_owned()) };
        let file = self.files.symmetric_difference(&earlier.files).next().map(|(path, _)| path);
        // A run makes the folder of its snapshots, which must not count.
        let matters = |folder: &&PathBuf| !folder.ends_with("snapshots");
        let [now, then] = [self, earlier].map(|state| state.folders.iter().filter(matters));
        let folders_differ = matches!(input, Input::Tree(_)) && now.ne(then);
        file.cloned().or_else(|| folders_differ.then(|| input.path().to_owned()))
    }

    /// Whether a file has been written between `start` and now.
    pub(super) fn is_newer_than(&self, start: SystemTime) -> bool {
        let during = start..SystemTime::now();
        self.files
            .iter()
            .any(|(_, stamp)| during.contains(&(SystemTime::UNIX_EPOCH + stamp.changed)))
    }
}

fn is_output(path: &Path, reports: &[PathBuf]) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_snapshot =
        [".snap", ".snap.new"].iter().any(|end| name.to_string_lossy().ends_with(end))
            && path.parent().is_some_and(|folder| folder.ends_with("snapshots"));
    let is_this = |report: &PathBuf| {
        report.file_name() == Some(name) && report.real().ok() == path.real().ok()
    };
    is_snapshot || reports.iter().any(is_this)
}

/// The inputs that a case names. What those import shows only when it runs.
pub(super) fn declared(case: &Case) -> BTreeSet<Input> {
    let settings = &case.scenario.script().settings;
    let folder = &settings.folder;
    let variables = Variables::default();
    variables.set("dir", slashed(folder));
    // The rest is in Pi's package or in the run's own folders.
    let own = |path: &Template| {
        let path = path.expand(&variables).ok()?;
        let elsewhere = ["~/", "{{pi}}", "{{cwd}}", "{{home}}"];
        (!elsewhere.iter().any(|start| path.starts_with(start))).then(|| folder.join(path))
    };
    let trees = settings.skills.iter().chain(&settings.fixture).filter_map(own).map(Input::Tree);
    let extensions = settings.extensions.iter().filter_map(own).flat_map(of_extension);
    let snapshot = case.scenario.snapshot_key().map(|_| case.scenario.snapshot_path(case.mode));
    trees.chain(extensions).chain(snapshot.map(Input::Snapshot)).collect()
}

fn of_extension(path: PathBuf) -> Vec<Input> {
    if path.is_file() {
        return vec![Input::File(path)];
    }
    let manifest = path.join("package.json");
    let package: Value = std::fs::read(&manifest)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let places = |kind: &str| -> Vec<PathBuf> {
        let Some(listed) = package["pi"][kind].as_array() else { return vec![path.join(kind)] };
        // The folder above a glob holds whatever it matches.
        let fixed = |entry: &str| -> PathBuf {
            entry.split('/').take_while(|part| !part.contains(['*', '?', '{', '['])).collect()
        };
        let entries = listed.iter().filter_map(Value::as_str);
        let included = entries.filter(|entry| !entry.starts_with(['!', '-']));
        included.map(|entry| path.join(fixed(entry.trim_start_matches('+')))).collect()
    };
    let files = [manifest, path.clone(), path.join("index.ts"), path.join("index.js")];
    let modules = places("extensions").into_iter().map(Input::Modules);
    let resources = RESOURCES.into_iter().flat_map(places).map(Input::Tree);
    files.into_iter().map(Input::File).chain(modules).chain(resources).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_a_dependency_stands_for_its_manifest() {
        let input = |path: &str| Input::of_source(path.as_ref()).path().to_owned();
        assert_eq!(input("/p/src/a.ts"), Path::new("/p/src/a.ts"));
        assert_eq!(input("/p/node_modules/a"), Path::new("/p/node_modules/a/package.json"));
        assert_eq!(
            input("/p/node_modules/@s/a/node_modules/b/x.js"),
            Path::new("/p/node_modules/@s/a/package.json")
        );
    }
}
