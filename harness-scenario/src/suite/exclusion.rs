//! Files that are left out of coverage.

use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};
use harness_core::record::Coverage;
use harness_process::internal::RealPath;

/// A glob from the current folder. It names files, or folders with all that is in them.
#[derive(Clone, Debug)]
pub struct Exclusion(GlobMatcher);

impl FromStr for Exclusion {
    type Err = String;

    fn from_str(glob: &str) -> Result<Self, String> {
        let plain = glob.trim_start_matches("./").trim_end_matches('/');
        let built = GlobBuilder::new(plain).literal_separator(true).build();
        Ok(Self(built.map_err(|error| format!("bad glob: {}", error.kind()))?.compile_matcher()))
    }
}

impl Exclusion {
    /// Takes the files that it names out of `coverage`.
    pub fn apply(&self, coverage: &mut Coverage) {
        let here = Path::new(".").real().unwrap_or_default();
        coverage.retain(|file| {
            let names = file.strip_prefix(&here).into_iter().chain([file]);
            !names.flat_map(Path::ancestors).any(|name| self.0.is_match(name))
        });
    }
}
