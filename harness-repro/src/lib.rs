//! Reduces a failure among Pi extensions to its smallest cause, and replays it.
//!
//! ```no_run
//! # async fn main_() -> Result<u8, harness_repro::Error> {
//! let options = harness_repro::Options::new().out("found");
//! let interrupted = async { drop(tokio::signal::ctrl_c().await) };
//! let summary =
//!     harness_repro::reduce("repro.json", &options, |step| eprintln!("{step}"), interrupted).await?;
//! println!("{:?} is {}", summary.selected, summary.minimality);
//! # Ok(summary.exit_code()) }
//! ```

mod conflict;
mod drive;
mod error;
mod fingerprint;
mod input;
mod options;
mod output;
mod progress;
mod report;
mod search;
mod summary;

use std::path::Path;
use std::pin::pin;

pub use error::Error;
pub use options::Options;
pub use progress::Progress;
pub use search::{Phase, Verdict};
pub use summary::{Minimality, Status, Summary};

use drive::Observer;

/// Finds the fewest extensions of a `repro.json` that still show its failure.
///
/// Once `cancel` completes, running trials are killed and the report says `interrupted`.
pub async fn reduce(
    file: impl AsRef<Path>,
    options: &Options,
    mut progress: impl FnMut(Progress) + Send,
    cancel: impl Future<Output = ()> + Send,
) -> Result<Summary, Error> {
    let observer = Observer { progress: &mut progress, cancel: pin!(cancel) };
    conflict::reduce(file.as_ref(), options, observer).await
}

/// Runs the selection of a `report.json` again. It refuses if a file or a version has changed.
pub async fn replay(
    report: impl AsRef<Path>,
    options: &Options,
    mut progress: impl FnMut(Progress) + Send,
    cancel: impl Future<Output = ()> + Send,
) -> Result<Summary, Error> {
    let observer = Observer { progress: &mut progress, cancel: pin!(cancel) };
    conflict::replay(report.as_ref(), options, observer).await
}
