//! How much of a published package `check --deep` reaches in its default minute, and what it finds there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use harness_process::internal::write_file;
use serde_json::Value;

use super::measure::children;
use super::packages::{PACKAGES, install};
use crate::shell::{command, run};

const FURTHER: [(&str, &str); 1] = [("pi-prompt-template-model", "0.12.2")];
const TYPO: &str = "aMisspeltName";

/// The means over the packages, but for the memory, which is the most that any took.
pub(super) struct Reach {
    pub(super) percent: f64,
    pub(super) steps: f64,
    pub(super) share_of_typos: f64,
    pub(super) megabytes: f64,
}

/// Each package is explored once as it is, and then once for each of its `typos`.
pub(super) fn measure(binary: &Path, home: &harness_process::Home, typos: usize) -> Result<Reach> {
    let mut total = Reach { percent: 0.0, steps: 0.0, share_of_typos: 0.0, megabytes: 0.0 };
    let all: Vec<_> = PACKAGES.into_iter().chain(FURTHER).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for (name, version) in &all {
        let folder = home.cwd().join(name.replace('/', "-"));
        copy_without_scripts(&install(name, version, home.toolchain())?, &folder)?;
        let lcov = home.cwd().join("explored.info");
        let (report, megabytes) =
            explore(check(binary, &folder).arg("--coverage").arg(&lcov), home)?;
        let number = |key: &str| {
            report["deep"][0][key].as_f64().with_context(|| format!("{name}: {report}"))
        };
        let (percent, steps) =
            (100.0 * number("coveredLines")? / number("lines")?, number("steps")?);
        let (places, mut found) = (statements_that_ran(&fs::read_to_string(&lcov)?, &folder)?, 0);
        for (file, line) in random.choose_multiple(places, typos) {
            let source = fs::read_to_string(&file)?;
            let mut lines: Vec<_> = source.split('\n').map(str::to_owned).collect();
            lines[line - 1].insert_str(0, &format!("{TYPO};"));
            write_file(&file, lines.join("\n"))?;
            found += usize::from(
                explore(&mut check(binary, &folder), home)?.0["findings"]
                    .to_string()
                    .contains(TYPO),
            );
            write_file(&file, source)?;
        }
        println!(
            "  {name:<28} {percent:5.1}% of lines, {steps} steps, {megabytes:.0} MB, {found} of {typos} typos"
        );
        total.percent += percent / all.len() as f64;
        total.steps += steps / all.len() as f64;
        total.share_of_typos += found as f64 / (all.len() * typos) as f64;
        total.megabytes = total.megabytes.max(megabytes);
    }
    Ok(total)
}

fn check(binary: &Path, folder: &Path) -> Command {
    let mut check =
        command(binary, &["check", "--deep", "--seed", "1", "--ignore-scripts", "--json"]);
    check.arg(folder).current_dir(folder);
    check
}

/// Packing would else build the package again, without its tools.
fn copy_without_scripts(from: &Path, to: &Path) -> Result<()> {
    run(command("cp", &["-R"]).args([from, to]))?;
    let mut manifest: Value = serde_json::from_slice(&fs::read(to.join("package.json"))?)?;
    manifest["scripts"] = Value::Object(Default::default());
    Ok(write_file(&to.join("package.json"), manifest.to_string())?)
}

/// The report, and the most memory that all its processes took together.
fn explore(check: &mut Command, home: &harness_process::Home) -> Result<(Value, f64)> {
    let output = home.cwd().join("report.json");
    let mut child = check.stdout(fs::File::create(&output)?).stderr(Stdio::null()).spawn()?;
    let mut most: f64 = 0.0;
    while child.try_wait()?.is_none() {
        most = most.max(megabytes_below(child.id()));
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok((serde_json::from_slice(&fs::read(output)?)?, most))
}

fn megabytes_below(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kibibytes = status
        .split_once("VmRSS:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    kibibytes.unwrap_or(0.0) * 1024e-6 + children(pid).into_iter().map(megabytes_below).sum::<f64>()
}

/// The lines within functions that ran, and before which another statement can stand.
fn statements_that_ran(lcov: &str, folder: &Path) -> Result<Vec<(PathBuf, usize)>> {
    let mut places = Vec::new();
    for record in lcov.split("SF:").skip(1) {
        let file = folder.join(record.lines().next().unwrap_or_default());
        let source = fs::read_to_string(&file)?;
        let lines: Vec<_> = source.split('\n').collect();
        let ran = record
            .lines()
            .filter_map(|line| line.strip_prefix("DA:")?.strip_suffix(",1")?.parse::<usize>().ok());
        let is_a_statement = |number: &usize| {
            let line = lines.get(number - 1).copied().unwrap_or_default();
            line.starts_with([' ', '\t']) && line.trim_start().starts_with("const ")
        };
        places.extend(ran.filter(is_a_statement).map(|number| (file.clone(), number)));
    }
    Ok(places)
}
