//! Finds Pi's npm package. A global `pi` is never used unless it is named.

use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;

use super::{Node, Selection, is_standalone, npm_install, run_installer, setting};
use crate::cache::{Cache, announce};
use crate::error::{Context, SetupError};
use crate::platform::RealPath;

/// The version of Pi that is used when nothing names another.
pub const DEFAULT_PI: &str = "1.11.0";
/// The oldest version of Pi that is supported.
pub const OLDEST_PI: &str = "0.85.1";

const PACKAGE: &str = "@earendil-works/pi-coding-agent";
const OLD_PACKAGE: &str = "@mariozechner/pi-coding-agent";
/// Not in Pi's `exports`. It loads in under half the time of the main entry, and as the CLI does.
const BUNDLE: &str = "dist/bundle";

/// An installed Pi.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pi {
    /// The package's folder.
    pub dir: PathBuf,
    /// Its version.
    pub version: String,
    /// Why this one was chosen.
    pub reason: String,
}

#[derive(Deserialize)]
struct Manifest {
    name: String,
    version: String,
}

impl Pi {
    /// The script of the `pi` command.
    pub fn cli(&self) -> PathBuf {
        self.dir.join(BUNDLE).join("cli.js").components().collect()
    }

    /// The module that exports Pi's SDK.
    pub fn sdk(&self) -> PathBuf {
        self.dir.join(BUNDLE).join("index.js").components().collect()
    }

    /// The path of one of Pi's example extensions, such as `todo.ts`.
    pub fn example(&self, name: &str) -> PathBuf {
        self.dir.join("examples/extensions").join(name)
    }

    /// The package that `path` is, is inside, or has in its `node_modules`.
    pub(super) fn at(path: &Path, reason: &str) -> Result<Self, SetupError> {
        let path = path.real().cannot("find Pi at", path)?;
        // Under pnpm, `node_modules/.bin/pi` is a script rather than a link into the package.
        let project = path.parent().filter(|folder| {
            folder.ends_with("node_modules/.bin")
                && path.file_stem().is_some_and(|name| name == "pi")
        });
        let project = project.and_then(|folder| folder.ancestors().nth(2)).unwrap_or(&path);
        let installed = installed_in(project).real().ok();
        let found =
            installed.iter().map(PathBuf::as_path).chain(path.ancestors()).find_map(|dir| {
                let manifest: Manifest =
                    serde_json::from_slice(&std::fs::read(dir.join("package.json")).ok()?).ok()?;
                (manifest.name == PACKAGE).then(|| (dir.to_owned(), manifest.version))
            });
        let (dir, version) = found.ok_or_else(|| {
            SetupError::new(format!("{} is no part of the package {PACKAGE}", path.display()))
        })?;
        let pi = Self { dir, version, reason: reason.to_owned() };
        supported(&pi.version).map_err(|error| {
            SetupError::new(format!(
                "{}: {error}\nget a newer one with `npm install -D {PACKAGE}@latest`",
                pi.dir.display()
            ))
        })?;
        match [pi.cli(), pi.sdk()].iter().find(|file| !file.exists()) {
            Some(file) => Err(SetupError::new(format!(
                "Pi {} lacks {}; pi-harness is tested with Pi {OLDEST_PI} and {DEFAULT_PI}",
                pi.version,
                file.display()
            ))),
            None => Ok(pi),
        }
    }
}

fn installed_in(project: &Path) -> PathBuf {
    project.join("node_modules").join(PACKAGE)
}

/// Why the Pi that `project` has is not used, if it has such a one.
fn unusable_in(project: &Path) -> Option<String> {
    let old = std::fs::read(project.join("node_modules").join(OLD_PACKAGE).join("package.json"));
    if let Some(Manifest { version, .. }) =
        old.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
    {
        return Some(format!(
            "the project has {OLD_PACKAGE} {version}, from before Pi was renamed, and only {PACKAGE} {OLDEST_PI} or later can be used"
        ));
    }
    let map = std::fs::read_to_string(project.join(".pnp.cjs")).ok()?;
    let data = std::fs::read_to_string(project.join(".pnp.data.json")).unwrap_or_default();
    let name = [PACKAGE, OLD_PACKAGE]
        .into_iter()
        .find(|name| map.contains(name) || data.contains(name))?;
    Some(format!(
        "the project has {name} only through Yarn Plug'n'Play, whose archives Pi cannot run from; set `nodeLinker: node-modules`, or name a version with --pi"
    ))
}

