//! Output that breaks the RPC stream.

use harness_core::{FailureKind, Mode};
use harness_process::internal::jsonl;
use serde_json::Value;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Observation;
use crate::probe::Sighting;

pub(super) const RULE: Rule =
    Rule::error("stdout-noise", find).believed(always).fails_verify(FailureKind::Protocol);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    for (moment, sighting) in evidence.sightings() {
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
            faults.push(fault.at(site).during(moment));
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
