//! The same tests of published packages, as scenarios and under vitest.

use std::path::{Path, PathBuf};

use anyhow::Result;
use harness_process::Toolchain;
use harness_process::internal::write_file;
use serde_json::json;

use super::workload::vitest_project;
use crate::shell::{command, run};

pub(super) const PACKAGES: [(&str, &str); 4] = [
    ("pi-subagents", "0.88.1"),
    ("pi-web-access", "0.28.0"),
    ("pi-mcp-adapter", "2.36.0"),
    ("@aliou/pi-processes", "0.12.0"),
];
const FILES: usize = 4;
const TESTS_IN_A_FILE: usize = 10;

/// Installs a package in the cache as Pi would, but with no scripts, and gives its folder.
pub(super) fn install(name: &str, version: &str, toolchain: &Toolchain) -> Result<PathBuf> {
    let root = toolchain.cache().root().join("bench").join(format!("{name}@{version}"));
    let folder = root.join("node_modules").join(name);
    if !folder.exists() {
        write_file(&root.join("package.json"), "{}")?;
        let options =
            ["install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund"];
        run(command("npm", &options).arg(format!("{name}@{version}")).current_dir(root))?;
    }
    Ok(folder)
}

/// Writes both forms into one folder.
pub(super) fn tests(folder: PathBuf, package: &Path, toolchain: &Toolchain) -> Result<PathBuf> {
    let (folder, package) = (vitest_project(folder, toolchain)?, json!(package));
    let scenarios = json!({
        "extensions": [package],
        "script": [{ "when": "Hello", "then": [{ "says": "Hi." }] }],
        "expect": { "messages": { "$contains": { "text": "Hi." } } },
        "tests": vec![json!({}); TESTS_IN_A_FILE],
    });
    let test = format!(
        r#"import {{ expect, test }} from "vitest";
import {{ runOneTurn }} from "./session.mjs";
for (let n = 0; n < {TESTS_IN_A_FILE}; n++) test(`${{n}}`, async () => expect(await runOneTurn({package})).toBe("Hi."), 120_000);
"#
    );
    for file in 0..FILES {
        write_file(&folder.join(format!("{file}.pi.json")), scenarios.to_string())?;
        write_file(&folder.join(format!("{file}.test.mjs")), &test)?;
    }
    Ok(folder)
}

/// Writes the same tests for `startPi`, in place of the last package's.
pub(super) fn start_pi_tests(project: &Path, package: &Path) -> Result<()> {
    let test = format!(
        r#"import {{ expect, test }} from "vitest";
import {{ says, startPi, when }} from "pi-harness";
for (let n = 0; n < {TESTS_IN_A_FILE}; n++) test(`${{n}}`, async () => {{
  await using pi = await startPi({{ extensions: [{}] }});
  await pi.run(when("Hello", [says("Hi.")]));
  expect(pi.record.messages.map(({{ text }}) => text)).toContain("Hi.");
}}, 120_000);
"#,
        json!(package)
    );
    (0..FILES).try_for_each(|file| {
        Ok(write_file(&project.join(format!("package-{file}.test.mjs")), &test)?)
    })
}
