//! The isolated home and environment of one run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use crate::error::{Context, SetupError};
use crate::platform::{SYSTEM_VARIABLES, TEMPORARY_VARIABLES, share_compiled};
use crate::scratch::Scratch;
use crate::toolchain::Toolchain;
use crate::variables::home_variables;

/// The flags that keep every supported Pi from loading what it was not given.
pub const ISOLATION_FLAGS: [&str; 6] = [
    "--no-extensions",
    "--no-skills",
    "--no-prompt-templates",
    "--no-themes",
    "--no-context-files",
    "--no-approve",
];

/// A temporary home, working directory and `TMPDIR`, removed on drop.
#[derive(Debug)]
pub struct Home {
    scratch: Scratch,
    toolchain: Toolchain,
    _linked: Option<Arc<Scratch>>,
}

impl Home {
    /// Creates the folders.
    pub fn new(toolchain: &Toolchain) -> Result<Self, SetupError> {
        Self::compiling_into(toolchain, &toolchain.cache().root().join("compiled").join("jiti"))
    }

    /// One whose compiled TypeScript goes to `compiled`. jiti keeps that in `TMPDIR`, and takes seconds to compile a large package.
    #[doc(hidden)]
    pub fn compiling_into(toolchain: &Toolchain, compiled: &Path) -> Result<Self, SetupError> {
        let home = Self { scratch: Scratch::new()?, toolchain: toolchain.clone(), _linked: None };
        let named = home_variables(&home.path()).map(|(_, folder)| folder).collect::<Vec<_>>();
        for folder in
            [home.agent_dir(), home.cwd(), home.tmp(), compiled.to_owned()].into_iter().chain(named)
        {
            fs::create_dir_all(&folder).cannot("create", folder)?;
        }
        share_compiled(compiled, &home.tmp().join("jiti")).cannot("link to", compiled)?;
        Ok(home)
    }

    /// Keeps `folder`, which something in this home links to, for as long as the home lasts.
    #[must_use]
    pub fn keeping(self, folder: Arc<Scratch>) -> Self {
        Self { _linked: Some(folder), ..self }
    }

    /// The Node and the Pi that it is for.
    pub fn toolchain(&self) -> &Toolchain {
        &self.toolchain
    }

    /// The folder that holds the others.
    pub fn root(&self) -> &Path {
        self.scratch.path()
    }

    /// `HOME`.
    pub fn path(&self) -> PathBuf {
        self.root().join("home")
    }

    /// Pi's agent folder, `~/.pi/agent`.
    pub fn agent_dir(&self) -> PathBuf {
        self.path().join(".pi").join("agent")
    }

    /// The working directory.
    pub fn cwd(&self) -> PathBuf {
        self.root().join("project")
    }

    /// `TMPDIR`.
    pub fn tmp(&self) -> PathBuf {
        self.root().join("tmp")
    }

    /// The whole environment of Pi under test, with `path_prefix` at the front of `PATH`.
    ///
    /// Of the user's own, only `PATH`, the locale and what Windows itself needs get through: no key, proxy or Pi setting.
    pub fn environment(&self, path_prefix: &[PathBuf]) -> BTreeMap<OsString, OsString> {
        let mut variables = self.toolchain.environment(path_prefix);
        let home = self.path();
        let folders =
            home_variables(&home).chain(TEMPORARY_VARIABLES.map(|name| (name, self.tmp())));
        variables.extend(folders.map(|(name, folder)| (name.into(), folder.into())));
        variables
    }
}

impl Toolchain {
    /// The part of [`Home::environment`] that is the same for every home.
    pub fn environment(&self, path_prefix: &[PathBuf]) -> BTreeMap<OsString, OsString> {
        let is_locale = |name: &OsString| {
            name.to_str()
                .is_some_and(|name| matches!(name, "LANG" | "LANGUAGE") || name.starts_with("LC_"))
        };
        let mut variables: BTreeMap<_, _> =
            env::vars_os().filter(|(name, _)| is_locale(name)).collect();
        variables.extend(
            SYSTEM_VARIABLES.iter().filter_map(|name| Some((name.into(), env::var_os(name)?))),
        );
        variables.extend([
            ("PATH".into(), self.path_variable(path_prefix)),
            ("NODE_COMPILE_CACHE".into(), self.cache().root().join("compiled/node").into()),
            ("PI_OFFLINE".into(), "1".into()),
            ("PI_SKIP_VERSION_CHECK".into(), "1".into()),
            ("PI_TELEMETRY".into(), "0".into()),
        ]);
        variables
    }
}
