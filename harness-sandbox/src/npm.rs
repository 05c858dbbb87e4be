//! Runs a package manager, with the user's settings.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use harness_core::internal::tail;
use harness_core::{Failure, FailureKind};
use harness_process::internal::{Context, RealPath, write_file};
use harness_process::{Launch, SetupError, Toolchain, find_on_path};
use tokio::time::timeout;

use serde_json::json;

use crate::managers::Manager;
use crate::manifest::Manifest;
use crate::progress::Reporter;

const HEARTBEAT: Duration = Duration::from_secs(10);
/// Ten minutes.
const MOST_HEARTBEATS: u32 = 60;
const QUOTED_CHARACTERS: usize = 4000;

/// Under `npm publish --dry-run` or `npm -g`, scripts inherit settings that would undo our work.
const FORCED: [(&str, &str); 4] = [
    ("npm_config_dry_run", "false"),
    ("npm_config_global", "false"),
    ("npm_config_save", "true"),
    ("npm_config_update_notifier", "false"),
];
/// By default npm pauses for 70 s in all before it admits that a registry is down.
const DEFAULTS: [(&str, &str); 2] =
    [("npm_config_fetch_retry_mintimeout", "500"), ("npm_config_fetch_retry_maxtimeout", "2000")];

pub(crate) struct Npm {
    launch: Launch,
    pub(crate) manager: Manager,
    progress: Reporter,
}

impl Npm {
    /// The manager of the package in `folder`. If that is not installed, npm serves where it can.
    pub(crate) fn of_project(
        folder: &Path,
        toolchain: &Toolchain,
        progress: Reporter,
    ) -> Result<Self, Failure> {
        let (manager, manifest) = (Manager::of_project(folder), Manifest::read(folder)?);
        let program = find_on_path(manager.name()).filter(|_| manager != Manager::Npm);
        let special = ["workspace:", "catalog:"]
            .into_iter()
            .find(|protocol| !manifest.dependencies_by(protocol).is_empty());
        if let Some(protocol) = special.filter(|_| program.is_none()) {
            let cause = if manager == Manager::Npm {
                "no workspace was found above it".to_owned()
            } else {
                format!("{} is not on PATH", manager.name())
            };
            return Err(FailureKind::Setup.because(format!(
                "npm cannot pack the `{protocol}` dependencies of {}, and {cause}",
                folder.display()
            )));
        }
        Self::new(
            program.map(|program| [program.into()]).as_ref().map(|command| &command[..]),
            toolchain,
            progress,
        )
    }

    pub(crate) fn new(
        command: Option<&[OsString]>,
        toolchain: &Toolchain,
        progress: Reporter,
    ) -> Result<Self, Failure> {
        let launch = match command {
            None => toolchain.node().npm()?,
            Some([]) => return Err(FailureKind::Invalid.because("the npm command is empty")),
            Some([program, args @ ..]) => {
                // It runs in other folders, where a relative path would mean something else.
                let program = match Path::new(program).components().count() {
                    0 | 1 => program.into(),
                    _ => std::path::absolute(program).cannot("find", program)?,
                };
                let path = toolchain.path_variable(&[]);
                Launch::new(program).args(args).envs(env::vars_os()).env("PATH", path)
            }
        };
        let is_set = |name: &str| env::vars_os().any(|(set, _)| set.eq_ignore_ascii_case(name));
        let defaults = DEFAULTS.into_iter().filter(|(name, _)| !is_set(name));
        Ok(Self {
            launch: launch.envs(defaults).envs(FORCED),
            manager: Manager::of_command(command.unwrap_or_default()),
            progress,
        })
    }

    /// Packs `folder` into the new folder `into`, and gives the tarball.
    pub(crate) async fn pack(&self, folder: &Path, into: &Path) -> Result<PathBuf, SetupError> {
        fs::create_dir_all(into).cannot("create", into)?;
        let pack = self.launch.clone().args(self.manager.pack(into)).cwd(folder);
        self.run(&pack, &format!("packing {}", folder.display())).await?;
        // Scripts print to npm's stdout too, so the name is not taken from there.
        let packed = fs::read_dir(into).cannot("read", into)?.flatten().map(|file| file.path());
        match <[_; 1]>::try_from(packed.collect::<Vec<_>>()) {
            Ok([tarball]) => Ok(tarball),
            Err(files) => Err(SetupError::new(format!(
                "packing {} made {} tarballs instead of one",
                folder.display(),
                files.len()
            ))),
        }
    }

