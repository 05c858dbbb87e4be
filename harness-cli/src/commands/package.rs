//! What `verify` and `check` share: naming a package, installing it, and printing.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use harness_process::internal::{Standalone, is_standalone};
use harness_sandbox::{Error, Installed, Package};
use serde_json::Value;

use crate::exit::{Exit, Fatal};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

#[derive(clap::Args)]
pub(super) struct Source {
    /// A folder to pack, a tarball, npm:NAME@VERSION or git:HOST/PATH@REF
    #[arg(default_value = ".", value_name = "PACKAGE")]
    package: PathBuf,
    /// The command to run in place of the project's package manager, split at spaces
    #[arg(long, value_name = "COMMAND")]
    npm: Option<String>,
    /// Do not run the install scripts of the package and its dependencies
    #[arg(long)]
    ignore_scripts: bool,
    /// Print one JSON document, and nothing else, on stdout
    #[arg(long)]
    pub(super) json: bool,
}

impl Source {
    pub(super) async fn install(&self, pi: Option<&String>) -> Result<Installed, Error> {
        let package = Package::new(&self.package)
            .install_scripts(!self.ignore_scripts)
            .on_progress(|step| drop(writeln!(io::stderr(), "pi-harness: {step}")));
        let package = self.npm.iter().map(|npm| npm.split_whitespace()).fold(package, Package::npm);
        pi.into_iter().fold(package, Package::pi).install().await
    }

    /// Runs a command until the user interrupts it. If it cannot run, `--json` prints `blank` with
    /// the `errors`.
    pub(super) async fn guard(
        &self,
        mut blank: Value,
        command: impl Future<Output = Result<Exit, Stop>>,
    ) -> Result<Exit, Fatal> {
        let (exit, message) = tokio::select! {
            biased;
            () = harness_process::internal::interrupt()? => (Exit::Interrupted, "interrupted".to_owned()),
            outcome = command => match outcome {
                Ok(exit) => return Ok(exit),
                Err(Stop(message)) => (Exit::CouldNotRun, message),
            },
        };
        Fatal::from(&message).print();
        if self.json {
            blank["errors"] = [message].into();
            writeln!(io::stdout(), "{blank}")?;
        }
        Ok(exit)
    }
}

/// The standalone Pi that a name stands for, if it does.
pub(super) async fn standalone(name: Option<&String>) -> Result<Option<Standalone>, Error> {
    let Some(name) = name.filter(|name| is_standalone(name)) else { return Ok(None) };
    Ok(Some(Standalone::resolve(name).await?))
}

/// Why a command could not run.
pub(super) struct Stop(pub(super) String);

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        let messages: Vec<_> = error.failures().iter().map(|failure| &*failure.message).collect();
        Self(messages.join("\n"))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self(format!("cannot write the report: {error}"))
    }
}

/// Prints the first line of `message` after `label`, and the others indented.
pub(super) fn print_labelled(label: &str, style: Style, message: &str) -> io::Result<()> {
    let message = message.replace('\n', "\n   ");
    writeln!(anstream::stdout(), "{style}{label}{style:#}: {message}\n")
}
