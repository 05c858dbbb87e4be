//! Finds a Node that is new enough for Pi.

use std::path::{Path, PathBuf};

use semver::Version;

use super::{Conda, as_user, find_on_path, join_path, npm_install, setting, users_path};
use crate::cache::{Cache, announce};
use crate::error::{Context, SetupError};
use crate::platform;
use crate::platform::RealPath;
use crate::process::Launch;

const OLDEST: Version = Version::new(22, 19, 0);
const DEFAULT_MAJOR: u64 = 24;
/// In a cache entry, a link to the binary, wherever its installer put it.
const LINK: &str = if cfg!(windows) { "node.exe" } else { "node" };

/// A Node that can run Pi.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The binary.
    pub path: PathBuf,
    /// Its version, such as `24.16.0`.
    pub version: String,
    /// Why this one was chosen.
    pub reason: String,
}

impl Node {
    pub(super) fn find(cache: &Cache) -> Result<Self, SetupError> {
        if let Some(chosen) = setting("PI_HARNESS_NODE") {
            let reason = "named by PI_HARNESS_NODE".to_owned();
            let node = match chosen.parse::<u64>() {
                Ok(major) if major < OLDEST.major => Err(too_old(&chosen, major)),
                Ok(major) => Self::installed(cache, major, reason),
                Err(_) => Self::at(Path::new(&chosen), reason),
            };
            return node.map_err(|error| SetupError::new(format!("PI_HARNESS_NODE: {error}")));
        }
        let on_path =
            find_on_path("node").ok_or_else(|| SetupError::new("there is no Node on PATH"));
        on_path.and_then(|path| Self::at(&path, "found on PATH".to_owned())).or_else(|unfit| {
            Self::installed(cache, DEFAULT_MAJOR, format!("from the cache, since {unfit}"))
        })
    }

    fn at(path: &Path, reason: String) -> Result<Self, SetupError> {
        let version = checked_version(path)?;
        // A version manager's shim needs the user's home, which Pi under test does not get.
        let asked = as_user(path).args(["--print", "process.execPath"]).finish_blocking()?;
        let binary = Path::new(asked.stdout.trim_end()).real();
        Ok(Self { path: binary.cannot("find the binary behind", path)?, version, reason })
    }

    fn installed(cache: &Cache, major: u64, reason: String) -> Result<Self, SetupError> {
        let link = cache
            .ensure(&format!("node-{major}"), LINK, |folder| install(major, folder))?
            .join(LINK);
        let path = link.real().cannot("find", link)?;
        Ok(Self { version: checked_version(&path)?, path, reason })
    }

    /// The launch of this Node, for Pi.
    #[doc(hidden)]
    pub fn launch(&self) -> Launch {
        Launch::new(&self.path).args(platform::NODE_FLAGS)
    }

    /// The npm beside this Node, or else the user's, run on this Node with the user's settings.
    pub fn npm(&self) -> Result<Launch, SetupError> {
        // The one on `PATH` may be a version manager's shim, which works only inside the project.
        let beside = platform::program_at(self.path.with_file_name("npm"));
        let npm = beside.or_else(|| find_on_path("npm"));
        let npm = npm.ok_or_else(|| SetupError::new("npm is needed, and is not on PATH"))?;
        Ok(as_user(npm)
            .env("PATH", join_path(self.path.parent().map(Path::to_owned), users_path())))
    }
}

fn too_old(name: &str, version: impl std::fmt::Display) -> SetupError {
    SetupError::new(format!("{name} is Node {version}, and Pi needs {OLDEST} or later"))
}

fn checked_version(path: &Path) -> Result<String, SetupError> {
    let printed = as_user(path).arg("--version").finish_blocking()?.stdout;
    let version = Version::parse(printed.trim().trim_start_matches('v')).map_err(|_| {
        SetupError::new(format!(
            "{} is not Node: its --version printed {:?}",
            path.display(),
            printed.trim()
        ))
    })?;
    if version < OLDEST {
        return Err(too_old(&path.display().to_string(), version));
    }
    Ok(version.to_string())
}

fn install(major: u64, folder: &Path) -> Result<(), SetupError> {
    let place = match Conda::find().map(|conda| from_conda(&conda, major, folder)) {
        Some(Ok(place)) => place,
        Some(Err(first)) => from_npm(major, folder)
            .map_err(|second| SetupError::new(format!("{first}\n{second}")))?,
        None => from_npm(major, folder)?,
    };
    let binary = place.join(LINK);
    checked_version(&folder.join(&binary))?;
    platform::link_program(&binary, &folder.join(LINK)).cannot("link to", binary)
}

fn from_conda(conda: &Conda, major: u64, folder: &Path) -> Result<PathBuf, SetupError> {
    conda.install(
        &format!("Node {major}"),
        &[&format!("nodejs={major}")],
        &folder.join("conda"),
    )?;
    Ok(if cfg!(windows) { "conda" } else { "conda/bin" }.into())
}

fn from_npm(major: u64, folder: &Path) -> Result<PathBuf, SetupError> {
    let (package, npm) = platform::node_package().zip(find_on_path("npm")).ok_or_else(|| {
        SetupError::new(format!(
            "Pi needs Node {OLDEST} or later, and there is no npm to install it with here; install Node, or set PI_HARNESS_NODE"
        ))
    })?;
    announce(&format!("installing Node {major} from npm into {}", folder.display()));
    npm_install(as_user(npm), &format!("{package}@{major}"), &folder.join("npm"))?;
    Ok(format!("npm/node_modules/{package}/bin").into())
}