    /// Packs the packages of its workspace that the one in `folder` needs, as they will be published with it.
    pub(crate) async fn pack_siblings(
        &self,
        folder: &Path,
        into: &Path,
    ) -> Result<BTreeMap<String, String>, Failure> {
        let (mut packed, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            for name in Manifest::read(&folder)?.dependencies_by("workspace:") {
                let link = folder
                    .ancestors()
                    .find_map(|above| above.join("node_modules").join(&name).real().ok());
                let Some(sibling) = link.filter(|_| !packed.contains_key(&name)) else { continue };
                if Manifest::read(&sibling)?.is_private() {
                    return Err(FailureKind::Setup.because(format!(
                        "the dependency `{name}` is private, so no user could install it"
                    )));
                }
                let tarball = self.pack(&sibling, &into.join(packed.len().to_string())).await?;
                packed.insert(name, format!("file:{}", tarball.display()));
                folders.push(sibling);
            }
        }
        Ok(packed)
    }

    /// Installs the dependencies of a repository as Pi does after cloning it.
    pub(crate) async fn install_in_clone(
        &self,
        clone: &Path,
        scripts: bool,
    ) -> Result<(), SetupError> {
        let install =
            self.launch.clone().arg("install").args(self.manager.clone_options()).cwd(clone);
        self.run(
            &install.args((!scripts).then_some("--ignore-scripts")),
            "installing the repository's dependencies",
        )
        .await
    }

    /// Installs `spec` under `root` with the options that Pi uses, and gives the package's name.
    pub(crate) async fn install(
        &self,
        spec: &OsStr,
        overrides: BTreeMap<String, String>,
        root: &Path,
        scripts: bool,
    ) -> Result<String, Failure> {
        let mut manifest = json!({ "name": "pi-extensions", "private": true });
        if !overrides.is_empty() {
            manifest["overrides"] = json!(overrides);
            write_file(
                &root.join("pnpm-workspace.yaml"),
                json!({ "packages": ["."], "overrides": overrides }).to_string(),
            )?;
            manifest["pnpm"] = json!({ "overrides": overrides });
        }
        write_file(&root.join("package.json"), manifest.to_string())?;
        let install = self
            .launch
            .clone()
            .arg("install")
            .arg(spec)
            .args(self.manager.install_options(root))
            .cwd(root);
        let install = install.args((!scripts).then_some("--ignore-scripts"));
        let file =
            Some(Path::new(spec)).filter(|path| path.is_absolute()).and_then(Path::file_name);
        let step = format!("installing {}", file.unwrap_or(spec).display());
        self.run(&install, &step).await?;
        let name = Manifest::read(root)?.names_in("dependencies").into_iter().next();
        name.ok_or_else(|| FailureKind::Setup.because(format!("{step} installed nothing")))
    }

    async fn run(&self, launch: &Launch, step: &str) -> Result<(), SetupError> {
        run(self.manager.name(), launch, step, &self.progress).await
    }
}

/// Runs the program called `name`, tells of its progress, and fails with its output.
pub(crate) async fn run(
    name: &str,
    launch: &Launch,
    step: &str,
    progress: &Reporter,
) -> Result<(), SetupError> {
    progress(step);
    let mut running = std::pin::pin!(launch.finish());
    for beat in 1..=MOST_HEARTBEATS {
        let Ok(finished) = timeout(HEARTBEAT, &mut running).await else {
            progress(&format!("still {step} ({} s)", (HEARTBEAT * beat).as_secs()));
            continue;
        };
        let finished = finished?;
        if finished.exit.success() {
            return Ok(());
        }
        let output = format!("{}\n{}", finished.stdout.trim(), finished.stderr.trim());
        let output = tail(output.trim(), QUOTED_CHARACTERS);
        return Err(SetupError::new(format!("{step} failed: {name} {}\n{output}", finished.exit)));
    }
    let limit = (HEARTBEAT * MOST_HEARTBEATS).as_secs();
    Err(SetupError::new(format!("{step} failed: {name} had not finished after {limit} s")))
}
