//! Which lines of the extensions ran.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// The lines of one file that hold code, from 1, each with the number of runs that reached it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileCoverage(BTreeMap<usize, u64>);

impl FileCoverage {
    /// How many runs reached `line`; `None` if it holds no code.
    pub fn hits(&self, line: usize) -> Option<u64> {
        self.0.get(&line).copied()
    }

    /// How many lines hold code.
    pub fn lines(&self) -> usize {
        self.0.len()
    }

    /// How many of them ran.
    pub fn covered(&self) -> usize {
        self.0.values().filter(|hits| **hits > 0).count()
    }

    /// The stretches of lines in which no code ran.
    pub fn uncovered(&self) -> Vec<RangeInclusive<usize>> {
        let lines: Vec<_> = self.0.iter().collect();
        let stretches =
            lines.chunk_by(|a, b| (*a.1 == 0) == (*b.1 == 0)).filter(|stretch| *stretch[0].1 == 0);
        stretches.map(|stretch| *stretch[0].0..=*stretch[stretch.len() - 1].0).collect()
    }
}

/// Line coverage of the extensions' own files.
///
/// ```
/// # use harness_core::record::Coverage;
/// let mut coverage = Coverage::default();
/// coverage.add("/src/a.ts", [(1, 1), (3, 0)]);
/// assert_eq!(coverage.percent(), Some(50.0));
/// assert!(coverage.lcov().contains("DA:3,0"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage(BTreeMap<PathBuf, FileCoverage>);

impl Coverage {
    /// Adds counts for lines of a file.
    pub fn add(&mut self, file: impl Into<PathBuf>, hits: impl IntoIterator<Item = (usize, u64)>) {
        let lines = &mut self.0.entry(file.into()).or_default().0;
        hits.into_iter().for_each(|(line, hits)| *lines.entry(line).or_default() += hits);
    }

    /// Adds the counts of another run.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(file, lines)| self.add(file, lines.0.clone()));
    }

    /// Leaves out the files that `keep` does not accept.
    pub fn retain(&mut self, keep: impl Fn(&Path) -> bool) {
        self.0.retain(|path, _| keep(path));
    }

    /// Each file that holds code, in the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &FileCoverage)> {
        self.0
            .iter()
            .filter(|(_, file)| file.lines() > 0)
            .map(|(path, file)| (path.as_path(), file))
    }

    /// How many lines ran, and how many hold code.
    pub fn totals(&self) -> (usize, usize) {
        self.files().fold((0, 0), |(covered, lines), (_, file)| {
            (covered + file.covered(), lines + file.lines())
        })
    }

    /// The share of the lines that ran, from 0 to 100; `None` if there is no line.
    pub fn percent(&self) -> Option<f64> {
        let (covered, lines) = self.totals();
        (lines > 0).then(|| 100.0 * covered as f64 / lines as f64)
    }

    /// The text of an lcov file. A file below `folder` is named from there, so that files from
    /// several machines merge.
    pub fn lcov_from(&self, folder: &Path) -> String {
        let mut text = String::new();
        for (path, file) in self.files() {
            let _ = writeln!(
                text,
                "TN:\nSF:{}",
                crate::paths::slashed(path.strip_prefix(folder).unwrap_or(path))
            );
            // lcov 2 refuses to merge files with no function, so the module stands as one.
            let (first, ran) =
                (file.0.keys().next().unwrap_or(&1), usize::from(file.covered() > 0));
            let _ = writeln!(text, "FN:{first},(module)\nFNDA:{ran},(module)\nFNF:1\nFNH:{ran}");
            for (line, hits) in &file.0 {
                let _ = writeln!(text, "DA:{line},{hits}");
            }
            let _ = writeln!(text, "LF:{}\nLH:{}\nend_of_record", file.lines(), file.covered());
        }
        text
    }

    /// The text of an lcov file, with absolute paths.
    pub fn lcov(&self) -> String {
        self.lcov_from(Path::new(""))
    }
}
