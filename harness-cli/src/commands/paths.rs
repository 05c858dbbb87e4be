//! Paths as they are written into files.

use std::path::{Component, Path, PathBuf};

use harness_core::internal::slashed;

/// The way from the folder `from` to `to`, both real paths.
pub(super) fn relative(to: &Path, from: &Path) -> String {
    let shared = to.iter().zip(from).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(to.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".to_owned() } else { slashed(path) }
}
