//! All checks, in an order that keeps the cores busy.

use std::thread;

use anyhow::Result;
use harness_process::Selection;

use crate::{client, lint, suites, windows};

pub(crate) fn run() -> Result<()> {
    // Installs mostly wait for the network, so Rust is compiled meanwhile.
    beside(
        || lint::javascript().and_then(|()| install()),
        || lint::rust().and_then(|()| windows::lint()),
    )?;
    suites::unit()?;
    suites::acceptance(&suites::Acceptance::default())
}

fn install() -> Result<()> {
    client::other_runners()?;
    let versions = suites::Versions::default().chosen();
    versions.iter().try_for_each(|pi| client::toolchain(&Selection::new().pi(pi)).map(drop))
}

/// Does both at once, and lets each finish.
fn beside(
    background: impl FnOnce() -> Result<()> + Send,
    foreground: impl FnOnce() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let background = scope.spawn(background);
        foreground().and(background.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
