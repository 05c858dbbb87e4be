//! Runs suites two at a time. One alone leaves cores idle while its tests wait, and while its last test ends.

use std::io::{self, Read};
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

const LANES: usize = 2;

pub(crate) struct Suite {
    pub(crate) title: String,
    pub(crate) command: Command,
}

impl Suite {
    /// Whether it passed, and all that it printed.
    fn run(mut self) -> io::Result<(bool, String)> {
        let (mut reader, writer) = io::pipe()?;
        let mut child = self.command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        // The command holds the pipe open.
        drop(self.command);
        let mut output = Vec::new();
        reader.read_to_end(&mut output)?;
        Ok((child.wait()?.success(), String::from_utf8_lossy(&output).into_owned()))
    }

    /// Fails with its title.
    fn run_and_print(self) -> Result<(), String> {
        let (title, began) = (self.title.clone(), Instant::now());
        eprintln!("# Started: {title}");
        let (passed, output) =
            self.run().unwrap_or_else(|error| (false, format!("cannot run: {error}\n")));
        let verdict = if passed { "Passed" } else { "FAILED" };
        eprintln!("{output}# {verdict} in {} s: {title}", began.elapsed().as_secs());
        if passed { Ok(()) } else { Err(title) }
    }
}

/// Runs every suite, also after a failure, and prints each one's output whole. List the longest first.
pub(crate) fn run(suites: Vec<Suite>) -> Result<()> {
    let (finish, finished) = mpsc::channel();
    let mut failed = Vec::new();
    for (index, suite) in suites.into_iter().enumerate() {
        if index >= LANES {
            failed.extend(finished.recv()?);
        }
        let finish = finish.clone();
        thread::spawn(move || finish.send(suite.run_and_print().err()));
    }
    drop(finish);
    failed.extend(finished.iter().flatten());
    ensure!(failed.is_empty(), "these suites failed: {}", failed.join("; "));
    Ok(())
}

#[test]
fn every_suite_that_fails_or_cannot_start_is_named() {
    let suite = |program: &str| Suite { title: program.into(), command: Command::new(program) };
    run(vec![suite("true")]).unwrap();

    let programs = ["false", "true", "true", "/no/such/program"];
    let error = run(programs.map(suite).into()).unwrap_err().to_string();

    assert!(error.contains("false") && error.contains("/no/such/program"), "{error}");
    assert!(!error.contains("true"), "{error}");
}
