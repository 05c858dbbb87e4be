//! Where an installed copy lies, and the homes that see it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::Arc;

use harness_process::internal::{Context, Standalone, write_file};
use harness_process::{Home, Scratch, SetupError, Toolchain};
use serde_json::json;

/// Where Pi installs packages, from the home.
pub const NPM_ROOT: &str = ".pi/agent/npm";

/// An installed package, and the Pi that it runs on.
#[derive(Clone)]
pub struct Layout {
    /// The folder that holds the install.
    pub scratch: Arc<Scratch>,
    /// The package's name.
    pub name: String,
    /// Node and Pi.
    pub toolchain: Toolchain,
    /// The binary that loads the package in place of that Pi, which is of the same version.
    pub standalone: Option<Standalone>,
}

impl Layout {
    /// The installed copy.
    pub fn package_dir(&self) -> PathBuf {
        self.scratch.path().join(NPM_ROOT).join("node_modules").join(&self.name)
    }

    /// A home in which the package is installed.
    pub fn new_home(&self) -> Result<Home, SetupError> {
        let home = Home::new(&self.toolchain)?.keeping(self.scratch.clone());
        let settings = json!({ "packages": [format!("npm:{}", self.name)] });
        write_file(&home.agent_dir().join("settings.json"), settings.to_string())?;
        // jiti names compiled files after their path, so in the shared cache these would only pile up.
        let compiled = home.tmp().join("jiti");
        fs::remove_file(&compiled).cannot("remove", &compiled)?;
        for (shared, link) in [("jiti", compiled), (NPM_ROOT, home.path().join(NPM_ROOT))] {
            let shared = self.scratch.path().join(shared);
            fs::create_dir_all(&shared)
                .and_then(|()| symlink(&shared, link))
                .cannot("link to", shared)?;
        }
        Ok(home)
    }
}
