//! Runs the compiler on a package.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harness_core::internal::tail;
use harness_driver::internal::Scripts;
use harness_process::internal::{Context, RealPath, cached_package};
use harness_process::{Home, Launch, SetupError, Toolchain};
use include_dir::include_dir;
use serde::Deserialize;

use crate::mismatch::{Kind, Mismatch, Miss};

/// The version of the compiler. Its API is not yet stable, so no other will do.
pub const TYPESCRIPT: &str = "7.1.2";

/// A package's own types can keep the compiler busy for ever.
const PATIENCE: Duration = Duration::from_secs(120);

static SCRIPTS: Scripts = Scripts::new("survey", include_dir!("$CARGO_MANIFEST_DIR/js"));

/// The folder in the cache that holds the compiler, which is installed if it is missing.
pub async fn install_compiler(toolchain: &Toolchain) -> Result<PathBuf, SetupError> {
    cached_package(toolchain, "typescript", TYPESCRIPT).await
}

/// What the compiler saw of a package on one Pi.
#[derive(Deserialize)]
pub struct Survey {
    misses: Vec<Miss>,
    /// Those that this Pi emits.
    events: Vec<String>,
    files: usize,
    #[serde(skip)]
    changelog: String,
}

impl Survey {
    /// Checks the extensions of the package in `folder`, and the files that they import. It runs none of them.
    pub async fn of(folder: &Path, toolchain: &Toolchain) -> Result<Self, SetupError> {
        let (compiler, pi) = (install_compiler(toolchain).await?, toolchain.pi());
        let (home, folder) = (Home::new(toolchain)?, folder.real().cannot("find", folder)?);
        let script = SCRIPTS.folder(toolchain.cache())?.join("survey.mjs");
        let launch = Launch::new(&toolchain.node().path)
            .args([script, compiler, pi.dir.clone(), folder, pi.sdk()])
            .envs(home.environment(&[]))
            .cwd(home.cwd());
        let cannot = |why: String| SetupError::new(format!("the TypeScript compiler {why}"));
        let finished = tokio::time::timeout(PATIENCE, launch.finish())
            .await
            .map_err(|_| cannot(format!("did not finish in {} s", PATIENCE.as_secs())))??;
        let survey: Self = serde_json::from_str(&finished.stdout).map_err(|_| {
            cannot(format!("{}: {}", finished.exit, tail(finished.stderr.trim(), 1000)))
        })?;
        let changelog = std::fs::read_to_string(pi.dir.join("CHANGELOG.md")).unwrap_or_default();
        Ok(Self { changelog, ..survey })
    }

    /// How many of the package's files were checked.
    pub fn files(&self) -> usize {
        self.files
    }

    /// What goes wrong on this Pi, once for each name.
    ///
    /// `listened` are the events for which the package was seen to register a handler, whatever its types say.
    pub fn mismatches<'a>(&self, listened: impl IntoIterator<Item = &'a str>) -> Vec<Mismatch> {
        let dead = listened.into_iter().filter(|event| !self.events.iter().any(|one| one == event));
        let dead: Vec<_> = dead.map(|event| self.dead_event(event)).collect();
        let mut found: Vec<Mismatch> = Vec::new();
        for miss in self.misses.iter().filter(|miss| !miss.is_guarded).chain(&dead) {
            let new = miss.explained(&self.changelog);
            match found.iter_mut().find(|known| known.what == new.what) {
                Some(known) if new.sites.iter().all(|site| known.sites.contains(site)) => {}
                Some(known) => known.sites.extend(new.sites),
                None => found.push(new),
            }
        }
        found
    }

    fn dead_event(&self, event: &str) -> Miss {
        Miss {
            kind: Kind::Event,
            name: event.to_owned(),
            owner: String::new(),
            known: self.events.clone(),
            is_guarded: false,
            site: None,
        }
    }
}
