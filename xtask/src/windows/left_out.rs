//! The tests that do not run under Wine, each with its reason.
//!
//! One that cannot run on any Windows says so itself: in `ignore` or `skip`, or if it does not compile there, in a
//! comment beside its `cfg`. One that only Wine cannot run is in `xtask/not-under-wine.json`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use regex::Regex;

use crate::shell::{command, read, root};

const WHOLE_SUITES: [(&str, &str); 2] = [
    ("the doctests", "Cargo builds each only as it runs it"),
    ("xtask's own tests", "they need Cargo"),
];

/// By reason, then by suite, the names of tests.
pub(super) struct LeftOut(BTreeMap<String, BTreeMap<String, Vec<String>>>);

impl LeftOut {
    pub(super) fn read() -> Result<Self> {
        Ok(Self(serde_json::from_slice(&fs::read(root().join("xtask/not-under-wine.json"))?)?))
    }

    pub(super) fn of(&self, suite: &str) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(move |suites| suites.get(suite)).flatten().map(String::as_str)
    }

    /// All but those that a log names.
    pub(super) fn all(&self) -> Result<Vec<(String, String)>> {
        let mut all =
            Vec::from(WHOLE_SUITES.map(|(name, reason)| (name.to_owned(), reason.to_owned())));
        for (reason, suites) in &self.0 {
            all.extend(suites.values().flatten().map(|name| (name.clone(), reason.clone())));
        }
        let marked = Regex::new(r"// Not on Windows: (.*)\n\s*(?:async )?(?:fn|mod) (\w+)")?;
        for source in sources()? {
            all.extend(
                marked
                    .captures_iter(&source)
                    .map(|found| (found[2].to_owned(), found[1].to_owned())),
            );
        }
        Ok(all)
    }
}

/// Those that a suite's log names.
pub(super) fn ignored_in(log: &str) -> Result<Vec<(String, String)>> {
    let ignored =
        Regex::new(r"(?mR)^(?:test|\s*﹣) (.+?) (?:\.\.\. ignored,|\([\d.]+ms\) #) (.*)$")?;
    Ok(ignored.captures_iter(log).map(|found| (found[1].to_owned(), found[2].to_owned())).collect())
}

fn sources() -> Result<Vec<String>> {
    let files = read(&mut command(
        "git",
        &["ls-files", "harness-*.rs", "npm/tests/*.mjs", "examples/*.yaml"],
    ))?;
    Ok(files.lines().filter_map(|file| fs::read_to_string(root().join(file)).ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_on_the_list_is_that_of_a_test() {
        let sources = sources().unwrap().concat();
        for name in LeftOut::read().unwrap().0.values().flat_map(BTreeMap::values).flatten() {
            assert!(
                sources.contains(name)
                    || root().join("harness-cli/tests/cases/session").join(name).exists(),
                "there is no test {name}"
            );
        }
    }

    #[test]
    fn each_test_that_is_compiled_only_for_unix_says_why() {
        let silent = Regex::new(r#"test\]\n\s*#\[cfg\((unix|target_os.*)\)\]\n.*|#\[cfg\((unix|target_os.*)\)\]\n\s*#\[\S*test.*"#).unwrap();
        assert_eq!(silent.find(&sources().unwrap().concat()).map(|found| found.as_str()), None);
    }

    #[test]
    fn the_reasons_in_a_log_are_read() {
        let found = ignored_in(
            "test a::b ... ignored, no shell\r\ntest c ... ok\n  ﹣ it works (0.2ms) # no ps\n",
        )
        .unwrap();
        assert_eq!(
            found,
            [("a::b".into(), "no shell".into()), ("it works".into(), "no ps".into())]
        );
    }
}
