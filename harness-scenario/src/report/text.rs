//! Plain lines, for a terminal or a log.

use std::io::{self, Write};

use harness_core::internal::head;

use super::explain::{BAD, DIM, GOOD, explain, one_line, paint};
use super::matrix::{Cell, Matrix};
use crate::result::Status;
use crate::suite::{Event, Reporter, Summary, Tally, Verdict};

const NAME_WIDTH: usize = 64;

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

    fn table(&self, Matrix { columns, rows }: &Matrix) -> Vec<String> {
        let widths = rows.iter().map(|(name, _)| name.chars().count());
        let width = widths.max().unwrap_or_default().min(NAME_WIDTH);
        let line = |label: &str, cells: Vec<String>| {
            format!("{label:width$.width$}  {}", cells.join("  ")).trim_end().to_owned()
        };
        let pad = |text: &str, pi: &str| format!("{text:0$}", pi.len().max(7));
        let mut lines = vec![
            line("", columns.iter().map(|(pi, _)| pad(pi, pi)).collect()),
            line("", columns.iter().map(|(pi, mode)| pad(mode.name(), pi)).collect()),
        ];
        for (name, cells) in rows {
            let cells = cells.iter().zip(columns).map(|(cell, (pi, _))| {
                let style = match cell {
                    Cell::NotRun => DIM,
                    Cell::Pass => GOOD,
                    Cell::Flaky | Cell::Fail => BAD,
                };
                paint(&pad(cell.word(), pi), style, self.colour)
            });
            lines.push(line(name, cells.collect()));
        }
        lines.push(String::new());
        lines
    }

    fn ending(&self, summary: &Summary) -> Vec<String> {
        let mut lines = Matrix::of(summary).map(|matrix| self.table(&matrix)).unwrap_or_default();
        let word = paint("FLAKY", BAD, self.colour);
        lines.extend(flaky(summary).map(|line| format!("{word}  {line}")));
        let word = paint("COVERAGE", BAD, self.colour);
        lines.extend(
            summary.coverage_shortfall.iter().map(|shortfall| format!("{word}  {shortfall}")),
        );
        let style = if summary.verdict() == Verdict::Passed { GOOD } else { BAD };
        let interrupted = if summary.interrupted { "; interrupted" } else { "" };
        lines.push(format!(
            "{} in {:.2} s{interrupted}",
            paint(&counts(summary), style, self.colour),
            summary.duration.as_secs_f64()
        ));
        lines
    }
}

/// A line for each case whose repeats disagreed.
pub(super) fn flaky(summary: &Summary) -> impl Iterator<Item = String> {
    summary.tallies().filter(|tally| tally.is_flaky()).map(|tally| {
        let Tally { name, mode, pi, passed, failed, .. } = tally;
        let (name, runs) = (head(&one_line(name), 200), passed + failed);
        format!("{name}  ({mode}, Pi {pi}): failed {failed} of {runs} runs")
    })
}

pub(super) fn counts(summary: &Summary) -> String {
    let others = [
        (summary.invalid, "of them invalid"),
        (flaky(summary).count(), "flaky"),
        (summary.excluded, "excluded"),
        (summary.not_run, "not run"),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    let all = [(summary.passed, "passed"), (summary.failed, "failed")].into_iter().chain(others);
    all.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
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
            Event::Finished(summary) => format!("\n{}", self.ending(summary).join("\n")),
            Event::Started { .. } | Event::Running { .. } => return Ok(()),
        };
        self.out.write_all(format!("{text}\n").as_bytes())?;
        self.out.flush()
    }
}
