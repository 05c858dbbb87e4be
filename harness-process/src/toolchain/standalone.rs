//! Pi as many users download it: one binary, compiled with Bun.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::Value;

use super::{Selection, Toolchain, cached_package, run_installer};
use crate::cache::announce;
use crate::error::{Context, SetupError};
use crate::files::write_file;
use crate::platform::RealPath;
use crate::platform::program_at;
use crate::process::Launch;
use crate::scratch::Scratch;
use crate::variables::home_variables;

const PREFIX: &str = "standalone:";
const BUN: &str = "1.5.0";
/// Where the npm package has its themes, which the binary looks for beside itself.
const THEMES: &str = "dist/modes/interactive/theme";

/// Whether a name of a Pi is `standalone:VERSION`, or the path of a program that is no script.
pub fn is_standalone(name: &str) -> bool {
    let is_binary = || {
        let (mut file, mut start) = (fs::File::open(name)?, [0; 2]);
        file.read_exact(&mut start)?;
        std::io::Result::Ok(
            program_at(name.into()).is_some() && !matches!(&start, b"#!" | [b'@', _]),
        )
    };
    name.starts_with(PREFIX) || is_binary().unwrap_or(false)
}

/// Such a binary.
#[derive(Clone, Debug)]
pub struct Standalone {
    /// Its path.
    pub binary: PathBuf,
    /// The version of Pi that it was made from.
    pub version: String,
}

impl Standalone {
    /// The one that `name` stands for, which is built into the cache if it is a version.
    pub async fn resolve(name: &str) -> Result<Self, SetupError> {
        let Some(version) = name.strip_prefix(PREFIX) else {
            return Self::at(Path::new(name)).await;
        };
        if version != "latest" && Version::parse(version).is_err() {
            let problem = format!("`{name}` needs a full version or `latest` after the colon");
            return Err(SetupError::new(problem));
        }
        let toolchain = Toolchain::resolve(&Selection::new().pi(version)).await?;
        let os = if OS == "macos" { "darwin" } else { OS };
        let package = format!("@oven/bun-{os}-{}", if ARCH == "x86_64" { "x64" } else { ARCH });
        let bun = cached_package(&toolchain, &package, BUN).await?;
        let bun = bun.join("node_modules").join(package).join("bin/bun");
        let building = tokio::task::spawn_blocking(move || build(&toolchain, &bun));
        building.await.map_err(|error| SetupError::new(format!("building Pi failed: {error}")))?
    }

    async fn at(path: &Path) -> Result<Self, SetupError> {
        let (binary, home) = (path.real().cannot("find Pi at", path)?, Scratch::new()?);
        let ask = Launch::new(&binary).arg("--version").envs(home_variables(home.path()));
        let finished = ask.env("PI_OFFLINE", "1").cwd(home.path()).finish().await?;
        let printed = format!("{}{}", finished.stdout, finished.stderr);
        let version = Version::parse(printed.trim()).map_err(|_| {
            let printed = harness_core::internal::head(printed.trim(), 200);
            SetupError::new(format!("{} is no Pi: its version is {printed:?}", path.display()))
        })?;
        Ok(Self { binary, version: version.to_string() })
    }

    /// How reports name it.
    pub fn label(&self) -> String {
        format!("{PREFIX}{}", self.version)
    }
}

/// Compiles the npm package with the flags of Pi's own script for that.
fn build(toolchain: &Toolchain, bun: &Path) -> Result<Standalone, SetupError> {
    let (pi, binary) = (toolchain.pi(), format!("pi{EXE_SUFFIX}"));
    let folder =
        toolchain.cache().ensure(&format!("standalone-{}", pi.version), &binary, |folder| {
            announce(&format!("building the standalone Pi {} with Bun {BUN}", pi.version));
            let file = pi.dir.join("package.json");
            let manifest = fs::read(&file).cannot("read", &file)?;
            let scripts = serde_json::from_slice::<Value>(&manifest).cannot("read", &file)?;
            let script = scripts["scripts"]["build:binary"].as_str().unwrap_or_default();
            let flags = script.split_whitespace().filter(|word| word.contains("-compile-"));
            let compile = Launch::new(bun).args(["build", "--compile"]).args(flags).cwd(&pi.dir);
            let compile = compile.args(["dist/bun/cli.js", "--outfile"]).arg(folder.join(&binary));
            run_installer(&compile, &format!("build the standalone Pi {}", pi.version))?;
            write_file(&folder.join("package.json"), manifest)?;
            let themes = pi.dir.join(THEMES);
            fs::read_dir(&themes).cannot("read", &themes)?.flatten().try_for_each(|theme| {
                let content = fs::read(theme.path()).cannot("read", theme.path())?;
                write_file(&folder.join("theme").join(theme.file_name()), content)
            })
        })?;
    Ok(Standalone { binary: folder.join(binary), version: pi.version.clone() })
}
