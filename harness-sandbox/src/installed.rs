//! The installed copy of a package, and the homes that see it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::{Entry, Error, Failure, FailureKind, Record};
use harness_driver::Builder;
use harness_process::internal::{Context, write_file};
use harness_process::{Home, Pi, Scratch, Selection, SetupError, Toolchain};
use serde_json::json;

use crate::evidence::{Evidence, Run};
use crate::manifest::{Manifest, left_out};
use crate::observe;
use crate::package::Reporter;
use crate::rules::{self, Finding, Rule};
use crate::verify::{Expect, Verification};

/// Where Pi installs packages, from the home.
pub(crate) const NPM_ROOT: &str = ".pi/agent/npm";

/// A package as its users get it. Cloning is cheap, and the files go when nothing uses them.
#[derive(Clone)]
pub struct Installed {
    scratch: Arc<Scratch>,
    name: String,
    manifest: Arc<Manifest>,
    /// The folder that was packed.
    source: Option<PathBuf>,
    toolchain: Toolchain,
    progress: Reporter,
}

impl Installed {
    pub(crate) fn new(
        scratch: Scratch,
        name: String,
        source: Option<PathBuf>,
        toolchain: Toolchain,
        progress: Reporter,
    ) -> Result<Self, Failure> {
        let manifest = Arc::new(Manifest::read(&package_dir(scratch.path(), &name))?);
        Ok(Self { scratch: Arc::new(scratch), name, manifest, source, toolchain, progress })
    }

    /// The package's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The package's version.
    pub fn version(&self) -> &str {
        self.manifest.version()
    }

    /// The folder of the installed copy.
    pub fn dir(&self) -> PathBuf {
        package_dir(self.scratch.path(), &self.name)
    }

    /// The Pi that it runs on.
    pub fn pi(&self) -> &Pi {
        self.toolchain.pi()
    }

    /// The same copy on another Pi: a version, `latest` or a path.
    pub async fn on_pi(&self, pi: impl Into<String>) -> Result<Self, Error> {
        let toolchain = Toolchain::resolve(&Selection::new().pi(pi)).await?;
        Ok(Self { toolchain, ..self.clone() })
    }

    /// A new home in which the package is installed. Each run needs its own, with discovery on.
    pub fn home(&self) -> Result<Arc<Home>, Error> {
        Ok(Arc::new(self.new_home()?))
    }

    fn new_home(&self) -> Result<Home, SetupError> {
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

    /// Makes a test of any mode run in a new [home](Self::home), where Pi discovers the package.
    pub fn load_into<T>(&self, builder: Builder<T>) -> Result<Builder<T>, Error> {
        Ok(builder.home(self.home()?).discover(true))
    }

    /// Plays `script` against the package, from start to shutdown, and gives the record.
    ///
    /// `builder` sets the mode and the mocks, as in `TestCli::rpc().mock_tool_result("bash", "ok")`.
    pub async fn smoke<T>(
        &self,
        builder: Builder<T>,
        script: impl IntoIterator<Item = Entry>,
    ) -> Result<Record, Error> {
        let mut pi = self.load_into(builder)?.erase().start().await?;
        pi.run(script).await?;
        pi.close().await
    }

    /// Lets Pi load the package and take one turn, and compares what it brought with `expect`.
    ///
    /// What is wrong with the package is in the result. An error means that there was no way to run.
    pub async fn verify(&self, expect: &Expect) -> Result<Verification, Error> {
        self.announce("loading");
        let run = observe::load(self).await?;
        Ok(Verification::new(&self.evidence(vec![run]), expect))
    }

    /// Takes the package through its lifecycle in each of Pi's modes, and applies every rule but
    /// those in `allow`. Errors come before warnings.
    ///
    /// What is wrong with the package is in the result. An error means that there was no way to run.
    pub async fn check(&self, allow: &[Rule]) -> Result<Vec<Finding>, Error> {
        self.announce("checking");
        let runs = observe::exercise(self).await?;
        Ok(rules::apply(&self.evidence(runs), allow))
    }

    fn announce(&self, verb: &str) {
        let (name, version, pi) = (&self.name, self.version(), &self.pi().version);
        (self.progress)(&format!("{verb} {name}@{version} on Pi {pi}"));
    }

    fn evidence(&self, runs: Vec<Run>) -> Evidence {
        let dir = self.dir();
        let index = ["index.ts", "index.js"].into_iter().find(|file| dir.join(file).exists());
        let broken = runs.iter().any(|run| run.failed_with(FailureKind::LoadError));
        let source = self.source.as_deref().filter(|_| broken);
        Evidence {
            left_out: source.map(|source| left_out(&dir, source)).unwrap_or_default(),
            dev_dependencies: self.manifest.dev_dependencies(),
            has_files: self.manifest.has_files(),
            pi: self.pi().version.clone(),
            name: self.name.clone(),
            gaps: self.manifest.gaps(&dir, self.source.as_deref()),
            listed_extensions: self.manifest.extensions(),
            index,
            roots: runs
                .iter()
                .map(|run| run.home.clone())
                .chain([self.scratch.path().into()])
                .collect(),
            runs,
        }
    }
}

fn package_dir(home: &Path, name: &str) -> PathBuf {
    home.join(NPM_ROOT).join("node_modules").join(name)
}

impl std::fmt::Debug for Installed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Installed").field("dir", &self.dir()).finish_non_exhaustive()
    }
}
