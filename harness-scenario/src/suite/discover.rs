//! Finds scenario files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use harness_process::{Context, SetupError};
use ignore::WalkBuilder;

use crate::scenario::FILE_ENDINGS;

/// Whether a path is named like a scenario file.
pub fn is_scenario_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // macOS leaves `._name` files in archives, and they are not text.
    !name.starts_with("._") && FILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The files among `paths`, and the scenario files in the folders among them, each once and in order.
///
/// A folder's `node_modules`, `.git` and ignored files are skipped.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, SetupError> {
    let mut files = Vec::new();
    for path in paths {
        if !path.metadata().cannot("read", path)?.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut walk = WalkBuilder::new(path);
        walk.hidden(false).require_git(false).git_global(false).sort_by_file_path(Path::cmp);
        walk.filter_entry(|entry| {
            entry.depth() == 0
                || !matches!(
                    entry.file_name().to_str(),
                    Some("node_modules" | ".git" | ".pi-repro")
                )
        });
        for entry in walk.build() {
            let entry = entry.cannot("search", path)?;
            if is_scenario_file(entry.path()) && !entry.path().is_dir() {
                files.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
            }
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}
