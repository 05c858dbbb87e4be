//! A Pi that writes without end.
//!
//! One Pi is enough: the limits are the engine's.

use crate::support::{Project, repository};

/// Not with `--json`, which would hold hundreds of megabytes of what was sent.
#[test]
fn a_flood_of_output_or_of_events_fails_at_its_limit() {
    Project::new()
        .run(&["test", repository("harness-cli/tests/cases/floods.pi.yaml").to_str().unwrap()])
        .exits(1)
        .prints("limit: Pi wrote more than 268435456 bytes to stderr")
        .prints("limit: Pi's events came to more than 402653184 bytes")
        .prints("0 passed, 2 failed");
}
