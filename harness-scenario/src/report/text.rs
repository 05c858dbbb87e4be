//! Plain lines, for a terminal or a log.

use std::io::{self, Write};

use harness_core::text::{head, printable};
use indexmap::{IndexMap, IndexSet};

use super::explain::{BAD, DIM, GOOD, explain, paint};
use crate::result::Status;
use crate::suite::{Event, Reporter, Summary, Tally, Verdict};

/// Writes each result as it comes, and then the totals.
pub struct TextReporter<W> {
    out: W,
    colour: bool,
}

impl<W: Write> TextReporter<W> {
    /// A reporter that writes to `out`.
    pub fn new(out: W, colour: bool) -> Self {
        Self { out, colour }
    }

    /// A table of what works where, if more than one Pi or mode was used.
    fn table(&self, summary: &Summary) -> Vec<String> {
        let mut columns = IndexSet::new();
        let mut rows = IndexMap::<_, IndexMap<_, &Tally>>::new();
        for tally in summary.tallies() {
            columns.insert((&tally.pi, tally.mode));
            rows.entry((&tally.file, &tally.name))
                .or_default()
                .insert((&tally.pi, tally.mode), tally);
        }
        if columns.len() < 2 {
            return Vec::new();
        }
        let pis: IndexSet<_> = columns.iter().map(|(pi, _)| *pi).collect();
        columns.sort_by_key(|(pi, mode)| (pis.get_index_of(pi), *mode));
        let names: Vec<_> = rows
            .keys()
            .map(|(_, name)| printable(name).chars().take(64).collect::<String>())
            .collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or_default();
        let line = |label: &str, cells: Vec<String>| {
            format!("{label:width$}  {}", cells.join("  ")).trim_end().to_owned()
        };
        let pad = |text: &str, pi: &str| format!("{text:0$}", pi.len().max(7));
        let mut lines = vec![
            line("", columns.iter().map(|(pi, _)| pad(pi, pi)).collect()),
            line("", columns.iter().map(|(pi, mode)| pad(mode.name(), pi)).collect()),
        ];
        for (name, tallies) in names.iter().zip(rows.values()) {
            let cells = columns.iter().map(|column| {
                let (word, style) = match tallies.get(column) {
                    None => ("-", DIM),
                    Some(tally) if tally.is_flaky() => ("flaky", BAD),
                    Some(Tally { failed: 0, .. }) => ("pass", GOOD),
                    Some(_) => ("FAIL", BAD),
                };
                paint(&pad(word, column.0), style, self.colour)
            });
            lines.push(line(name, cells.collect()));
        }
        lines.push(String::new());
        lines
    }

    fn totals(&self, summary: &Summary) -> Vec<String> {
        let flaky = summary.tallies().filter(|tally| tally.is_flaky()).map(
            |Tally { name, mode, pi, passed, failed, .. }| {
                let word = paint("FLAKY", BAD, self.colour);
                format!(
                    "{word}  {}  ({mode}, Pi {pi}): failed {failed} of {} runs",
                    head(&printable(name), 200),
                    passed + failed
                )
            },
        );
        let mut lines: Vec<_> = flaky.collect();
        let mut counts =
            vec![format!("{} passed", summary.passed), format!("{} failed", summary.failed)];
        let others = [
            (summary.invalid, "of them invalid"),
            (lines.len(), "flaky"),
            (summary.excluded, "excluded"),
            (summary.not_run, "not run"),
        ];
        counts.extend(
            others
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} {what}")),
        );
        let style = if summary.verdict() == Verdict::Passed { GOOD } else { BAD };
        let interrupted = if summary.interrupted { "; interrupted" } else { "" };
        lines.push(format!(
            "{} in {:.2} s{interrupted}",
            paint(&counts.join(", "), style, self.colour),
            summary.duration.as_secs_f64()
        ));
        lines
    }
}

impl<W: Write> Reporter for TextReporter<W> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        let text = match event {
            Event::Result { result, .. } if result.status == Status::Passed => {
                explain(result, self.colour)
            }
            Event::Result { result, .. } => explain(result, self.colour) + "\n",
            Event::Finished(summary)
                if summary.passed + summary.failed == 0 && !summary.errors.is_empty() =>
            {
                return Ok(());
            }
            Event::Finished(summary) => {
                format!("\n{}", [self.table(summary), self.totals(summary)].concat().join("\n"))
            }
            Event::Started { .. } | Event::Running { .. } => return Ok(()),
        };
        // In one write, so that a live progress bar makes way for it once.
        self.out.write_all(format!("{text}\n").as_bytes())?;
        self.out.flush()
    }
}
