//! The `--json` document.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

use crate::result::CaseResult;
use crate::suite::{Event, Reporter, Summary};

/// Writes one JSON document. Results are in the suite's order, and are written as soon as that
/// allows, so that a long run does not hold every record.
pub struct JsonReporter<W> {
    out: W,
    written: usize,
    early: BTreeMap<usize, CaseResult>,
}

const OPENING: &str = r#"{"version":1,"results":["#;

impl<W: Write> JsonReporter<W> {
    /// A reporter that writes to `out`.
    pub fn new(out: W) -> Self {
        Self { out, written: 0, early: BTreeMap::new() }
    }

    fn write(&mut self, result: &CaseResult) -> io::Result<()> {
        self.out.write_all(if self.written == 0 { OPENING } else { "," }.as_bytes())?;
        self.written += 1;
        Ok(serde_json::to_writer(&mut self.out, result)?)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        std::mem::take(&mut self.early).values().try_for_each(|result| self.write(result))?;
        let flaky = summary.tallies().filter(|tally| tally.is_flaky()).map(|tally| {
            let crate::Tally { file, name, mode, pi, passed, failed } = tally;
            json!({ "file": file.to_string_lossy(), "name": name, "mode": mode, "pi": pi, "passed": passed, "failed": failed })
        });
        let totals = json!({
            "passed": summary.passed,
            "failed": summary.failed,
            "invalid": summary.invalid,
            "excluded": summary.excluded,
            "notRun": summary.not_run,
            "flaky": flaky.collect::<Vec<_>>(),
            "interrupted": summary.interrupted,
            "errors": summary.errors,
        });
        let opening = if std::mem::take(&mut self.written) == 0 { OPENING } else { "" };
        writeln!(self.out, "{opening}],{}", &totals.to_string()[1..])?;
        self.out.flush()
    }
}

impl<W: Write> Reporter for JsonReporter<W> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Result { index, result } if *index == self.written => {
                self.write(result)?;
                while let Some(next) = self.early.remove(&self.written) {
                    self.write(&next)?;
                }
            }
            Event::Result { index, result } => drop(self.early.insert(*index, (*result).clone())),
            Event::Finished(summary) => self.finish(summary)?,
            Event::Started { .. } | Event::Running { .. } => {}
        }
        Ok(())
    }
}
