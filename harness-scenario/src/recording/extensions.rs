//! Finds the extensions that a recording tests, and names them from its file.

use std::path::{Component, Path, PathBuf};

use harness_core::{Failure, FailureKind};
use harness_process::internal::{Context, RealPath};
use serde_json::Value;

use super::template::escape;

/// Where Pi looks in a package that lists nothing.
const CONVENTIONAL: [&str; 3] = ["extensions", "index.ts", "index.js"];

pub(super) fn find(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let folder = folder.real().cannot("look in", folder)?;
    let Some(root) = folder.ancestors().find(|root| root.join("package.json").is_file()) else {
        return Ok(Vec::new());
    };
    let path = root.join("package.json");
    let text = std::fs::read_to_string(&path).cannot("read", &path)?;
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).cannot("read", &path)?;
    let listed = manifest["pi"]["extensions"].as_array().map_or(&[][..], Vec::as_slice);
    let files = listed.iter().map(|entry| Some(root.join(entry.as_str()?)).filter(|f| f.is_file()));
    Ok(match files.collect::<Option<Vec<_>>>() {
        Some(files) if !files.is_empty() => files,
        Some(_) if !CONVENTIONAL.iter().any(|name| root.join(name).exists()) => Vec::new(),
        // Pi itself knows best what folders, globs and exclusions come to.
        _ => vec![root.to_owned()],
    })
}

/// How the scenario at `destination` names `extension`: from its own folder, if they share one.
pub(super) fn reference(extension: &Path, destination: &Path) -> Result<String, Failure> {
    let extension = extension.real().cannot("find the extension", extension)?;
    let folder = destination.parent().filter(|folder| *folder != Path::new(""));
    let folder = folder.unwrap_or(Path::new("."));
    let folder = folder.real().cannot("write in", folder)?;
    let pairs = folder.components().zip(extension.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(extension.components().skip(shared)).collect();
    let path = match relative.components().next() {
        _ if folder.components().take(shared).all(|part| !matches!(part, Component::Normal(_))) => {
            extension.clone()
        }
        Some(Component::ParentDir) => relative,
        Some(_) => Path::new(".").join(relative),
        None => ".".into(),
    };
    harness_core::internal::slashed_path(&path).to_str().map(escape).ok_or_else(|| {
        FailureKind::Invalid.because(format!("the path {} is not UTF-8", extension.display()))
    })
}