fn supported(version: &str) -> Result<(), SetupError> {
    match (Version::parse(version), Version::parse(OLDEST_PI)) {
        (Ok(given), Ok(oldest)) if given < oldest => Err(SetupError::new(format!(
            "Pi {version} is too old: the oldest supported is {OLDEST_PI}"
        ))),
        _ => Ok(()),
    }
}

/// Where a Pi is to come from, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    origin: Origin,
    reason: String,
    /// The project has a Pi that cannot be used, which the user should hear of.
    is_surprising: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Version(String),
    Latest,
    Path(PathBuf),
}

impl Source {
    pub(super) fn choose(selection: &Selection) -> Self {
        let named = selection.pi.clone().map(|name| (name, "asked for"));
        if let Some((name, reason)) =
            named.or_else(|| Some((setting("PI_HARNESS_PI")?, "named by PI_HARNESS_PI")))
        {
            let origin = match Version::parse(name.trim().trim_start_matches('v')) {
                Ok(version) => Origin::Version(version.to_string()),
                Err(_) if name == "latest" => Origin::Latest,
                Err(_) => Origin::Path(name.into()),
            };
            return Self { origin, reason: reason.to_owned(), is_surprising: false };
        }
        let starts =
            selection.project.iter().map(std::path::absolute).chain([std::env::current_dir()]);
        let starts: Vec<_> = starts.flatten().collect();
        let folders = || starts.iter().flat_map(|start| start.ancestors());
        if let Some(dir) = folders().map(installed_in).find(|dir| dir.exists()) {
            let reason = "the project's own, in node_modules".to_owned();
            return Self { origin: Origin::Path(dir), reason, is_surprising: false };
        }
        let unusable = folders().find_map(unusable_in);
        let why = unusable.as_deref().unwrap_or("the project has no Pi in node_modules");
        Self {
            origin: Origin::Version(DEFAULT_PI.to_owned()),
            reason: format!("the default, since {why}"),
            is_surprising: unusable.is_some(),
        }
    }

    /// Refuses what cannot work before anything is installed for it.
    pub(super) fn validate(&self) -> Result<(), SetupError> {
        match &self.origin {
            Origin::Version(version) => supported(version),
            Origin::Path(path) if is_standalone(&path.to_string_lossy()) => Err(SetupError::new(
                "only `verify` and `compat` take the standalone Pi, through --pi: the rest of pi-harness must be loaded before Pi, which a compiled binary does not allow",
            )),
            Origin::Path(path) if !path.exists() => Err(SetupError::new(format!(
                "cannot find Pi `{}` ({}): give a full version such as {DEFAULT_PI}, `latest`, or a path that exists",
                path.display(),
                self.reason
            ))),
            Origin::Path(_) | Origin::Latest => Ok(()),
        }
    }

    /// Whether it can be had with no install, and with no word to the user.
    pub(super) fn is_at_hand(&self, cache: &Cache) -> bool {
        match &self.origin {
            Origin::Path(_) => true,
            Origin::Version(version) => {
                !self.is_surprising && cache.has(&entry(version), &witness())
            }
            Origin::Latest => false,
        }
    }

    pub(super) fn obtain(&self, cache: &Cache, node: &Node) -> Result<Pi, SetupError> {
        let version = match &self.origin {
            Origin::Path(path) => return Pi::at(path, &self.reason),
            Origin::Version(version) => version.clone(),
            Origin::Latest => latest_version(node)?,
        };
        if self.is_surprising {
            announce(&format!("using Pi {version}, {}", self.reason));
        }
        let folder = cache.ensure(&entry(&version), &witness(), |folder| {
            announce(&format!("installing Pi {version} with npm into {}", folder.display()));
            npm_install(node.npm()?, &format!("{PACKAGE}@{version}"), folder)
        })?;
        Pi::at(&folder, &self.reason)
    }
}

