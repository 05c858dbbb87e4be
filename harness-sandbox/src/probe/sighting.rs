//! What the probe sees a package do.

use schemars::JsonSchema;
use serde::Deserialize;

/// The lines of a JavaScript stack that are in the package or its dependencies, innermost first.
pub(crate) type Frames = Vec<String>;

/// Something that a rule may take for a fault.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Sighting {
    /// An exception that would have ended Pi. `timer` is set if the probe fired that timer early.
    Uncaught { error: String, stale: bool, frames: Frames, timer: Option<Frames> },
    /// A handle that kept `pi -p` from exiting.
    #[serde(skip)]
    KeptAlive { what: String, frames: Frames },
    /// A child process.
    Spawned { pid: u32, frames: Frames },
    /// A write to descriptor 1.
    Noise { text: String, frames: Frames },
    /// A dialog that start-up waited for.
    StartupDialog { method: String, title: String, frames: Frames },
    /// A line of `width` on a terminal of `columns`.
    TooWide { what: String, columns: u16, width: usize, line: String, frames: Frames },
    /// The package called `process.exit`.
    Exited { frames: Frames },
    /// The handlers of an event ran for seconds.
    SlowHandler { event: String },
    /// The probe closed a custom component with a result that no user could have given.
    ForcedShut,
}
