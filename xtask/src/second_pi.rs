//! Which acceptance tests run on every supported Pi: all of them, but for a module that says why one is enough.

use std::fs;

use anyhow::Result;

use crate::partition::{Target, targets};

/// Begins a line of such a module's comment. The reason follows.
pub(crate) const ONE_IS_ENOUGH: &str = " One Pi is enough: ";

/// The name and the source of each module of the acceptance tests.
fn modules() -> Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    for target in targets()?.into_iter().filter(Target::is_acceptance) {
        let Some(folder) = target.folder() else { continue };
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            if file.extension().is_none_or(|ending| ending != "rs") {
                continue;
            }
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            found.push((name, fs::read_to_string(file)?));
        }
    }
    Ok(found)
}

/// The arguments that leave those modules out of a run.
pub(crate) fn skips() -> Result<Vec<String>> {
    let exempt = modules()?.into_iter().filter(|(_, source)| source.contains(ONE_IS_ENOUGH));
    Ok(exempt.flat_map(|(name, _)| ["--skip".to_owned(), format!("{name}::")]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A test with one of these depends on what Pi does: it uses Pi's examples or the cases with
    /// known verdicts, reads the record of a run, or tells the versions apart.
    const SIGNS_OF_PI: [&str; 6] =
        ["{{pi}}", ".example(", "cases(", r#"["record"]"#, ".events()", "starts_with(\"0."];

    fn objections(modules: &[(String, String)]) -> Vec<String> {
        let exempt = modules.iter().filter(|(_, source)| source.contains(ONE_IS_ENOUGH));
        let objections = exempt.flat_map(|(name, source)| {
            let signs = SIGNS_OF_PI.iter().filter(|sign| source.contains(**sign));
            // `--skip` matches any part of a test's name.
            let others = modules.iter().filter(move |(other, text)| {
                other.ends_with(name) && !text.contains(ONE_IS_ENOUGH)
            });
            signs
                .map(move |sign| format!("{name} has `{sign}`, so it must run on every Pi"))
                .chain(others.map(move |(other, _)| format!("skipping {name} would skip {other}")))
        });
        objections.collect()
    }

    #[test]
    fn no_module_that_runs_on_one_pi_depends_on_what_pi_does() {
        assert_eq!(objections(&modules().unwrap()), [""; 0]);
        assert!(skips().unwrap().contains(&"launcher::".to_owned()));
    }

    #[test]
    fn the_guard_notices_a_wrong_claim_and_a_name_that_hides_another() {
        let claim = format!("{ONE_IS_ENOUGH}it is quick.\nbuilder.example(\"todo.ts\")");
        let modules = [("log".to_owned(), claim), ("dialog".to_owned(), String::new())];
        assert_eq!(
            objections(&modules),
            ["log has `.example(`, so it must run on every Pi", "skipping log would skip dialog"]
        );
    }
}