fn entry(version: &str) -> String {
    format!("pi-{version}")
}

/// The file that shows a cache entry to hold a Pi.
fn witness() -> String {
    format!("node_modules/{PACKAGE}/package.json")
}

fn latest_version(node: &Node) -> Result<String, SetupError> {
    let view = node.npm()?.args(["view", "--json", PACKAGE, "dist-tags.latest"]);
    let printed = run_installer(&view, "ask npm for the latest Pi")?.stdout;
    let version =
        Version::parse(printed.trim_matches(|c: char| c.is_whitespace() || "[]\"".contains(c)));
    let version =
        version.map_err(|_| SetupError::new(format!("npm gave {printed:?} as the latest Pi")))?;
    Ok(version.to_string())
}

pub(super) fn published_versions(node: &Node) -> Result<Vec<String>, SetupError> {
    let view = node.npm()?.args(["view", "--json", PACKAGE, "versions"]);
    let printed = run_installer(&view, "ask npm for the versions of Pi")?.stdout;
    let words = printed.split(|c: char| c.is_whitespace() || "[],\"".contains(c));
    Ok(words.filter(|word| Version::parse(word).is_ok()).map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_file;

    fn project(version: &str, files: &[&str]) -> tempfile::TempDir {
        let project = tempfile::tempdir().unwrap();
        let dir = installed_in(project.path());
        write_file(
            &dir.join("package.json"),
            format!(r#"{{"name":"{PACKAGE}","version":"{version}"}}"#),
        )
        .unwrap();
        files.iter().for_each(|file| write_file(&dir.join(BUNDLE).join(file), "").unwrap());
        project
    }

    #[test]
    fn a_path_may_name_the_project_the_package_or_a_file_in_it() {
        let project = project("1.2.3", &["cli.js", "index.js"]);
        let dir = installed_in(project.path());
        let script = project.path().join("node_modules/.bin/pi");
        write_file(&script, "#!/bin/sh").unwrap();
        for path in [project.path(), &dir, &dir.join("dist/bundle/cli.js"), &script] {
            assert_eq!(Pi::at(path, "").unwrap().dir, dir.real().unwrap());
        }
    }

    #[test]
    fn a_pi_under_its_old_name_or_in_yarns_archives_is_named_with_why_it_is_not_used() {
        let old = format!(r#"{{ "name": "{OLD_PACKAGE}", "version": "0.60.0" }}"#);
        for (file, text, why) in [
            (
                format!("node_modules/{OLD_PACKAGE}/package.json"),
                old,
                "0.60.0, from before Pi was renamed",
            ),
            (".pnp.cjs".to_owned(), format!("[{PACKAGE:?}]"), "only through Yarn Plug'n'Play"),
        ] {
            let project = tempfile::tempdir().unwrap();
            assert_eq!(unusable_in(project.path()), None);
            write_file(&project.path().join(file), text).unwrap();
            assert!(unusable_in(project.path()).unwrap().contains(why));
        }
    }

    #[test]
    fn a_pi_that_cannot_work_is_refused_with_the_reason() {
        let error =
            |project: tempfile::TempDir| Pi::at(project.path(), "").unwrap_err().to_string();
        assert!(
            error(project("0.70.0", &[]))
                .contains("Pi 0.70.0 is too old: the oldest supported is 0.85.1\nget a newer one")
        );
        assert!(
            error(project("9.0.0", &["cli.js"]))
                .ends_with("index.js; pi-harness is tested with Pi 0.85.1 and 1.11.0")
        );
        assert!(error(tempfile::tempdir().unwrap()).contains("is no part of the package"));
        let unknown = Source::choose(&Selection::new().pi("1.10")).validate().unwrap_err();
        assert!(unknown.to_string().contains("give a full version such as 1.11.0"));
    }
}
