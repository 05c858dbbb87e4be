//! The file that a report goes to.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use harness_process::SetupError;
use harness_process::internal::write_file;

use crate::suite::is_scenario_file;

pub(super) struct ReportFile(PathBuf);

impl ReportFile {
    /// Empties the file at once: a bad path shows before the run, and a killed run leaves no old pass.
    pub(super) fn create(path: &Path) -> Result<Self, SetupError> {
        if is_scenario_file(path) {
            let path = path.display();
            return Err(SetupError::new(format!(
                "cannot write a report to {path}: that is a scenario's name"
            )));
        }
        write_file(path, "").map(|()| Self(path.to_owned()))
    }

    pub(super) fn write(
        &self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let written = File::create(&self.0).map(BufWriter::new).and_then(|mut out| {
            write(&mut out)?;
            out.flush()
        });
        written
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", self.0.display())))
    }
}
