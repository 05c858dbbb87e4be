//! Finds scenario files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harness_core::internal::slashed_path;
use harness_process::SetupError;
use harness_process::internal::{Context, RealPath};
use ignore::WalkBuilder;

use crate::scenario::FILE_ENDINGS;

/// Whether a path is named like a scenario file.
pub fn is_scenario_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // macOS leaves `._name` files in archives, and Emacs `.#name` links beside what it edits.
    !name.starts_with("._")
        && !name.starts_with(".#")
        && FILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The files among `paths`, and the scenario files in the folders among them, each once and in order.
///
/// A folder's `node_modules`, `.git` and ignored files are skipped.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, SetupError> {
    let found = search(paths);
    found.errors.into_iter().next().map_or(Ok(found.files), Err)
}

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<PathBuf>,
    /// Where a new scenario file would be found.
    pub folders: Vec<PathBuf>,
    pub errors: Vec<SetupError>,
}

pub(super) fn search(paths: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for path in paths {
        match path.metadata().cannot("read", path) {
            Ok(metadata) if metadata.is_dir() => found.search_folder(path),
            Ok(_) => found.files.push(slashed_path(path)),
            Err(error) => found.errors.push(error),
        }
    }
    let mut seen = HashSet::new();
    found.files.retain(|file| seen.insert(file.real().unwrap_or_else(|_| file.clone())));
    found
}

impl Found {
    fn search_folder(&mut self, folder: &Path) {
        for entry in walk(folder).build() {
            match entry {
                Ok(entry) if entry.path().is_dir() => self.folders.push(entry.into_path()),
                Ok(entry) if is_scenario_file(entry.path()) => {
                    let path = entry.path();
                    self.files.push(slashed_path(path.strip_prefix(".").unwrap_or(path)));
                }
                // Git, too, passes over a line of an ignore file that is no pattern.
                Err(error) if error.is_io() => {
                    self.errors.extend(Err::<(), _>(error).cannot("search", folder).err());
                }
                _ => {}
            }
        }
    }
}

/// A walk, in order, of what is the project's own.
pub(super) fn walk(folder: &Path) -> WalkBuilder {
    // Inside a repository, a `.gitignore` above its root has no say.
    let in_repository = folder
        .real()
        .is_ok_and(|folder| folder.ancestors().any(|above| above.join(".git").exists()));
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).require_git(in_repository).git_global(false).sort_by_file_path(Path::cmp);
    walk.filter_entry(|entry| {
        entry.depth() == 0
            || !matches!(entry.file_name().to_str(), Some("node_modules" | ".git" | ".pi-repro"))
    });
    walk
}
