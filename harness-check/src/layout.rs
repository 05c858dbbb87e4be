//! Where an installed copy lies, and the homes that see it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use harness_process::internal::{Context, HAS_LINKS, Standalone, link, write_file};
use harness_process::{Home, Scratch, SetupError, Toolchain};
use serde_json::{Value, json};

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
        self.scratch
            .path()
            .join(NPM_ROOT)
            .join("node_modules")
            .join(&self.name)
            .components()
            .collect()
    }

    fn has_manifest(&self) -> bool {
        let text = fs::read_to_string(self.package_dir().join("package.json")).unwrap_or_default();
        serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'))
            .is_ok_and(|package| package["pi"].is_object())
    }

    /// Its compiled files. jiti names them after their path, so in the shared cache they would only pile up.
    pub(crate) fn compiled(&self) -> PathBuf {
        self.scratch.path().join("jiti")
    }

    /// A home in which the package is installed.
    pub fn new_home(&self) -> Result<Home, SetupError> {
        let home =
            Home::compiling_into(&self.toolchain, &self.compiled())?.keeping(self.scratch.clone());
        let source = if HAS_LINKS {
            let shared = self.scratch.path().join(NPM_ROOT);
            fs::create_dir_all(&shared)
                .and_then(|()| link(&shared, home.path().join(NPM_ROOT)))
                .cannot("link to", shared)?;
            json!(format!("npm:{}", self.name))
        } else if self.has_manifest() {
            json!(self.package_dir())
        } else {
            // Without a filter, Pi would take a folder that has nothing for it as an extension, which it does not after an install.
            json!({ "source": self.package_dir() })
        };
        write_file(
            &home.agent_dir().join("settings.json"),
            json!({ "packages": [source] }).to_string(),
        )?;
        Ok(home)
    }
}
