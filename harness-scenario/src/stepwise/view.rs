//! What a test can do at any time, even while an entry is being played.

use std::sync::Arc;

use harness_core::record::Mark;
use harness_core::{Error, FailureKind};
use harness_driver::internal::Observer;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use super::reader::Reader;
use crate::run::Expectations;

/// A view of a [`Stepwise`](super::Stepwise) run, which outlives it. Cloning is cheap.
#[derive(Clone)]
pub struct View {
    pub(super) reader: Arc<Mutex<Reader>>,
    pub(super) expectations: Expectations,
    /// The run as it is now.
    pub observer: Observer,
}

impl View {
    pub(super) fn reader(&self) -> MutexGuard<'_, Reader> {
        self.reader.lock()
    }

    /// Matches a pattern on the record so far. The run's files are there as long as it `has_folders`.
    pub fn expect(&self, pattern: &Value, has_folders: bool) -> Result<(), Error> {
        let pattern = self.reader().pattern(pattern)?;
        let expanded = pattern.expand(&self.expectations.variables)?;
        if !has_folders && ["files", "json"].iter().any(|field| expanded.pattern.names(field)) {
            let message = "the run's files have been removed: expect them before `close`, or in the option `expect`";
            return Err(FailureKind::Invalid.because(message).into());
        }
        let record = self.observer.record();
        let failure = self.expectations.check(&pattern, &record, Mark::default()).err();
        let failures = failure.map(|failure| self.reader().paths.name(failure));
        record.error_of(failures.into_iter().collect()).map_or(Ok(()), Err)
    }
}
