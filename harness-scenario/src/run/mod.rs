//! Runs one scenario in one mode.

mod expectations;
mod folders;
mod mocks;
mod options;
mod places;
mod play;
mod script;
mod setup;

use std::time::Instant;

use harness_core::{Failure, Mode, Place};
use harness_process::{Toolchain, default_timeout};

pub(crate) use expectations::Expectations;
pub use options::RunOptions;
pub(crate) use places::span_of;
pub(crate) use play::{Play, failures_of};
pub(crate) use setup::builder_for;

use crate::result::{CaseResult, Status};
use crate::scenario::Scenario;
use crate::snapshot;
use crate::variables::Variables;

impl Scenario {
    /// Runs the scenario in `mode`. Whatever goes wrong is in the result.
    pub async fn run(&self, mode: Mode, toolchain: &Toolchain, options: &RunOptions) -> CaseResult {
        let mut result = CaseResult::of(self, mode, toolchain);
        if let Err(invalid) = self.check_mode(mode) {
            result.fail(invalid.problem.into());
            return result;
        }
        snapshot::note_reference(self, mode);
        let started = Instant::now();
        let variables = Variables::default();
        let failures = self.play(mode, toolchain, options, &variables, &mut result).await;
        let failures = failures.unwrap_or_else(|error| error.failures().to_vec());
        for mut failure in failures {
            let span = failure.place.as_ref().and_then(|place| {
                span_of(place, &self.script().settings, &self.script().entries, &variables)
            });
            failure.place = Some(Place::Source(span.unwrap_or_else(|| self.node().span())));
            result.fail(failure);
        }
        let passed = result.status == Status::Passed;
        if let Some((record, key)) =
            result.record.as_ref().zip(self.snapshot_key()).filter(|_| passed)
        {
            match snapshot::compare(self, record, options.snapshots, &options.settled) {
                Ok(written) => result.updated_snapshot = written,
                Err(failure) => result.fail(failure.at(Place::Source(key.clone()))),
            }
        }
        result.duration = started.elapsed();
        result
    }

    /// Every failure, in the order in which they happened. The record goes into `result`.
    async fn play(
        &self,
        mode: Mode,
        toolchain: &Toolchain,
        options: &RunOptions,
        variables: &Variables,
        result: &mut CaseResult,
    ) -> Result<Vec<Failure>, harness_core::Error> {
        let script = self.script();
        script.captures.iter().for_each(|name| variables.declare(name));
        let builder = builder_for(mode)?
            .total_timeout(script.settings.timeout.unwrap_or_else(default_timeout));
        let mut play =
            Play::prepare(builder, &script.settings, toolchain, options, variables).await?;
        let mut failures = play.launch().await;
        if failures.is_empty() {
            failures = play.entries(&script.entries).await;
        }
        let failures = play.finish(failures, script.expect.as_ref()).await;
        result.sources = play.pi.sources();
        result.record = Some(play.pi.into_record());
        Ok(failures)
    }
}
