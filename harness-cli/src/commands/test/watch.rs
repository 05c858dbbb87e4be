//! `pi-harness test --watch`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;

use anstyle::Style;
use harness_core::internal::printable;
use harness_process::internal::RealPath;
use harness_scenario::{Reporter, Schedule, Watch};

use crate::exit::{Exit, Fatal};

const NAMED_FILES: usize = 3;

/// Runs until `interrupt`. With `json`, standard output is kept for the documents.
pub(super) async fn run(
    mut watch: Watch,
    schedule: &Schedule,
    reporter: &mut dyn Reporter,
    json: bool,
    interrupt: impl Future<Output = ()>,
) -> Result<Exit, Fatal> {
    let mut interrupt = pin!(interrupt);
    loop {
        if watch.is_due() {
            let summary = watch.run(schedule, reporter, interrupt.as_mut()).await;
            if super::conclude(&summary) == Exit::Interrupted {
                return Ok(Exit::Interrupted);
            }
        }
        let failing = match watch.failing() {
            0 => String::new(),
            count => format!(" ({count} failing in all)"),
        };
        say(&format!("Watching for changes{failing}. Press Ctrl+C to stop."), json)?;
        tokio::select! {
            biased;
            () = interrupt.as_mut() => return Ok(Exit::Interrupted),
            changed = watch.changed() => say(&format!("\nChanged: {}", names(&changed?)), json)?,
        }
    }
}

fn say(text: &str, json: bool) -> Result<(), String> {
    let dim = Style::new().dimmed();
    let write = |out: &mut dyn Write| -> io::Result<()> { writeln!(out, "{dim}{text}{dim:#}") };
    let written =
        if json { write(&mut anstream::stderr()) } else { write(&mut anstream::stdout()) };
    written.map_err(|error| format!("cannot write the output: {error}"))
}

fn names(files: &[PathBuf]) -> String {
    let here = Path::new(".").real().unwrap_or_default();
    let short = |file: &PathBuf| {
        let file = file.real().unwrap_or_else(|_| file.clone());
        printable(&harness_core::internal::slashed(file.strip_prefix(&here).unwrap_or(&file)))
    };
    let mut names: Vec<_> = files.iter().map(short).collect();
    names.sort();
    names.dedup();
    if let Some(extra @ 1..) = names.len().checked_sub(NAMED_FILES) {
        names.splice(NAMED_FILES.., [format!("and {extra} more")]);
    }
    names.join(", ")
}
