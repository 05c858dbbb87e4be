//! The ways in which lines travel between the engine and a bridge.

mod memory;
mod process;
mod socket;

use async_trait::async_trait;
use harness_process::{Descendant, Output};

pub use memory::{FarEnd, Memory};
pub use socket::Socket;

/// A connection to a bridge. The engine need not own the process at its other end.
#[async_trait]
pub trait Transport: Send + Sync + 'static {
    /// Queues a line, which ends with a line feed. It is dropped if the other end has gone.
    fn send(&self, line: String);

    /// The next thing that the other end did; `None` once the connection is lost. This is cancel-safe.
    async fn next(&self) -> Option<Output>;

    /// Ends the connection, and whatever it owns.
    fn close(&self);

    /// What it means when the connection is lost with no exit reported.
    fn loss(&self) -> &'static str {
        "the connection to Pi was lost"
    }

    /// The processes that Pi started and that still run, where that can be known.
    fn descendants(&self) -> Vec<Descendant> {
        Vec::new()
    }
}
