//! Output that breaks whatever reads or shows it.

use harness_core::internal::head;
use harness_core::{FailureKind, Mode};
use harness_process::internal::jsonl;
use serde_json::Value;

use super::fault::Fault;
use crate::evidence::{Evidence, Observation};
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

pub(super) fn stdout_noise(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for (run, sighting) in evidence.sightings() {
        let Sighting::Noise { text, frames } = sighting else { continue };
        let site = evidence.site(frames);
        if faults.iter().all(|fault| fault.site != site) {
            let fault = Fault::new(
                format!(
                    "{} is written straight to stdout, and corrupts the RPC stream",
                    jsonl::quote(text.as_bytes())
                ),
                "write to stderr, or only when `ctx.mode === \"tui\"`; do not let a child process inherit stdout",
            );
            faults.push(fault.at(site).shown_by(Reproduction::of(run)));
        }
    }
    for line in evidence.runs.iter().filter_map(stray_line) {
        let fault = Fault::new(
            format!(
                "the RPC stream has a line that is no record: {}",
                jsonl::quote(line.as_bytes())
            ),
            "look for a worker thread or a native addon that prints, and have it write to stderr",
        );
        faults.push(
            fault.detail("this ended the run in rpc mode, so it may hide other faults".to_owned()),
        );
    }
    faults
}

/// The line of stdout that ended a run in RPC mode.
pub(super) fn stray_line(run: &Observation) -> Option<&str> {
    let is_record = |line: &&str| {
        jsonl::parse::<Value>(line.as_bytes()).is_ok_and(|record| record["type"].is_string())
    };
    let ended = run.record.mode == Mode::Rpc && run.failed_with(FailureKind::Protocol);
    run.record.stdout.lines().filter(|_| ended).find(|line| !is_record(line))
}

pub(super) fn too_wide(evidence: &Evidence) -> Vec<Fault> {
    let overflows = || {
        evidence.sightings().filter_map(|(_, sighting)| match sighting {
            Sighting::TooWide { what, columns, width, line, frames } => {
                Some((what, columns, width, line, frames))
            }
            _ => None,
        })
    };
    let faults = overflows().map(|(what, columns, width, line, frames)| {
        let same = overflows().filter(|other| other.0 == what).map(|other| *other.1);
        let at: std::collections::BTreeSet<_> = same.collect();
        let at: Vec<_> = at.iter().map(u16::to_string).collect();
        let fault = Fault::new(
            format!(
                "{what} overflows at {} columns, which crashes Pi in its regular tui mode",
                at.join(", ")
            ),
            "pass each line through `truncateToWidth(line, width)` from @earendil-works/pi-tui",
        );
        fault
            .at(evidence.site(frames))
            .detail(format!("{width} wide at {columns}: {}", head(line, 160)))
            .shown_by(
                evidence.runs.iter().find(|run| run.record.mode == Mode::Tui).map(Reproduction::of),
            )
    });
    faults.collect()
}
