//! What is still there after shutdown.

use harness_core::internal::head;

use serde_json::json;

use super::fault::Fault;
use crate::evidence::{Evidence, Observation};
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

pub(super) fn print_hang(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for (run, sighting) in evidence.sightings() {
        let Sighting::KeptAlive { what, frames } = sighting else { continue };
        let origin = evidence.origin(frames);
        // One call may open several handles: a child process and its pipes, say.
        if origin.is_some() && faults.iter().any(|fault| fault.cause == origin) {
            continue;
        }
        let fault = Fault::new(
            format!("`pi -p` answers and then does not exit: {what} keeps it alive"),
            "stop or close it in a `session_shutdown` handler, or call `unref()` on it",
        );
        let again = Reproduction::of(run).with(json!({ "timeoutMs": 10_000 }));
        faults.push(fault.at(evidence.site(frames)).caused_by(origin).shown_by(again));
    }
    faults
}

pub(super) fn orphan_process(evidence: &Evidence) -> Vec<Fault> {
    let fault = |command: &str| {
        Fault::new(
            format!("a child process outlives Pi: `{}`", head(&evidence.shorten(command), 200)),
            "end it, and whatever it started, in a `session_shutdown` handler",
        )
    };
    let mut faults: Vec<Fault> = Vec::new();
    let mut unplaced = Vec::new();
    for run in &evidence.runs {
        for (pid, command) in &run.orphans {
            let frames = spawn_frames(run, *pid);
            match evidence.origin(frames) {
                Some(origin)
                    if faults.iter().any(|fault| fault.cause.as_ref() == Some(&origin)) => {}
                Some(origin) => {
                    let again = Reproduction::of(run)
                        .with(json!({ "expect": { "leaks": { "$none": { "kind": "process" } } } }));
                    faults.push(
                        fault(command).at(evidence.site(frames)).caused_by(origin).shown_by(again),
                    );
                }
                None => unplaced.push(command),
            }
        }
    }
    // Those that a child started have no place in the package's code.
    if faults.is_empty() && !unplaced.is_empty() {
        faults.push(fault(unplaced[0]));
    }
    if let Some(first) = faults.first_mut() {
        for command in unplaced.into_iter().map(|command| head(&evidence.shorten(command), 200)) {
            let detail = format!("also left running: `{command}`");
            if !first.what.contains(&format!("`{command}`")) && !first.details.contains(&detail) {
                first.details.push(detail);
            }
        }
    }
    faults
}

fn spawn_frames(run: &Observation, wanted: u32) -> &[String] {
    let frames = run.sightings.iter().find_map(|sighting| match sighting {
        Sighting::Spawned { pid, frames } if *pid == wanted => Some(frames.as_slice()),
        _ => None,
    });
    frames.unwrap_or_default()
}
