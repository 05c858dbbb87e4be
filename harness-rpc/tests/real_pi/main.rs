//! Tests that start the real Pi.
#![allow(clippy::unwrap_used)]

mod agents;
mod client;
mod command_line;
mod conformance;
#[cfg(feature = "tui")]
mod tui;
mod vendor_sdks;
