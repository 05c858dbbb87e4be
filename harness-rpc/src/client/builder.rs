//! Starts a Pi that sees nothing of the user's own.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use harness_core::{Error, FailureKind, Place};
use harness_process::internal::{ISOLATION_FLAGS, RealPath, write_file};
use harness_process::{Home, Selection, Toolchain};
use serde_json::Value;

use super::{RpcClient, RpcOptions, RpcRun};
use crate::command::Command;

/// Sets up `pi --mode rpc` offline, in a temporary home and working directory.
#[derive(Default)]
#[must_use]
pub struct RpcBuilder {
    selection: Selection,
    extensions: Vec<PathBuf>,
    args: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    files: Vec<(PathBuf, Vec<u8>)>,
    home_files: Vec<(PathBuf, Vec<u8>)>,
    options: RpcOptions,
}

impl RpcBuilder {
    /// The Pi to run: a version, `latest` or a path. It takes the place of `PI_HARNESS_PI`.
    pub fn pi(mut self, pi: impl Into<String>) -> Self {
        self.selection = self.selection.pi(pi);
        self
    }

    /// Loads an extension, after those given before. The path is relative to the current directory.
    pub fn extension(mut self, path: impl Into<PathBuf>) -> Self {
        self.extensions.push(path.into());
        self
    }

    /// Adds arguments for Pi.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable. Of the caller's own, Pi gets only `PATH` and the locale.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Writes a file in the working directory.
    pub fn file(mut self, path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.into(), content.into()));
        self
    }

    /// Writes a file in the home.
    pub fn home_file(mut self, path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        self.home_files.push((path.into(), content.into()));
        self
    }

    /// Writes Pi's `models.json`. Pi takes its first model unless `--model` names another.
    pub fn models_json(self, models: Value) -> Self {
        self.home_file(".pi/agent/models.json", models.to_string())
    }

    /// Writes Pi's `settings.json`.
    pub fn settings(self, settings: Value) -> Self {
        self.home_file(".pi/agent/settings.json", settings.to_string())
    }

    /// Sets the timeout, the cap on output and the answers to dialogs.
    pub fn options(self, options: RpcOptions) -> Self {
        Self { options, ..self }
    }

    /// Starts Pi, and returns once it answers.
    pub async fn start(self) -> Result<RpcClient, Error> {
        let extensions = self.extensions.iter().map(|path| existing(path));
        let extensions = extensions.collect::<Result<Vec<_>, _>>()?;
        self.files.iter().chain(&self.home_files).try_for_each(|(path, _)| contained(path))?;

        let toolchain = Toolchain::resolve(&self.selection).await?;
        let home = Home::new(&toolchain)?;
        for (folder, files) in [(home.cwd(), &self.files), (home.path(), &self.home_files)] {
            files.iter().try_for_each(|(path, content)| write_file(&folder.join(path), content))?;
        }
        let launch = toolchain
            .node()
            .launch()
            .arg(toolchain.pi().cli())
            .args(["--mode", "rpc"])
            .args(ISOLATION_FLAGS)
            .args(extensions.into_iter().flat_map(|path| ["-e".into(), path]))
            .args(self.args)
            .envs(home.environment(&[]))
            .envs(self.variables)
            .cwd(home.cwd());
        let mut client = RpcClient::spawn_with(&launch, self.options)?;
        client.home = Some(home);
        // Pi has no event for being ready.
        let ready = client.connection.wire.send(&Command::GetState);
        client.connection.wait(|| "Pi to start".to_owned(), ready).await?.into_data()?;
        Ok(client)
    }

    /// Starts Pi and [runs](RpcClient::run) the commands, in one call.
    pub async fn run(self, commands: impl IntoIterator<Item = Command>) -> Result<RpcRun, Error> {
        self.start().await?.run(commands).await
    }
}

fn existing(extension: &Path) -> Result<PathBuf, Error> {
    extension.real().map_err(|cause| {
        let message = format!("cannot find the extension {}: {cause}", extension.display());
        FailureKind::Invalid.because(message).at(Place::Extension(extension.to_owned())).into()
    })
}

fn contained(path: &Path) -> Result<(), Error> {
    if path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(());
    }
    let message = format!("the file {} must have a relative path without `..`", path.display());
    Err(FailureKind::Invalid.because(message).into())
}
