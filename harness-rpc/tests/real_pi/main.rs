//! Tests that start the real Pi.
#![allow(clippy::unwrap_used)]

mod agents;
mod client;
#[cfg(feature = "tui")]
mod tui;
