//! Chooses the Node and the Pi that a test runs on, and installs them if need be.

mod conda;
mod node;
mod pi;
mod standalone;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, iter};

pub use conda::Conda;
pub use node::Node;
pub use pi::{DEFAULT_PI, OLDEST_PI, Pi};
pub use standalone::{Standalone, is_standalone};

use parking_lot::Mutex;

use crate::cache::{Cache, announce, digest};
use crate::error::{Context, SetupError};
use crate::platform::{
    PATH_SEPARATOR, USUAL_PATH, command_folders, fits_on_path, install_commands, program_at,
};
use crate::process::{Finished, Launch};
use crate::scratch::Scratch;

/// What the caller knows about which Pi to use.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub struct Selection {
    pi: Option<String>,
    project: Option<PathBuf>,
}

impl Selection {
    /// `PI_HARNESS_PI`, else the project's own Pi, else the default version.
    pub fn new() -> Self {
        Self::default()
    }

    /// A version, `latest` or a path, which takes the place of `PI_HARNESS_PI`.
    pub fn pi(self, pi: impl Into<String>) -> Self {
        Self { pi: Some(pi.into()), ..self }
    }

    /// Looks for the project's `node_modules` from this folder upwards, before the current one.
    pub fn project(self, folder: impl Into<PathBuf>) -> Self {
        Self { project: Some(folder.into()), ..self }
    }
}

/// A Node and a Pi, ready to run. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Toolchain(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    cache: Cache,
    node: Node,
    pi: Pi,
    /// Holds `node` and `pi`, so that child processes get these and not the user's.
    bin: PathBuf,
}

/// What this process has found so far.
struct Found {
    node: Option<Node>,
    toolchains: BTreeMap<pi::Source, Toolchain>,
}

static FOUND: Mutex<Found> = Mutex::new(Found { node: None, toolchains: BTreeMap::new() });

impl Toolchain {
    /// Finds Node and Pi, and installs what is missing into the cache.
    pub async fn resolve(selection: &Selection) -> Result<Self, SetupError> {
        let source = pi::Source::choose(selection);
        let known = FOUND.try_lock().and_then(|found| found.toolchains.get(&source).cloned());
        if let Some(toolchain) = known {
            return Ok(toolchain);
        }
        let resolving = tokio::task::spawn_blocking(move || Self::resolve_blocking(source));
        resolving.await.map_err(|error| SetupError::new(format!("finding Pi failed: {error}")))?
    }

    fn resolve_blocking(source: pi::Source) -> Result<Self, SetupError> {
        let mut found = FOUND.lock();
        if let Some(toolchain) = found.toolchains.get(&source) {
            return Ok(toolchain.clone());
        }
        source.validate()?;
        let cache = Cache::locate()?;
        let node = match &found.node {
            Some(node) => node.clone(),
            None => found.node.insert(Node::find(&cache)?).clone(),
        };
        let pi = source.obtain(&cache, &node)?;
        let bin = link_programs(&cache, &node, &pi)?;
        let toolchain = Self(Arc::new(Parts { cache, node, pi, bin }));
        found.toolchains.insert(source, toolchain.clone());
        Ok(toolchain)
    }

    /// The cache.
    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// The Node.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The Pi.
    pub fn pi(&self) -> &Pi {
        &self.0.pi
    }

    /// A `PATH` of `prefix`, then this Node and Pi, then the user's.
    pub fn path_variable(&self, prefix: &[PathBuf]) -> OsString {
        self.path_before(prefix, users_path())
    }

    /// A `PATH` of `prefix`, then this Node and Pi, then `rest`.
    pub fn path_before(&self, prefix: &[PathBuf], rest: impl Into<OsString>) -> OsString {
        join_path(
            prefix.iter().cloned().chain(command_folders(&self.0.bin, &self.0.node.path)),
            rest.into(),
        )
    }
}

/// Whether the Pi that is used when none is named is on this machine already.
pub fn has_default_pi() -> bool {
    Cache::locate().is_ok_and(|cache| pi::Source::choose(&Selection::new()).is_at_hand(&cache))
}

