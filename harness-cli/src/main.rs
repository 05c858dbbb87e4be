//! The `pi-harness` command: arguments, wiring and presentation.

mod commands;
mod exit;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::exit::{Exit, Fatal};

/// Tests extensions of the Pi coding agent on the real Pi, with a scripted model and no API key.
#[derive(Parser)]
#[command(name = "pi-harness", version, after_help = exit::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run scenario files
    Test(commands::test::Arguments),
    /// Reduce an extension conflict or a failing scenario to its smallest cause
    Reduce(commands::reduce::Reduce),
    /// Run the result of a reduction again
    Replay(commands::reduce::Replay),
    /// Pack and install a package, and show what Pi loads from it
    Verify(commands::verify::Arguments),
    /// Find a package's common faults, with no test written
    Check(commands::check::Arguments),
    /// Find the versions of Pi that a package works on, and what broke
    Compat(commands::compat::Arguments),
    /// Write a first test for this folder's extension
    Init(commands::init::Arguments),
    /// Show which Node, Pi and cache are used, and why
    Doctor(commands::doctor::Arguments),
    /// Print the JSON Schema of scenario files
    Schema,
    /// Print a completion script for a shell
    Completions(commands::completions::Arguments),
    /// Write a scenario from a conversation that Pi saved
    Record(commands::record::Arguments),
    /// Run the engine for TypeScript tests, whose client starts it by itself
    Serve(commands::serve::Arguments),
}

async fn run(command: Command) -> Result<Exit, Fatal> {
    match command {
        Command::Test(arguments) => commands::test::run(arguments).await,
        Command::Reduce(arguments) => commands::reduce::reduce(arguments).await,
        Command::Replay(arguments) => commands::reduce::replay(arguments).await,
        Command::Verify(arguments) => commands::verify::run(arguments).await,
        Command::Check(arguments) => commands::check::run(arguments).await,
        Command::Compat(arguments) => commands::compat::run(arguments).await,
        Command::Init(arguments) => commands::init::run(arguments).await,
        Command::Doctor(arguments) => commands::doctor::run(arguments).await,
        Command::Serve(arguments) => commands::serve::run(arguments).await,
        Command::Schema => commands::schema::run(),
        Command::Completions(shell) => commands::completions::run(&shell, Arguments::command()),
        Command::Record(arguments) => commands::record::run(arguments),
    }
}

fn main() -> ExitCode {
    harness_process::internal::follow_launcher();
    let command = Arguments::parse().command;
    let outcome = tokio::runtime::Runtime::new().map_err(Fatal::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command));
        // An install may still be under way after Ctrl+C. It dies with us, and heals on the next run.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(Fatal::print).into()
}
