//! Installs programs from conda-forge.

use std::path::{Path, PathBuf};

use super::{as_user, find_on_path, run_installer};
use crate::cache::announce;
use crate::error::SetupError;

/// The user's micromamba, mamba or conda.
#[derive(Debug)]
pub struct Conda(PathBuf);

impl Conda {
    /// The first of them that is on `PATH`.
    pub fn find() -> Option<Self> {
        ["micromamba", "mamba", "conda"].into_iter().find_map(find_on_path).map(Self)
    }

    /// Makes `folder` an environment with `packages`, which messages call `what`.
    pub fn install(&self, what: &str, packages: &[&str], folder: &Path) -> Result<(), SetupError> {
        announce(&format!("installing {what} from conda-forge into {}", folder.display()));
        let create = as_user(&self.0)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
            .arg("--prefix")
            .arg(folder)
            .args(packages);
        run_installer(&create, &format!("install {what} from conda-forge")).map(drop)
    }
}
