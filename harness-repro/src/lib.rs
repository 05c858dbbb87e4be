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
mod options;
mod output;
mod progress;
mod report;
mod scenario;
mod search;
mod summary;

use std::path::Path;
use std::pin::pin;

pub use error::Error;
pub use harness_core::{FailureKind, Mode};
pub use options::Options;
pub use progress::Progress;
pub use search::{Phase, Verdict};
pub use summary::{Minimality, Status, Summary};

use drive::Observer;
use report::{Kind, Report};

/// Finds the fewest extensions of a `repro.json` that still show its failure. Given a scenario file,
/// such as `x.pi.yaml`, it also removes script entries, and writes what is left as a scenario file.
///
/// Once `cancel` completes, running trials are killed and the report says `interrupted`.
pub async fn reduce(
    file: impl AsRef<Path>,
    options: &Options,
    mut progress: impl FnMut(Progress) + Send,
    cancel: impl Future<Output = ()> + Send,
) -> Result<Summary, Error> {
    let observer = Observer { progress: &mut progress, cancel: pin!(cancel) };
    if harness_scenario::is_scenario_file(file.as_ref()) {
        scenario::reduce(file.as_ref(), options, observer).await
    } else {
        conflict::reduce(file.as_ref(), options, observer).await
    }
}

/// Runs the selection of a `report.json` again. It refuses if a file or a version has changed.
pub async fn replay(
    report: impl AsRef<Path>,
    options: &Options,
    mut progress: impl FnMut(Progress) + Send,
    cancel: impl Future<Output = ()> + Send,
) -> Result<Summary, Error> {
    let observer = Observer { progress: &mut progress, cancel: pin!(cancel) };
    if options.pi.is_some() {
        let refusal = "a replay uses the Pi in its report, so it takes no --pi; \
            to try another, reduce the scenario file beside the report";
        return Err(Error::Invalid(refusal.to_owned()));
    }
    let (path, report) = (report.as_ref(), Report::read(report.as_ref())?);
    match report.kind {
        Kind::Reduce | Kind::Replay => conflict::replay(path, &report, options, observer).await,
        Kind::ReduceScenario | Kind::ReplayScenario => {
            scenario::replay(path, &report, options, observer).await
        }
    }
}
