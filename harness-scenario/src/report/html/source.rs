//! A source file, with the lines that ran and those that did not.

use std::path::Path;

use askama::Template;
use harness_core::record::FileCoverage;

use crate::report::coverage::{share, short_name};
use crate::report::explain::visible;

#[derive(Template)]
#[template(path = "source.html")]
pub(super) struct Covered {
    name: String,
    share: String,
    /// Each with its class.
    lines: Vec<(&'static str, String)>,
}

impl Covered {
    pub(super) fn of(path: &Path, file: &FileCoverage) -> Self {
        let source = std::fs::read(path).unwrap_or_default();
        let class =
            |line| file.hits(line).map_or("", |hits| if hits > 0 { "ran" } else { "missed" });
        let lines = String::from_utf8_lossy(&source)
            .lines()
            .zip(1..)
            .map(|(text, line)| (class(line), visible(text)))
            .collect();
        Self { name: short_name(path), share: share(file.covered(), file.lines()), lines }
    }
}
