//! The installed copy of a package.

use std::path::PathBuf;
use std::sync::Arc;

use harness_check::internal::{self as checker, Layout, Packing, Report, Subject};
use harness_check::{Deep, Exploration, Finding, Rule};
use harness_core::{Entry, Error, Failure, Record};
use harness_driver::Builder;
use harness_process::internal::Standalone;
use harness_process::{Home, Pi, Selection, Toolchain};

use crate::manifest::{Manifest, left_out};
use crate::progress::Reporter;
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
        Ok(Self {
            layout: Layout { toolchain, standalone: None, ..self.layout.clone() },
            ..self.clone()
        })
    }

    /// Makes `verify` and `compatibility`, and nothing else, load the package on a standalone Pi of the same version.
    #[doc(hidden)]
    pub fn on_standalone(self, standalone: Option<Standalone>) -> Self {
        Self { layout: Layout { standalone, ..self.layout }, ..self }
    }

    /// The version of its Pi, as reports name it.
    #[doc(hidden)]
    pub fn pi_label(&self) -> String {
        self.layout.standalone.as_ref().map_or_else(|| self.pi().version.clone(), Standalone::label)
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
        Ok(Verification::new(checker::load(&self.layout, &self.subject()).await?, expect))
    }

    /// Takes the package through its lifecycle in each of Pi's modes, and applies every rule but
    /// those in `allow`. Errors come before warnings.
    ///
    /// What is wrong with the package is in the result. An error means that there was no way to run.
    pub async fn check(&self, allow: &[Rule]) -> Result<Vec<Finding>, Error> {
        Ok(self.report(allow).await?.findings)
    }

    /// The same, with the doubts.
    #[doc(hidden)]
    pub async fn report(&self, allow: &[Rule]) -> Result<Report, Error> {
        self.announce("checking");
        checker::check(&self.layout, &self.subject(), allow).await
    }

    /// What `verify` finds, and with `reads_types` what the rule `pi-api` does.
    #[doc(hidden)]
    pub async fn compatibility(&self, reads_types: bool) -> Result<Report, Error> {
        checker::compatibility(&self.layout, &self.subject(), reads_types).await
    }

    /// Does what `check` does, and then runs the package's tools, commands and shortcuts with made-up arguments.
    ///
    /// They are kept from other files, programs and servers, but this is no security sandbox.
    pub async fn explore(&self, deep: &Deep, allow: &[Rule]) -> Result<Exploration, Error> {
        self.announce("checking");
        checker::explore(&self.layout, &self.subject(), deep, allow).await
    }

    /// The folder that was packed, if the package came from one.
    pub fn source(&self) -> Option<&std::path::Path> {
        self.source.as_deref()
    }

    fn announce(&self, verb: &str) {
        let (name, version, pi) = (&self.layout.name, self.version(), self.pi_label());
        (self.progress)(&format!("{verb} {name}@{version} on Pi {pi}"));
    }

    fn subject(&self) -> Subject {
        let (dir, source) = (self.dir(), self.source.clone());
        let packing = Packing {
            gaps: self.manifest.gaps(&dir, source.as_deref()),
            listed_extensions: self.manifest.extensions(),
            dependencies: self.manifest.names_in("dependencies"),
            dev_dependencies: self.manifest.names_in("devDependencies"),
            has_files: self.manifest.has_files(),
            left_out: source.map(|source| Box::new(move || left_out(&dir, &source)) as _),
        };
        Subject::new(&self.layout, packing)
    }
}

impl std::fmt::Debug for Installed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Installed").field("dir", &self.dir()).finish_non_exhaustive()
    }
}
