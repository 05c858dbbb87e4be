//! `verifySandboxInstall`. Its messages are those that suites written for pi-test-harness assert.

use std::path::PathBuf;

use harness_core::{Error, FailureKind};
use harness_sandbox::{Expect, Installed, Package, Verification};

use crate::protocol::{Expected, Installation};

pub(crate) async fn install(
    folder: PathBuf,
    pi: Option<String>,
    expected: Expected,
) -> Result<(Installed, Installation), Error> {
    if !folder.join("package.json").exists() {
        return Err(FailureKind::Invalid
            .because(format!("No package.json found in {}", folder.display()))
            .into());
    }
    let installed = pi.into_iter().fold(Package::new(folder), Package::pi).install().await?;
    let Verification { loaded, failures, .. } = installed.verify(&Expect::new()).await?;
    let number = |expected: Option<usize>, actual, noun| {
        expected
            .filter(|&expected| expected != actual)
            .map(|expected| format!("Expected {expected} {noun}(s), got {actual}"))
    };
    let missing = expected.tools.iter().flatten().filter(|tool| !loaded.tools.contains(tool));
    let mismatches = (number(expected.extensions, loaded.extensions, "extension").into_iter())
        .chain(missing.map(|tool| {
            format!("Expected tool {tool:?} not found. Available: {}", loaded.tools.join(", "))
        }))
        .chain(number(expected.skills, loaded.skills, "skill"));
    let mismatches: Vec<_> =
        mismatches.map(|message| FailureKind::Expectation.because(message)).collect();
    if !mismatches.is_empty()
        && let Some(error) =
            Error::from_failures([mismatches, failures.clone()].concat(), String::new)
    {
        return Err(error);
    }
    let installation = Installation {
        folder: installed.dir().display().to_string(),
        extensions: loaded.extensions,
        extension_errors: failures.into_iter().map(|failure| failure.message).collect(),
        tools: loaded.tools,
        skills: loaded.skills,
    };
    Ok((installed, installation))
}
