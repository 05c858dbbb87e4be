//! How stand-ins for other programs join a run.

use std::path::PathBuf;
use std::sync::Arc;

use harness_core::{Failure, Spawn};

/// What an [`Overlay`] tells the run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OverlayEvent {
    /// A program was called. It is reported before the caller gets any reply, and again under the
    /// same id when more of its input has arrived.
    Spawned {
        /// Unique within the overlay.
        id: u64,
        /// The call.
        spawn: Spawn,
    },
    /// The test has failed. A `Limit` failure ends the run at once.
    Failed(Failure),
}

/// Receives an overlay's events, on any thread.
pub type OverlayObserver = Arc<dyn Fn(OverlayEvent) + Send + Sync>;

/// Programs that Pi and its extensions find in place of the real ones.
pub trait Overlay: Send + Sync + 'static {
    /// A folder to put at the front of Pi's `PATH`.
    fn path_prefix(&self) -> PathBuf;

    /// A script for `process.argv[1]` to name, since extensions run that to start another Pi.
    fn entry_script(&self) -> Option<PathBuf> {
        None
    }

    /// Sends later events to `observer`.
    fn observe(&self, observer: OverlayObserver);

    /// The failure, if it is one, of the run ending now without a call.
    fn unused(&self) -> Option<Failure> {
        None
    }
}
