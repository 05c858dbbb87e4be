//! The `--json` document.

use std::io::{self, Write};

use serde_json::json;

use super::spool::Spool;
use crate::suite::{Event, Reporter, Summary};

/// Writes one JSON document. Results are in the suite's order, and are written as soon as that
/// allows, so that a long run does not hold every record.
pub struct JsonReporter<W> {
    out: W,
    written: usize,
    early: Spool<usize>,
}

const OPENING: &str = r#"{"version":1,"results":["#;

impl<W: Write> JsonReporter<W> {
    /// A reporter that writes to `out`.
    pub fn new(out: W) -> Self {
        Self { out, written: 0, early: Spool::default() }
    }

    /// Starts the next result.
    fn separate(&mut self) -> io::Result<()> {
        self.written += 1;
        self.out.write_all(if self.written == 1 { OPENING } else { "," }.as_bytes())
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let mut early = std::mem::take(&mut self.early);
        while early.first().is_some() {
            self.separate()?;
            early.pop(&mut self.out)?;
        }
        let flaky = summary.tallies().filter(|tally| tally.is_flaky()).map(|tally| {
            let crate::Tally { file, name, mode, pi, passed, failed } = tally;
            json!({ "file": file.to_string_lossy(), "name": name, "mode": mode, "pi": pi, "passed": passed, "failed": failed })
        });
        let mut totals = json!({
            "passed": summary.passed,
            "failed": summary.failed,
            "invalid": summary.invalid,
            "excluded": summary.excluded,
            "notRun": summary.not_run,
            "flaky": flaky.collect::<Vec<_>>(),
            "interrupted": summary.interrupted,
            "errors": summary.errors,
        });
        if summary.coverage.percent().is_some() || summary.coverage_shortfall.is_some() {
            let (covered, lines) = summary.coverage.totals();
            totals["coverage"] = json!({ "covered": covered, "lines": lines, "shortfall": summary.coverage_shortfall });
        }
        let opening = if std::mem::take(&mut self.written) == 0 { OPENING } else { "" };
        writeln!(self.out, "{opening}],{}", &totals.to_string()[1..])?;
        self.out.flush()
    }
}

impl<W: Write> Reporter for JsonReporter<W> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Result { index, result } if *index == self.written => {
                self.separate()?;
                serde_json::to_writer(&mut self.out, result)?;
                while self.early.first() == Some(&self.written) {
                    self.separate()?;
                    self.early.pop(&mut self.out)?;
                }
            }
            Event::Result { index, result } => {
                self.early.put(*index, |out| Ok(serde_json::to_writer(out, result)?))?;
            }
            Event::Finished(summary) => self.finish(summary)?,
            Event::Started { .. } | Event::Running { .. } => {}
        }
        Ok(())
    }
}
