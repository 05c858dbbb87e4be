//! The installed copy of a package.

use std::path::PathBuf;
use std::sync::Arc;

use harness_core::{Entry, Error, Failure, FailureKind, Record};
use harness_driver::Builder;
use harness_process::{Home, Pi, Selection, Toolchain};

use crate::evidence::{Evidence, Observation};
use crate::explore::{Deep, Exploration, explore};
use crate::layout::Layout;
use crate::manifest::{Manifest, left_out};
use crate::observe;
use crate::progress::Reporter;
use crate::rules::{self, Finding, Rule};
use crate::verify::{Expect, Verification};

/// A package as its users get it. Cloning is cheap, and the files go when nothing uses them.
#[derive(Clone)]
pub struct Installed {
    layout: Layout,
    manifest: Arc<Manifest>,
    /// The folder that was packed.
    source: Option<PathBuf>,
    progress: Reporter,
}

impl Installed {
    pub(crate) fn new(
        layout: Layout,
        source: Option<PathBuf>,
        progress: Reporter,
    ) -> Result<Self, Failure> {
        let manifest = Arc::new(Manifest::read(&layout.package_dir())?);
        Ok(Self { layout, manifest, source, progress })
    }

    /// The package's name.
    pub fn name(&self) -> &str {
        &self.layout.name
    }

    /// The package's version.
    pub fn version(&self) -> &str {
        self.manifest.version()
    }

    /// The folder of the installed copy.
    pub fn dir(&self) -> PathBuf {
        self.layout.package_dir()
    }

    /// The Pi that it runs on.
    pub fn pi(&self) -> &Pi {
        self.layout.toolchain.pi()
    }

    /// The same copy on another Pi: a version, `latest` or a path.
    pub async fn on_pi(&self, pi: impl Into<String>) -> Result<Self, Error> {
        let toolchain = Toolchain::resolve(&Selection::new().pi(pi)).await?;
        Ok(Self { layout: Layout { toolchain, ..self.layout.clone() }, ..self.clone() })
    }

    /// A new home in which the package is installed. Each run needs its own, with discovery on.
    pub fn home(&self) -> Result<Arc<Home>, Error> {
        Ok(Arc::new(self.layout.new_home()?))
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
        let run = observe::load(&self.layout).await?;
        Ok(Verification::new(&self.evidence(vec![run]), expect))
    }

    /// Takes the package through its lifecycle in each of Pi's modes, and applies every rule but
    /// those in `allow`. Errors come before warnings.
    ///
    /// What is wrong with the package is in the result. An error means that there was no way to run.
    pub async fn check(&self, allow: &[Rule]) -> Result<Vec<Finding>, Error> {
        self.announce("checking");
        let runs = observe::exercise(&self.layout).await?;
        Ok(rules::apply(&self.evidence(runs), allow))
    }

    /// Does the same, and then runs the package's tools, commands and shortcuts with made-up arguments.
    ///
    /// They are kept from other files, programs and servers, but this is no security sandbox.
    pub async fn explore(&self, deep: &Deep, allow: &[Rule]) -> Result<Exploration, Error> {
        let started = std::time::Instant::now();
        self.announce("checking");
        let evidence = self.evidence(observe::exercise(&self.layout).await?);
        let known = rules::faults(&evidence, allow);
        explore(&self.layout, (evidence, known), deep, allow, started).await
    }

    /// The folder that was packed, if the package came from one.
    pub fn source(&self) -> Option<&std::path::Path> {
        self.source.as_deref()
    }

    fn announce(&self, verb: &str) {
        let (name, version, pi) = (&self.layout.name, self.version(), &self.pi().version);
        (self.progress)(&format!("{verb} {name}@{version} on Pi {pi}"));
    }

    fn evidence(&self, runs: Vec<Observation>) -> Evidence {
        let dir = self.dir();
        let index = ["index.ts", "index.js"].into_iter().find(|file| dir.join(file).exists());
        let broken = runs.iter().any(|run| run.failed_with(FailureKind::LoadError));
        let source = self.source.as_deref().filter(|_| broken);
        Evidence {
            left_out: source.map(|source| left_out(&dir, source)).unwrap_or_default(),
            dependencies: self.manifest.names_in("dependencies"),
            dev_dependencies: self.manifest.names_in("devDependencies"),
            folder: dir.clone(),
            has_files: self.manifest.has_files(),
            pi: self.pi().version.clone(),
            name: self.layout.name.clone(),
            gaps: self.manifest.gaps(&dir, self.source.as_deref()),
            listed_extensions: self.manifest.extensions(),
            index,
            roots: runs
                .iter()
                .map(|run| run.home.clone())
                .chain([self.layout.scratch.path().into()])
                .collect(),
            runs,
        }
    }
}

impl std::fmt::Debug for Installed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Installed").field("dir", &self.dir()).finish_non_exhaustive()
    }
}
