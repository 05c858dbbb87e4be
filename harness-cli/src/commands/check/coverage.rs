//! `check --deep --coverage`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use harness_core::record::Coverage;
use harness_process::internal::{RealPath, write_file};
use harness_sandbox::Error;
use harness_scenario::internal::coverage_table;

use super::outcome::Outcome;
use crate::commands::package::Stop;

/// In `check --deep --coverage my-package`, the package is taken for the flag's value.
pub(super) fn lcov_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.is_dir()
        || text.ends_with(".tgz")
        || text.starts_with("npm:")
        || text.starts_with("git:")
    {
        return Err("this names the lcov file to write: put the package before --coverage");
    }
    Ok(path)
}

/// Names the files in the folder that was packed, or else from the package's root, since the installed copy goes.
pub(super) fn write(outcome: &Outcome, lcov: &Path, is_json: bool) -> Result<(), Stop> {
    let mut coverage = Coverage::default();
    for (copy, exploration) in outcome.copies.iter().zip(&outcome.explorations) {
        let root = copy.source().unwrap_or(Path::new(""));
        for (file, lines) in exploration.coverage.files() {
            let hits = (1..).filter_map(|line| Some((line, lines.hits(line)?))).take(lines.lines());
            coverage.add(root.join(file.strip_prefix(copy.dir()).unwrap_or(file)), hits);
        }
    }
    write_file(lcov, coverage.lcov_from(&Path::new(".").real()?)).map_err(Error::from)?;
    let table = coverage_table(&coverage);
    if is_json { writeln!(io::stderr(), "{table}") } else { writeln!(io::stdout(), "{table}") }?;
    Ok(())
}
