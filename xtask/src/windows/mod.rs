//! Builds for Windows on Linux, and runs the suites under Wine.

mod compiler;
mod left_out;
mod wine;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use harness_process::DEFAULT_PI;
use harness_process::internal::link;
use regex::Regex;
use serde_json::Value;

use self::compiler::{Goal, cargo_for};
use self::left_out::LeftOut;
use self::wine::{Wine, npm, on_windows};
use crate::platform::WINDOWS;
use crate::shell::{self, read, root};
use crate::{client, dist};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the suites whose name contains one of these, such as `harness-rpc/real_pi` or `client`
    #[arg(long, value_delimiter = ',')]
    suite: Vec<String>,
    /// Run only the tests whose name contains one of these
    names: Vec<String>,
}

struct Suite {
    name: String,
    folder: PathBuf,
    /// For `cmd`.
    line: String,
}

/// Runs clippy for Windows. rustdoc runs for it too, since it can then reuse what clippy has checked.
pub(crate) fn lint() -> Result<()> {
    shell::run(cargo_for(Goal::Types, "clippy")?.args([
        "--lib",
        "--bins",
        "--test=*",
        "--",
        "--deny=warnings",
    ]))?;
    shell::run(cargo_for(Goal::Types, "doc")?.args(["--no-deps", "--lib"]))
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let (wine, left_out) = (Wine::install()?, LeftOut::read()?);
    let is_chosen = |name: &str| {
        options.suite.is_empty() || options.suite.iter().any(|part| name.contains(part))
    };
    let (mut suites, binary) = crates(&left_out, &options.names)?;
    suites.retain(|suite| is_chosen(&suite.name));
    if is_chosen("client") {
        suites.push(client(&wine, &binary, &left_out, &options.names)?);
    }
    let logs = root().join("target/windows");
    fs::create_dir_all(&logs)?;
    let log_of = |suite: &Suite| logs.join(suite.name.replace('/', "-") + ".log");
    let mut lines = Vec::new();
    for suite @ Suite { name, folder, line } in &suites {
        harness_process::remove_file_if_possible(log_of(suite))?;
        let (folder, log) = (on_windows(folder), on_windows(&log_of(suite)));
        lines.extend([
            format!("echo # {name}"),
            format!("cd /d \"{folder}\""),
            format!("{line} <NUL >\"{log}\" 2>&1"),
        ]);
    }
    wine.run(&lines)?;

    let (mut passed, mut failed, mut skipped) = (0, Vec::new(), left_out.all()?);
    for suite in &suites {
        let log =
            String::from_utf8_lossy(&fs::read(log_of(suite)).unwrap_or_default()).into_owned();
        skipped.extend(left_out::ignored_in(&log)?);
        match passed_in(&log)? {
            Some(count) => passed += count,
            None => failed.push(format!("{} (see {})", suite.name, log_of(suite).display())),
        }
    }
    skipped.iter().for_each(|(name, reason)| println!("left out: {name}: {reason}"));
    ensure!(failed.is_empty(), "these suites failed under Wine:\n{}", failed.join("\n"));
    ensure!(passed > 0, "no test was run");
    println!("{passed} tests passed under Wine, and {} were left out", skipped.len());
    Ok(())
}

/// How many tests a suite's log says have passed, unless one failed or the suite did not reach its end.
fn passed_in(log: &str) -> Result<Option<usize>> {
    let success = Regex::new(
        r"(?m)^test result: ok\. (\d+) passed|^ℹ pass (\d+)\r?\nℹ fail 0\r?\nℹ cancelled 0",
    )?;
    let last_words = &log[log.rfind("test result: ").or(log.rfind("ℹ pass ")).unwrap_or(0)..];
    Ok(success
        .captures(last_words)
        .and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok()))
}

