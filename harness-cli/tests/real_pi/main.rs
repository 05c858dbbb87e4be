//! The `pi-harness` binary, on the real Pi that `PI_HARNESS_PI` names.
#![allow(clippy::unwrap_used)]

mod compat;
mod containment;
mod debugging;
mod doubts;
mod findings;
mod first_minutes;
mod floods;
mod hosts;
mod launcher;
mod leftovers;
mod like_node;
mod manual;
mod mixed_team;
mod packages;
mod pi_api;
mod reach;
mod record;
mod reduce;
mod reduce_scenario;
mod reports;
mod retirement;
mod running;
mod schedule;
mod snapshots;
#[cfg(target_os = "linux")] // Not on Windows: its tests have been written for Linux alone
mod standalone;
mod stopping;
mod strings;
mod support;
mod test_target;
mod verdicts;
mod watch;
#[cfg(windows)]
mod windows;
