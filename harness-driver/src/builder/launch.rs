//! Works out Pi's command line and environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use harness_core::internal::suggest;
use harness_core::{Failure, FailureKind, Mode, Place};
use harness_process::Home;
use harness_process::internal::{
    ISOLATION_FLAGS, RealPath, fits_on_path, is_same_variable, set_variable, write_file,
};

use super::agent_files::AgentFiles;
use super::setup::{Extension, Setup};
use crate::flag::FlagValue;
use crate::trust::Trust;

const AGENT_DIR: &str = "PI_CODING_AGENT_DIR";
const UNTRUSTED: &str = "--no-approve";
/// Pi's own extensions that its SDK exports, which `js/pi/session.mjs` lists too.
const EXPORTED_BUILT_INS: [&str; 3] = ["builtin:mcp", "builtin:codemode", "builtin:tool-search"];

/// What the test loads.
pub(super) struct Resources {
    /// Paths, and the names of Pi's own.
    pub(super) extensions: Vec<PathBuf>,
    pub(super) skills: Vec<PathBuf>,
}

impl Resources {
    pub(super) fn find(setup: &Setup, mode: Mode, home: &Home) -> Result<Self, Failure> {
        let extensions = setup
            .extensions
            .iter()
            .enumerate()
            .map(|(index, extension)| locate(index, extension, mode, home));
        Ok(Self {
            extensions: extensions.collect::<Result<_, _>>()?,
            skills: setup
                .skills
                .iter()
                .map(|path| existing(path, "skill"))
                .collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn extension_files(&self) -> impl Iterator<Item = PathBuf> {
        self.extensions.iter().filter(|path| path.is_absolute()).cloned()
    }
}

fn existing(path: &Path, what: &str) -> Result<PathBuf, Failure> {
    path.real().map_err(|error| {
        let failure = FailureKind::LoadError
            .because(format!("cannot load the {what} {}: {error}", path.display()));
        failure.at(Place::Extension(path.to_owned()))
    })
}

fn locate(
    index: usize,
    extension: &Extension,
    mode: Mode,
    home: &Home,
) -> Result<PathBuf, Failure> {
    match extension {
        Extension::Path(path) => existing(path, "extension"),
        Extension::Example(name) => existing(&home.toolchain().pi().example(name), "example"),
        Extension::BuiltIn(name) => {
            let version = &home.toolchain().pi().version;
            let why = if version.starts_with("0.") {
                format!(
                    "Pi {version} has no built-in extensions to name, so `{name}` needs Pi 1.0 or later"
                )
            } else if mode == Mode::Session && !EXPORTED_BUILT_INS.contains(&name.as_str()) {
                format!("session mode cannot load `{name}`: {}", suggest(name, EXPORTED_BUILT_INS))
            } else {
                return Ok(name.into());
            };
            Err(FailureKind::Invalid.because(why).at(Place::Extension(name.into())))
        }
        // A path that depends on the source alone lets Pi's compile cache work.
        Extension::Source(source) => {
            let name = format!("inline-{index}.ts");
            Ok(home.toolchain().cache().files("inline", &[(&name, source)])?.join(name))
        }
    }
}

pub(super) fn arguments(
    setup: &Setup,
    (home, mode): (&Home, Mode),
    resources: &Resources,
    files: &AgentFiles,
    bridge: &Path,
) -> Result<Vec<String>, Failure> {
    let isolation =
        ISOLATION_FLAGS.into_iter().filter(|flag| !setup.discover && *flag != UNTRUSTED);
    let has_default = files.settings.get("defaultProjectTrust").is_some();
    let trust =
        match setup.trust.unwrap_or(if has_default { Trust::Ask } else { setup.discover.into() }) {
            Trust::Trusted => Some("--approve"),
            Trust::Untrusted => Some(UNTRUSTED),
            Trust::Ask => None,
        };
    let mut args: Vec<String> = isolation.chain(trust).map(str::to_owned).collect();
    let mut option = |name: &str, value: &dyn std::fmt::Display| {
        args.extend([name.to_owned(), value.to_string()])
    };
    option("--model", &files.model);
    option("--extension", &bridge.join("handle.mjs").display());
    if mode == Mode::Tui {
        option("--extension", &bridge.join("text-width.mjs").display());
    }
    resources.extensions.iter().for_each(|path| option("--extension", &path.display()));
    resources.skills.iter().for_each(|path| option("--skill", &path.display()));
    if let Some(prompt) = &setup.system_prompt {
        // Pi takes text or a path, and text could be mistaken for a path or be too long.
        let path = home.root().join("system-prompt.md");
        write_file(&path, prompt)?;
        option("--system-prompt", &path.display());
    }
    match &setup.tools {
        Some(tools) if tools.is_empty() => args.push("--no-tools".to_owned()),
        Some(tools) => option("--tools", &tools.join(",")),
        None => {}
    }
    args.extend(setup.args.iter().cloned());
    args.extend(setup.flags.iter().filter_map(|(name, value)| match value {
        FlagValue::Switch(on) => on.then(|| format!("--{name}=true")),
        FlagValue::Text(text) => Some(format!("--{name}={text}")),
    }));

    Ok(args)
}

pub(super) fn environment(
    setup: &Setup,
    home: &Home,
    agent_dir: &Path,
) -> Result<BTreeMap<OsString, OsString>, Failure> {
    let prefix: Vec<_> = setup.overlays.iter().map(|overlay| overlay.path_prefix()).collect();
    if let Some(folder) = prefix.iter().find(|folder| !fits_on_path(folder)) {
        let message = format!(
            "{} has a colon, so PATH cannot hold it and the real commands would run",
            folder.display()
        );
        return Err(FailureKind::Setup.because(message));
    }
    let mut environment = home.environment(&prefix);
    // With another HOME, Pi must still find the model and the settings.
    if setup.agent_dir.is_some()
        || setup.env.iter().any(|(name, _)| {
            is_same_variable(name, "HOME") || is_same_variable(name, "USERPROFILE")
        })
    {
        environment.insert(AGENT_DIR.into(), agent_dir.into());
    }
    if setup
        .env
        .iter()
        .any(|(name, value)| is_same_variable(name, AGENT_DIR) && Path::new(value) != agent_dir)
    {
        let message = format!(
            "{AGENT_DIR} cannot be changed, since the model is set up in the agent folder: move that with `agentDir`"
        );
        return Err(FailureKind::Invalid.because(message));
    }
    let credential = setup.live.as_ref().map(|live| live.variable()).transpose()?;
    for (name, value) in setup.env.iter().chain(&credential) {
        // A PATH of the test's own must not switch the stand-ins off.
        let value = if is_same_variable(name, "PATH") {
            home.toolchain().path_before(&prefix, value)
        } else {
            value.into()
        };
        // Node takes the home from this one on Windows, and a test that moves it means every system.
        if cfg!(windows)
            && name == "HOME"
            && !setup.env.iter().any(|(name, _)| is_same_variable(name, "USERPROFILE"))
        {
            set_variable(&mut environment, "USERPROFILE", &value);
        }
        set_variable(&mut environment, name, value);
    }
    Ok(environment)
}
