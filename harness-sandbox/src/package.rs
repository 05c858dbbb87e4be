//! Names a package, and installs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_check::internal::{Layout, NPM_ROOT};
use harness_core::{Error, Failure, FailureKind};
use harness_process::internal::{Context, RealPath};
use harness_process::{Scratch, Selection, Toolchain};

use crate::git::Repository;
use crate::installed::Installed;
use crate::managers::Manager;
use crate::manifest::Manifest;
use crate::npm::Npm;
use crate::progress::Reporter;

/// A package that is yet to be installed.
#[derive(Clone)]
#[must_use]
pub struct Package {
    given: PathBuf,
    pi: Option<String>,
    npm: Option<Vec<OsString>>,
    install_scripts: bool,
    progress: Reporter,
}

#[derive(Debug, PartialEq)]
enum Source {
    Folder(PathBuf),
    Tarball(PathBuf),
    Registry(String),
    Git(Repository),
}

impl Package {
    /// A folder to pack, a tarball, `npm:NAME@VERSION` or `git:HOST/PATH@REF`.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        let progress = Arc::new(|_: &str| {});
        Self { given: source.into(), pi: None, npm: None, install_scripts: true, progress }
    }

    /// Chooses Pi: a version, `latest` or a path.
    pub fn pi(self, pi: impl Into<String>) -> Self {
        Self { pi: Some(pi.into()), ..self }
    }

    /// Runs this program, with these first arguments, in place of the project's package manager.
    pub fn npm(self, command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { npm: Some(command.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether the install scripts of the package and its dependencies run. They do by default, as
    /// under Pi. Packing runs `prepack` and `prepare` either way, since they build the package.
    pub fn install_scripts(self, run: bool) -> Self {
        Self { install_scripts: run, ..self }
    }

    /// Calls `report` with a line of text as each long step begins, and while npm is slow.
    pub fn on_progress(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(report), ..self }
    }

    /// Packs the package if it is a folder, and installs it into a temporary folder.
    ///
    /// The error is `Invalid` if the source is no package, and `Setup`, with npm's output, if npm fails.
    pub async fn install(self) -> Result<Installed, Error> {
        let source = Source::of(&self.given)?;
        let folder = if let Source::Folder(folder) = &source { Some(folder.clone()) } else { None };
        let selection = folder.iter().fold(Selection::new(), Selection::project);
        let toolchain = Toolchain::resolve(&self.pi.iter().fold(selection, Selection::pi)).await?;
        let packer = match (&self.npm, &folder) {
            (None, Some(folder)) => Npm::of_project(folder, &toolchain, self.progress.clone())?,
            (command, _) => Npm::new(command.as_deref(), &toolchain, self.progress.clone())?,
        };
        let for_yarn = (packer.manager == Manager::Yarn)
            .then(|| Npm::new(None, &toolchain, self.progress.clone()))
            .transpose()?;
        let (installer, scratch, scripts) =
            (for_yarn.as_ref().unwrap_or(&packer), Scratch::new()?, self.install_scripts);
        let root = scratch.path().join(NPM_ROOT);
        let name = match source {
            Source::Folder(folder) => {
                let tarball = packer.pack(&folder, &scratch.path().join("packed")).await?;
                let siblings =
                    packer.pack_siblings(&folder, &scratch.path().join("siblings")).await?;
                installer.install(tarball.as_ref(), siblings, &root, scripts).await?
            }
            Source::Tarball(file) => {
                installer.install(file.as_ref(), Default::default(), &root, scripts).await?
            }
            Source::Registry(spec) => {
                installer.install(spec.as_ref(), Default::default(), &root, scripts).await?
            }
            Source::Git(repository) => {
                let modules = root.join("node_modules");
                let name = repository.clone_into(&modules, &self.progress).await?;
                installer.install_in_clone(&modules.join(&name), scripts).await?;
                name
            }
        };
        Ok(Installed::new(
            Layout { scratch: Arc::new(scratch), name, toolchain, standalone: None },
            folder,
            self.progress,
        )?)
    }
}

impl Source {
    fn of(given: &Path) -> Result<Self, Failure> {
        let invalid = |message: String| FailureKind::Invalid.because(message);
        if let Some(spec) = given.to_str().and_then(|text| text.strip_prefix("npm:")) {
            // npm would take anything else for an option, a folder to link or a repository.
            let name = spec.strip_prefix('@').and_then(|rest| rest.split_once('/'));
            let name = name.map_or(spec, |(_, name)| name);
            if !name.starts_with(char::is_alphanumeric) || name.contains(['/', ':']) {
                return Err(invalid(format!("`npm:{spec}` is not npm:NAME or npm:NAME@VERSION")));
            }
            return Ok(Self::Registry(spec.to_owned()));
        }
        if let Some(repository) =
            given.to_str().filter(|_| !given.exists()).and_then(Repository::parse)
        {
            return repository.map(Self::Git);
        }
        let forms = "give a folder, a .tgz file, npm:NAME@VERSION or git:HOST/PATH@REF";
        if !given.exists() {
            return Err(invalid(format!("{} does not exist: {forms}", given.display())));
        }
        let path = given.real().cannot("read", given)?;
        if path.is_dir() {
            // npm would go up the tree, and pack some other package.
            return Manifest::read(&path).map(|_| Self::Folder(path));
        }
        let name = path.to_string_lossy();
        if [".tgz", ".tar.gz", ".tar"].iter().any(|ending| name.ends_with(ending)) {
            return Ok(Self::Tarball(path));
        }
        Err(invalid(format!("{} is not a package: {forms}", given.display())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn refusal(given: impl AsRef<Path>) -> String {
        let failure = Source::of(given.as_ref()).unwrap_err();
        assert_eq!(failure.kind, FailureKind::Invalid);
        failure.message
    }

    #[test]
    fn a_registry_source_is_a_name_with_an_optional_version() {
        for spec in ["todo", "todo@1.2.3", "@me/todo@^1", "@me/todo"] {
            let source = Source::of(format!("npm:{spec}").as_ref());
            assert_eq!(source, Ok(Source::Registry(spec.into())));
        }
        for spec in ["", "--global", "../todo", "me/todo", "@me", "todo@file:x"] {
            assert!(
                refusal(format!("npm:{spec}")).ends_with("is not npm:NAME or npm:NAME@VERSION")
            );
        }
    }

    #[test]
    fn what_is_no_package_is_refused_with_the_reason() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        assert!(refusal(folder.join("gone")).contains("gone does not exist: give a folder"));
        assert!(refusal(folder).contains("has no package.json"));
        std::fs::write(folder.join("package.json"), "{\n  name").unwrap();
        assert!(refusal(folder).ends_with("key must be a string at line 2 column 3"));
        assert!(refusal(folder.join("package.json")).contains("is not a package"));
    }
}
