//! The Pi that the trials run.

use std::path::{Path, PathBuf};

use harness_core::internal::tail;
use harness_process::{Home, Launch, Selection, Toolchain, default_timeout, find_on_path};

use super::spec::{Program, real_file};
use crate::error::Error;
use crate::report::Versions;

pub(super) struct Host {
    /// What a report records, to find the same Pi again.
    pub(super) program: Program,
    pub(super) versions: Versions,
    pub(super) toolchain: Toolchain,
    launch: Launch,
}

impl Host {
    /// `--pi`, else the file's `pi`, else the Pi that any other command would use from `folder`.
    pub(super) async fn choose(
        option: Option<&str>,
        given: Option<&Program>,
        folder: &Path,
    ) -> Result<Self, Error> {
        let selection = match (option, given) {
            (Some(file), _) if Path::new(file).is_file() => {
                let file = real_file(file.as_ref()).map_err(Error::Invalid)?;
                let extension = file.extension().and_then(|extension| extension.to_str());
                return match extension {
                    Some("js" | "mjs" | "cjs") => Self::script(file).await,
                    _ => Self::command(&file, folder).await,
                };
            }
            (Some(name), _) => Selection::new().pi(name),
            (None, Some(Program { cli: Some(cli), .. })) => {
                let cli = real_file(&folder.join(cli));
                let cli = cli.map_err(|why| Error::Invalid(format!("`pi.cli`: {why}")))?;
                return Self::script(cli).await;
            }
            (None, Some(Program { command: Some(command), .. })) => {
                return Self::command(command, folder).await;
            }
            (None, _) => Selection::new().project(folder.join(".")),
        };
        Self::script(Toolchain::resolve(&selection).await?.pi().cli()).await
    }

    async fn script(cli: PathBuf) -> Result<Self, Error> {
        let toolchain = toolchain_for(&cli).await?;
        let launch = toolchain.node().launch().arg(&cli);
        let version = (cli == toolchain.pi().cli()).then(|| toolchain.pi().version.clone());
        Self::new(Program { cli: Some(cli), command: None }, toolchain, launch, version).await
    }

    async fn command(name: &Path, folder: &Path) -> Result<Self, Error> {
        let is_path = name.components().count() > 1;
        let found = match is_path {
            true => std::path::absolute(folder.join(name)).ok().filter(|path| path.is_file()),
            false => find_on_path(&name.to_string_lossy()),
        };
        let found = found.ok_or_else(|| {
            Error::Invalid(format!(
                "`pi.command`: cannot find `{}`{}; install Pi, pass --pi, or leave `pi` out",
                name.display(),
                if is_path { "" } else { " on PATH" }
            ))
        })?;
        let command = Some(if is_path { found.clone() } else { name.to_owned() });
        let toolchain = toolchain_for(&found).await?;
        Self::new(Program { command, cli: None }, toolchain, Launch::new(found), None).await
    }

    async fn new(
        program: Program,
        toolchain: Toolchain,
        launch: Launch,
        version: Option<String>,
    ) -> Result<Self, Error> {
        let version = match version {
            Some(version) => version,
            None => ask_version(&launch, &toolchain).await?,
        };
        let versions = Versions::new(&version, &toolchain.node().version);
        Ok(Self { program, versions, toolchain, launch })
    }

    /// Pi with no arguments yet, isolated in `home`.
    pub(super) fn launch(&self, home: &Home) -> Launch {
        isolated(&self.launch, home)
    }
}

/// That of the package that `file` is in. A wrapper is in none, and needs only a Node.
async fn toolchain_for(file: &Path) -> Result<Toolchain, Error> {
    match Toolchain::resolve(&Selection::new().pi(file.to_string_lossy())).await {
        Ok(toolchain) => Ok(toolchain),
        Err(_) => Ok(Toolchain::resolve(&Selection::new()).await?),
    }
}

fn isolated(launch: &Launch, home: &Home) -> Launch {
    launch.clone().envs(home.environment(&[])).cwd(home.cwd())
}

async fn ask_version(launch: &Launch, toolchain: &Toolchain) -> Result<String, Error> {
    let home = Home::new(toolchain)?;
    let launch = isolated(launch, &home).arg("--version");
    let finished = tokio::time::timeout(default_timeout(), launch.finish()).await;
    let finished =
        finished.map_err(|_| Error::Setup("`pi --version` did not end".to_owned()))??;
    let output = format!("{}\n{}", finished.stdout, finished.stderr);
    match output.trim().lines().next() {
        Some(version) if finished.exit.success() => Ok(version.trim().to_owned()),
        _ => Err(Error::Setup(format!(
            "`pi --version` {} and gave no version\n{}",
            finished.exit,
            tail(output.trim(), 2000)
        ))),
    }
}