/// Builds the tests of the crates, and the binary.
fn crates(left_out: &LeftOut, names: &[String]) -> Result<(Vec<Suite>, PathBuf)> {
    let mut build = cargo_for(Goal::Programs, "test")?;
    build.args([
        "--no-run",
        "--lib",
        "--bins",
        "--test=*",
        "--message-format=json-render-diagnostics",
    ]);
    let (mut suites, mut binary) = (Vec::new(), None);
    for message in
        read(&mut build)?.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok())
    {
        let path = |key: &str| message[key].as_str().map(Path::new);
        let Some((program, folder)) =
            path("executable").zip(path("manifest_path").and_then(Path::parent))
        else {
            continue;
        };
        let target = message["target"]["name"].as_str().unwrap_or_default();
        if folder.starts_with(root().join("xtask")) {
            continue;
        } else if message["profile"]["test"] == false {
            binary = Some(program.to_owned());
            continue;
        }
        let name = format!("{}/{target}", folder.file_name().unwrap_or_default().display());
        let skips = left_out.of(&name).map(|test| format!(" --skip {test}")).collect::<String>();
        let line = format!("\"{}\" {}{skips}", on_windows(program), names.join(" "));
        suites.push(Suite { name, folder: folder.to_owned(), line });
    }
    suites.sort_by_key(|suite| (suite.name.ends_with("real_pi"), suite.name.clone()));
    Ok((suites, binary.context("Cargo built no binary")?))
}

/// Makes a project with the two tarballs. Wine takes a link for a folder, so what a linked package needs lies above.
fn client(wine: &Wine, binary: &Path, left_out: &LeftOut, names: &[String]) -> Result<Suite> {
    let [tools, runners] = ["js", "runners"].map(|name| wine.folder.join(name));
    for folder in [&tools, &runners] {
        let source = root().join("xtask").join(folder.file_name().unwrap_or_default());
        let lock = |folder: &Path| fs::read(folder.join("package-lock.json")).ok();
        if lock(folder) != lock(&source) {
            let _ = fs::remove_dir_all(folder);
        }
        wine::ensure(folder, |folder| {
            fs::create_dir_all(folder)?;
            for name in ["package.json", "package-lock.json"] {
                fs::copy(source.join(name), folder.join(name))?;
            }
            npm(folder, &["ci"])
        })?;
    }
    // `init` would take it for the project's.
    harness_process::remove_file_if_possible(tools.join("package.json"))?;
    let project = tools.join("project");
    let _ = fs::remove_dir_all(&project);
    let tarballs = dist::tarballs(WINDOWS, binary, &root().join("target/windows"))?
        .map(|path| path.display().to_string());
    harness_process::internal::write_file(
        &project.join("package.json"),
        r#"{ "type": "module" }"#,
    )?;
    npm(&project, &["install", "--offline", &tarballs[0], &tarballs[1]])?;
    for tool in ["vitest", "@types", "@oven", "typescript"] {
        link(tools.join("node_modules").join(tool), project.join("node_modules").join(tool))?;
    }
    let pi = wine.cache().join(format!("pi-{DEFAULT_PI}/node_modules/@earendil-works"));
    link(pi, project.join("node_modules/@earendil-works"))?;
    client::copy_files(&root().join("npm/tests"), &project)?;
    let chosen = names
        .iter()
        .map(|name| ("name", &**name))
        .chain(left_out.of("client").map(|name| ("skip", name)));
    let patterns: String = chosen
        .map(|(kind, name)| format!(" \"--test-{kind}-pattern={}\"", regex::escape(name)))
        .collect();
    let line = format!(
        "set \"OTHER_RUNNERS={}\"\r\nnode --test --test-concurrency=2 --test-reporter=spec{patterns} *.test.mjs",
        on_windows(&runners.join("node_modules"))
    );
    Ok(Suite { name: "client".to_owned(), folder: project, line })
}

#[test]
fn a_suite_has_passed_only_if_its_last_words_say_so() {
    for (log, passed) in [
        ("test result: ok. 12 passed; 0 failed", Some(12)),
        ("test result: ok. 1 passed\ntest result: FAILED. 3 passed; 1 failed", None),
        ("running 4 tests\ntest a ... ok", None),
        ("ℹ pass 7\nℹ fail 0\nℹ cancelled 0\n", Some(7)),
        ("ℹ pass 7\nℹ fail 0\nℹ cancelled 1\n", None),
        ("ℹ pass 7\nℹ fail 2\nℹ cancelled 0\n", None),
    ] {
        assert_eq!(passed_in(log).unwrap(), passed, "{log}");
    }
}
