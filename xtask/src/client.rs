//! The tests of the TypeScript client. They run in a new project that has the two tarballs installed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use harness_process::internal::link;
use harness_process::{Scratch, Selection, Toolchain};

use crate::dist;
use crate::lanes::{self, Suite};
use crate::lint::{npm_install, npm_tools};
use crate::platform::{Platform, executable_of};
use crate::second_pi::ONE_IS_ENOUGH;
use crate::shell::{cargo_test, command, root};

pub(crate) fn toolchain(selection: &Selection) -> Result<Toolchain> {
    Ok(tokio::runtime::Runtime::new()?.block_on(Toolchain::resolve(selection))?)
}

/// Makes `folder` a project with the packages, and with our test runners.
pub(crate) fn make_project(folder: &Path, binary: &Path) -> Result<()> {
    make_project_of(&dist::tarballs(Platform::here()?, binary, &folder.join("tarballs"))?, folder)
}

fn make_project_of(tarballs: &[PathBuf], folder: &Path) -> Result<()> {
    dist::install(tarballs, folder)?;
    for tool in ["vitest", "@types", "@oven", "typescript"] {
        link(npm_tools()?.join(tool), folder.join("node_modules").join(tool))?;
    }
    Ok(())
}

/// Gives the project this Pi, in place of any other.
pub(crate) fn use_pi(project: &Path, toolchain: &Toolchain) -> Result<()> {
    let scope = project.join("node_modules/@earendil-works");
    let _ = fs::remove_file(&scope).or_else(|_| fs::remove_dir(&scope));
    Ok(link(toolchain.pi().dir.parent().context("Pi has no scope folder")?, scope)?)
}

pub(crate) fn other_runners() -> Result<PathBuf> {
    npm_install("xtask/runners")
}

pub(crate) fn test(versions: &[String]) -> Result<()> {
    lanes::run(suites(versions, Scratch::new()?.path())?)
}

/// `npm/tests` on each Pi, with a project for each in `folder`.
pub(crate) fn suites(versions: &[String], folder: &Path) -> Result<Vec<Suite>> {
    let binary = executable_of(&mut cargo_test(&["--no-run"]))?;
    let tarballs = dist::tarballs(Platform::here()?, &binary, folder)?;
    let suite = |(index, pi): (usize, &String)| {
        let project = &folder.join(index.to_string());
        make_project_of(&tarballs, project)?;
        link(other_runners()?, project.join("other-runners"))?;
        let toolchain = toolchain(&Selection::new().pi(pi))?;
        use_pi(project, &toolchain)?;
        let options = ["--test", "--test-concurrency=2", "--test-reporter=spec"];
        let mut node = command(&toolchain.node().path, &options);
        let files = copy_files(&root().join("npm/tests"), project)?;
        for file in files.iter().filter(|file| file.to_string_lossy().ends_with(".test.mjs")) {
            if index == 0 || !fs::read_to_string(project.join(file))?.contains(ONE_IS_ENOUGH) {
                node.arg(file);
            }
        }
        node.current_dir(project).env_remove("PI_HARNESS_PI").env("REPOSITORY", root());
        Ok(Suite { title: format!("the TypeScript client on Pi {pi}"), command: node })
    };
    versions.iter().enumerate().map(suite).collect()
}

pub(crate) fn copy_files(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    let names = fs::read_dir(from)?
        .map(|entry| Ok(PathBuf::from(entry?.file_name())))
        .collect::<Result<Vec<_>>>()?;
    names.iter().try_for_each(|name| fs::copy(from.join(name), to.join(name)).map(drop))?;
    Ok(names)
}
