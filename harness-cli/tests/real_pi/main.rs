//! The `pi-harness` binary, on the real Pi that `PI_HARNESS_PI` names.
#![allow(clippy::unwrap_used)]

mod manual;
mod record;
mod reduce;
mod running;
mod support;
mod verdicts;
mod watch;
