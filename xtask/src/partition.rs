//! Which test targets start Pi. They run apart, so that the unit suite stays quick and a busy
//! machine cannot starve a Pi into a timeout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::shell::{cargo, read};

/// The acceptance tests, as package and target. Every other test target is in the unit suite.
pub(crate) const ACCEPTANCE: &[(&str, &str)] = &[
    ("harness-cli", "real_pi"),
    ("harness-compat", "real_pi"),
    ("harness-mockpi", "real_pi"),
    ("harness-repro", "real_pi"),
    ("harness-rpc", "real_pi"),
    ("harness-sandbox", "real_pi"),
    ("harness-scenario", "examples"),
    ("harness-session", "real_pi"),
];

/// An integration test target.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) package: String,
    pub(crate) name: String,
    root: PathBuf,
}

impl Target {
    /// The folder of its modules, unless it is one file.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.root.parent().filter(|_| self.root.ends_with("main.rs"))
    }

    pub(crate) fn is_acceptance(&self) -> bool {
        ACCEPTANCE.contains(&(&self.package, &self.name))
    }
}

/// The workspace's integration test targets.
pub(crate) fn targets() -> Result<Vec<Target>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        targets: Vec<Listed>,
    }
    #[derive(Deserialize)]
    struct Listed {
        name: String,
        kind: Vec<String>,
        src_path: PathBuf,
    }

    let metadata: Metadata =
        serde_json::from_str(&read(&mut cargo(&["metadata", "--no-deps", "--format-version=1"]))?)?;
    let targets = metadata.packages.into_iter().flat_map(|Package { name: package, targets }| {
        let tests = targets.into_iter().filter(|target| target.kind == ["test"]);
        tests.map(move |target| Target {
            package: package.clone(),
            name: target.name,
            root: target.src_path,
        })
    });
    Ok(targets.collect())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The calls that lead to a real Pi. The unit suite also runs with no Node to be had, which
    /// catches a way that is not listed here, and a call that was expected to be refused first.
    const WAYS_TO_PI: [&str; 5] = [
        "TestSession::builder(",
        "TestCli::",
        "Toolchain::resolve(",
        "RpcClient::builder(",
        "scenario_tests!(",
    ];

    fn mentions_pi(path: &Path) -> bool {
        match fs::read_dir(path) {
            Ok(entries) => {
                entries.map(|entry| entry.unwrap().path()).any(|path| mentions_pi(&path))
            }
            Err(_) if path.extension().is_some_and(|ending| ending == "rs") => {
                let source = fs::read_to_string(path).unwrap();
                let lines = || source.lines().filter(|line| !line.contains(".unwrap_err()"));
                lines().any(|line| WAYS_TO_PI.iter().any(|way| line.contains(way)))
            }
            Err(_) => false,
        }
    }

    fn disagreements(targets: &[Target], list: &[(&str, &str)]) -> Vec<String> {
        let misplaced = targets.iter().filter_map(|target @ Target { package, name, root }| {
            let sources = target.folder().unwrap_or(root);
            match (mentions_pi(sources), list.contains(&(package, name))) {
                (true, false) => {
                    Some(format!("{package}/{name} starts Pi, and is not on the list"))
                }
                (false, true) => {
                    Some(format!("{package}/{name} is on the list, and does not start Pi"))
                }
                // Cargo selects targets by name alone.
                (false, false) if list.iter().any(|(_, listed)| listed == name) => {
                    Some(format!("{package}/{name} is named like an acceptance test"))
                }
                _ => None,
            }
        });
        let exists = |entry: &&(&str, &str)| {
            targets.iter().any(|target| **entry == (&target.package, &target.name))
        };
        let missing = list
            .iter()
            .filter(|entry| !exists(entry))
            .map(|(package, name)| format!("{package}/{name} does not exist"));
        misplaced.chain(missing).collect()
    }

    #[test]
    fn the_list_names_exactly_the_targets_that_start_pi() {
        assert_eq!(disagreements(&targets().unwrap(), ACCEPTANCE), [""; 0]);
    }

    #[test]
    fn the_guard_notices_a_wrong_list_in_both_directions() {
        let found = disagreements(
            &targets().unwrap(),
            &[("harness-process", "framing"), ("harness-core", "gone")],
        );
        for expected in [
            "harness-session/real_pi starts Pi, and is not on the list",
            "harness-process/framing is on the list, and does not start Pi",
            "harness-core/gone does not exist",
        ] {
            assert!(found.iter().any(|line| line == expected), "{found:#?}");
        }
    }
}
