//! What a script's patterns and paths need of the run that they are in.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use harness_core::record::Mark;
use harness_core::{Failure, Record};
use harness_driver::internal::Observer;

use super::folders::Folders;
use crate::script::{PatternTemplate, Template, at};
use crate::variables::Variables;

/// Matches patterns on the record, and notes which errors they expected. Cloning is cheap.
#[derive(Clone)]
pub(crate) struct Expectations {
    pub(crate) variables: Variables,
    /// Where the script's own paths start from.
    pub(crate) folder: PathBuf,
    pub(super) folders: Folders,
    /// Set once the run exists, which is before any pattern is matched.
    pub(crate) observer: Arc<OnceLock<Observer>>,
}

impl Expectations {
    pub(crate) fn check(
        &self,
        pattern: &PatternTemplate,
        record: &Record,
        since: Mark,
    ) -> Result<(), Failure> {
        let placed = pattern.expand(&self.variables)?;
        let document = self.folders.document(record, since, &placed)?;
        self.observer
            .get()
            .inspect(|observer| observer.describe(&placed.pattern, &document, since));
        let verdict = placed.check(&document, "the record");
        (record.vouch_for(verdict, &placed.pattern, (&document, since)))
            .map_err(|failure| at(&placed.written.span, failure))
    }

    /// The path of an image, or its `data:` URL.
    pub(crate) fn image(&self, written: &Template) -> Result<String, Failure> {
        let image = written.expand(&self.variables)?;
        Ok(if image.starts_with("data:") {
            image
        } else {
            self.variables.locate(&image, &self.folder).to_string_lossy().into_owned()
        })
    }
}
