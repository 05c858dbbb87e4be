//! Runs npm, with the user's settings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use harness_core::internal::tail;
use harness_core::{Failure, FailureKind};
use harness_process::internal::{Context, write_file};
use harness_process::{Launch, SetupError, Toolchain};
use tokio::time::timeout;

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
    progress: Reporter,
}

impl Npm {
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
        Ok(Self { launch: launch.envs(defaults).envs(FORCED), progress })
    }

    /// Packs `folder` into the new folder `into`, and gives the tarball.
    pub(crate) async fn pack(&self, folder: &Path, into: &Path) -> Result<PathBuf, SetupError> {
        fs::create_dir_all(into).cannot("create", into)?;
        let pack = self.launch.clone().args(["pack", "--pack-destination"]).arg(into).cwd(folder);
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

    /// Installs `spec` under `root` with the options that Pi gives npm, and gives the package's name.
    pub(crate) async fn install(
        &self,
        spec: &OsStr,
        root: &Path,
        scripts: bool,
    ) -> Result<String, Failure> {
        write_file(&root.join("package.json"), r#"{ "name": "pi-extensions", "private": true }"#)?;
        let install = self.launch.clone().arg("install").arg(spec).arg("--prefix").arg(root);
        let install = install.args(["--legacy-peer-deps", "--no-audit", "--no-fund"]).cwd(root);
        let install = install.args((!scripts).then_some("--ignore-scripts"));
        let file =
            Some(Path::new(spec)).filter(|path| path.is_absolute()).and_then(Path::file_name);
        let step = format!("installing {}", file.unwrap_or(spec).display());
        self.run(&install, &step).await?;
        let name = Manifest::read(root)?.first_dependency();
        name.ok_or_else(|| FailureKind::Setup.because(format!("{step} installed nothing")))
    }

    async fn run(&self, npm: &Launch, step: &str) -> Result<(), SetupError> {
        (self.progress)(step);
        let mut running = std::pin::pin!(npm.finish());
        for beat in 1..=MOST_HEARTBEATS {
            let Ok(finished) = timeout(HEARTBEAT, &mut running).await else {
                (self.progress)(&format!("still {step} ({} s)", (HEARTBEAT * beat).as_secs()));
                continue;
            };
            let finished = finished?;
            if finished.exit.success() {
                return Ok(());
            }
            let output = format!("{}\n{}", finished.stdout.trim(), finished.stderr.trim());
            let output = tail(output.trim(), QUOTED_CHARACTERS);
            return Err(SetupError::new(format!("{step} failed: npm {}\n{output}", finished.exit)));
        }
        let limit = (HEARTBEAT * MOST_HEARTBEATS).as_secs();
        Err(SetupError::new(format!("{step} failed: npm had not finished after {limit} s")))
    }
}