/// The folder in the cache whose `node_modules` holds one version of a tool from npm, which is installed if it is missing.
///
/// The caller can do without the tool, so npm gives up at once where there is no network.
pub async fn cached_package(
    toolchain: &Toolchain,
    name: &str,
    version: &str,
) -> Result<PathBuf, SetupError> {
    let (entry, package) = (format!("{name}-{version}"), format!("{name}@{version}"));
    let (toolchain, witness) = (toolchain.clone(), format!("node_modules/{name}/package.json"));
    let installing = tokio::task::spawn_blocking(move || {
        toolchain.cache().ensure(&entry, &witness, |folder| {
            announce(&format!("installing {package} with npm into {}", folder.display()));
            let npm = toolchain.node().npm()?.env("npm_config_fetch_retries", "0");
            npm_install(npm.env("npm_config_include", "optional"), &package, folder)
        })
    });
    installing
        .await
        .map_err(|error| SetupError::new(format!("installing {name} failed: {error}")))?
}

/// Every version of Pi that the registry has.
pub async fn published_pis() -> Result<Vec<String>, SetupError> {
    let asking =
        tokio::task::spawn_blocking(|| pi::published_versions(&Node::find(&Cache::locate()?)?));
    asking.await.map_err(|error| SetupError::new(format!("asking npm failed: {error}")))?
}

/// Names a file to which each session adds the version of its Pi, for `compat`.
pub const SESSION_LOG: &str = "PI_HARNESS_SESSION_LOG";

/// Notes a session in that file, if one is named.
pub fn log_session(toolchain: &Toolchain) -> Result<(), SetupError> {
    let Some(path) = setting(SESSION_LOG) else { return Ok(()) };
    let line = format!("{}\n", toolchain.pi().version);
    let log = std::fs::File::options().create(true).append(true).open(&path);
    log.and_then(|mut log| std::io::Write::write_all(&mut log, line.as_bytes()))
        .cannot("write", path)
}

/// The toolchain of a process that has the Pi in the folder `pi`, and runs on the program `runtime`.
pub fn running_toolchain(
    runtime: PathBuf,
    version: String,
    pi: &Path,
) -> Result<Toolchain, SetupError> {
    let (cache, reason) = (Cache::locate()?, "the test's own");
    let (node, pi) =
        (Node { path: runtime, version, reason: reason.to_owned() }, Pi::at(pi, reason)?);
    let bin = link_programs(&cache, &node, &pi)?;
    Ok(Toolchain(Arc::new(Parts { cache, node, pi, bin })))
}

fn link_programs(cache: &Cache, node: &Node, pi: &Pi) -> Result<PathBuf, SetupError> {
    let cli = pi.cli();
    let key = digest([&node.path, &cli].map(|target| target.as_os_str().as_encoded_bytes()));
    let link = |folder: &Path| install_commands(folder, &node.path, &cli).cannot("link to", &cli);
    if fits_on_path(cache.root()) {
        return cache.ensure(&format!("embedded/bin-{key}"), "pi", link);
    }
    // It lasts as long as this process, and the next run sweeps it away.
    let folder = Box::leak(Box::new(Scratch::new()?)).path();
    link(folder).map(|()| folder.to_owned())
}

fn users_path() -> OsString {
    env::var_os("PATH").unwrap_or_else(|| USUAL_PATH.into())
}

fn join_path(prefix: impl IntoIterator<Item = PathBuf>, rest: OsString) -> OsString {
    let folders: Vec<_> =
        prefix.into_iter().map(PathBuf::into_os_string).chain(iter::once(rest)).collect();
    folders.join(PATH_SEPARATOR.as_ref())
}

/// The executable called `name` on the user's `PATH`.
pub fn find_on_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let found = env::split_paths(&path).find_map(|folder| program_at(folder.join(name)));
    std::path::absolute(found?).ok()
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Installers need the user's registry, proxy and certificate settings, so they inherit everything.
fn as_user(program: impl Into<PathBuf>) -> Launch {
    Launch::new(program).envs(env::vars_os())
}

/// Runs an installer, and fails with its own output.
fn run_installer(installer: &Launch, goal: &str) -> Result<Finished, SetupError> {
    let finished = installer.finish_blocking()?;
    if finished.exit.success() {
        return Ok(finished);
    }
    let output = harness_core::internal::tail(
        format!("{}\n{}", finished.stdout, finished.stderr).trim(),
        3000,
    );
    Err(SetupError::new(format!("cannot {goal}: the installer {}\n{output}", finished.exit)))
}

/// Installs exactly `package` into `folder`, running none of its scripts.
fn npm_install(npm: Launch, package: &str, folder: &Path) -> Result<(), SetupError> {
    crate::files::write_file(&folder.join("package.json"), r#"{ "private": true }"#)?;
    let options =
        ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--global=false", "--prefix"];
    run_installer(&npm.args(options).arg(folder).arg(package), &format!("install {package}"))
        .map(drop)
}
