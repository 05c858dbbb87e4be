//! Line coverage over a whole run: a table and an lcov file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use harness_core::record::{Coverage, FileCoverage};
use harness_process::SetupError;
use harness_process::internal::RealPath;

use super::explain::one_line;
use super::file::ReportFile;
use crate::suite::{Event, Reporter};

/// How many stretches of uncovered lines a row lists.
const LISTED: usize = 12;

/// Writes a table and an lcov file when a run ends. The run must [measure](crate::RunOptions::coverage) coverage.
pub struct CoverageReporter<W> {
    table: W,
    lcov: ReportFile,
}

impl<W: Write> CoverageReporter<W> {
    /// Creates the file, with the folders above it.
    pub fn create(lcov: &Path, table: W) -> Result<Self, SetupError> {
        Ok(Self { table, lcov: ReportFile::create(lcov)? })
    }
}

impl<W: Write> Reporter for CoverageReporter<W> {
    fn report(&mut self, event: &Event) -> io::Result<()> {
        let Event::Finished(summary) = event else { return Ok(()) };
        self.lcov.write(|out| out.write_all(summary.coverage.lcov_from(&here()).as_bytes()))?;
        if summary.passed + summary.failed > 0 {
            self.table.write_all(table(&summary.coverage).as_bytes())?;
        }
        self.table.flush()
    }
}

fn here() -> PathBuf {
    Path::new(".").real().unwrap_or_default()
}

/// A file's path from the current folder, if it is below that.
pub(super) fn short_name(file: &Path) -> String {
    one_line(&harness_core::internal::slashed(file.strip_prefix(here()).unwrap_or(file)))
}

/// Rounded down, so that 100% is all of them.
pub(super) fn share(covered: usize, lines: usize) -> String {
    format!("{:.1}%", (1000 * covered / lines.max(1)) as f64 / 10.0)
}

/// Each file's share of covered lines, and the lines that are not.
pub fn table(coverage: &Coverage) -> String {
    let rows = coverage
        .files()
        .map(|(path, file)| (short_name(path), (file.covered(), file.lines()), uncovered(file)));
    let mut rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return "\nNo extension ran, so there is no coverage.\n".to_owned();
    }
    rows.push(("All files".to_owned(), coverage.totals(), String::new()));
    let width = rows.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or_default();
    let line = |name: &str, share: &str, lines: &str, uncovered: &str| {
        format!("{name:width$}  {share:>7}  {lines:>11}  {uncovered}").trim_end().to_owned() + "\n"
    };
    let rows = rows.iter().map(|(name, (covered, lines), uncovered)| {
        line(name, &share(*covered, *lines), &format!("{covered}/{lines}"), uncovered)
    });
    format!("\n{}{}", line("File", "Covered", "Lines", "Uncovered"), rows.collect::<String>())
}

fn uncovered(file: &FileCoverage) -> String {
    let mut stretches: Vec<_> = (file.uncovered().into_iter().map(|lines| lines.into_inner()))
        .map(
            |(first, last)| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            },
        )
        .collect();
    if let Some(more @ 1..) = stretches.len().checked_sub(LISTED) {
        stretches.splice(LISTED.., [format!("and {more} more")]);
    }
    stretches.join(", ")
}
