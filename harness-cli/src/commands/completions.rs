//! `pi-harness completions`.

use clap_complete::Shell;

use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(arguments: &Arguments, mut command: clap::Command) -> Result<Exit, Fatal> {
    // Not straight to standard output: clap_complete panics if a write fails.
    let mut script = Vec::new();
    let name = command.get_name().to_owned();
    clap_complete::generate(arguments.shell, &mut command, name, &mut script);
    super::print(script).map(|()| Exit::Success)
}
