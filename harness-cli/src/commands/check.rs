//! `pi-harness check`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use harness_core::internal::count;
use harness_process::internal::Context;
use harness_sandbox::{Deep, Error, Exploration, Finding, Installed, Rule, Severity};
use indicatif::ProgressBar;
use serde_json::json;

use super::package::{self, BAD, DOUBTFUL, GOOD, Stop, print_labelled};
use super::paths::relative;
use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    package: package::Source,
    /// The Pi to run on: versions, `latest` or paths
    #[arg(long = "pi", value_delimiter = ',', value_name = "PI,…")]
    pis: Vec<String>,
    /// Waive a rule; may be repeated
    #[arg(long, value_delimiter = ',', value_name = "RULE", value_parser = rule_parser())]
    allow: Vec<Rule>,
    /// Also run the package's tools, commands and shortcuts, with made-up arguments
    #[arg(long)]
    deep: bool,
    /// Repeat the deep check that had this seed
    #[arg(long, requires = "deep", value_name = "N")]
    seed: Option<u64>,
    /// Explore for this long, instead of for at most a minute
    #[arg(long, requires = "deep", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    seconds: Option<u32>,
    /// End after this many random mixtures of steps [default: 4, or with --seconds no limit]
    #[arg(long, requires = "deep", value_name = "N")]
    mixtures: Option<usize>,
    /// Write a failing scenario for each finding that one can show
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name()))
        .try_map(|name| name.parse::<Rule>())
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    arguments.package.guard(json!({ "version": 1, "findings": [] }), check(&arguments)).await
}

async fn check(arguments: &Arguments) -> Result<Exit, Stop> {
    let mut copies = vec![arguments.package.install(arguments.pis.first()).await?];
    for pi in arguments.pis.iter().skip(1) {
        let copy = copies[0].on_pi(pi).await?;
        if copies.iter().all(|known| known.pi().dir != copy.pi().dir) {
            copies.push(copy);
        }
    }
    if let Some(folder) = &arguments.save {
        std::fs::create_dir_all(folder).cannot("create", folder).map_err(Error::from)?;
    }
    let (mut findings, mut explorations) = (Vec::new(), Vec::new());
    let deep = arguments.seed.into_iter().fold(Deep::new(), Deep::seed);
    let deep = arguments
        .seconds
        .map(|seconds| Duration::from_secs(seconds.into()))
        .into_iter()
        .fold(deep, Deep::time);
    let deep = arguments.mixtures.into_iter().fold(deep, Deep::mixtures);
    for copy in &copies {
        if arguments.deep {
            let mut exploration = explore(copy, deep.clone(), &arguments.allow).await?;
            findings.append(&mut exploration.findings);
            explorations.push(exploration);
        } else {
            findings.extend(copy.check(&arguments.allow).await?);
        }
    }
    let saved =
        arguments.save.as_ref().map(|folder| save(&findings, &copies[0], folder)).transpose()?;
    if arguments.package.json {
        let mut document = json!({ "version": 1, "findings": findings, "errors": [] });
        saved.iter().for_each(|saved| document["saved"] = json!(saved));
        if arguments.deep {
            document["deep"] = copies
                .iter()
                .zip(&explorations)
                .map(|(copy, exploration)| reach(copy, exploration))
                .collect();
        }
        writeln!(io::stdout(), "{document}")?;
    } else {
        let notes = explorations
            .iter()
            .map(describe)
            .chain(saved.into_iter().flatten().map(|path| format!("wrote {path}")));
        print(&copies, &findings, &notes.collect::<Vec<_>>())?;
    }
    let failed = findings.iter().any(|finding| finding.severity == Severity::Error);
    Ok(if failed { Exit::Failure } else { Exit::Success })
}

async fn explore(copy: &Installed, deep: Deep, allow: &[Rule]) -> Result<Exploration, Error> {
    let bar =
        if io::stderr().is_terminal() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    let shown = bar.clone();
    let exploration = copy
        .explore(&deep.on_progress(move |line| shown.set_message(line.to_owned())), allow)
        .await;
    bar.finish_and_clear();
    exploration
}

fn reach(
    copy: &Installed,
    Exploration { seed, steps, trials_left, coverage, obstacle, .. }: &Exploration,
) -> serde_json::Value {
    let (covered, lines) = coverage.totals();
    json!({ "pi": copy.pi().version, "seed": seed, "steps": steps, "trialsLeft": trials_left, "coveredLines": covered, "lines": lines, "obstacle": obstacle })
}

fn describe(
    Exploration { seed, steps, trials_left, coverage, obstacle, .. }: &Exploration,
) -> String {
    if let Some(obstacle) = obstacle {
        return format!(
            "The package was not explored, since {}",
            harness_core::internal::printable(obstacle)
        );
    }
    let ((covered, lines), steps) = (coverage.totals(), count(*steps, "step", "steps"));
    let more = if *trials_left > 0 {
        " There was no time for all that was planned; --seconds gives more."
    } else {
        ""
    };
    format!(
        "Took {steps} with seed {seed}, and reached a line coverage of {}% ({covered} of {lines}).{more}",
        100 * covered / lines.max(1)
    )
}

/// Gives the paths of the scenarios.
fn save(findings: &[Finding], copy: &Installed, folder: &Path) -> Result<Vec<String>, Error> {
    let real = folder.canonicalize().cannot("find", folder)?;
    let package = copy.source().map(|source| relative(source, &real));
    let (mut titles, mut saved) = (Vec::new(), Vec::new());
    for finding in findings {
        // Several versions of Pi may have the same finding.
        let title: Vec<_> = finding.message.lines().take(2).collect();
        if let Some(reproduction) =
            finding.reproduction.as_ref().filter(|_| !titles.contains(&title))
        {
            let name = format!("{}: {}", finding.rule, title.join(" "));
            saved.push(
                reproduction
                    .save(folder, finding.rule.name(), &name, package.as_deref())?
                    .display()
                    .to_string(),
            );
            titles.push(title);
        }
    }
    Ok(saved)
}

fn print(copies: &[Installed], findings: &[Finding], notes: &[String]) -> io::Result<()> {
    // What several versions have in common is said once.
    let mut distinct: Vec<(&Finding, Vec<&str>)> = Vec::new();
    for finding in findings {
        let is_same =
            |known: &Finding| (known.rule, &known.message) == (finding.rule, &finding.message);
        match distinct.iter_mut().find(|(known, _)| is_same(known)) {
            Some((_, pis)) => pis.push(&finding.pi),
            None => distinct.push((finding, vec![&finding.pi])),
        }
    }
    distinct.sort_by_key(|(finding, _)| finding.severity);
    for (Finding { rule, severity, message, .. }, pis) in &distinct {
        let style = if *severity == Severity::Error { BAD } else { DOUBTFUL };
        let on =
            if copies.len() > 1 { format!(" on Pi {}", pis.join(", ")) } else { String::new() };
        print_labelled(&format!("{severity}[{rule}]{on}"), style, message)?;
    }
    notes.iter().try_for_each(|note| writeln!(io::stdout(), "{note}"))?;
    let errors = distinct.iter().filter(|(finding, _)| finding.severity == Severity::Error).count();
    let (word, style) = if errors > 0 { ("FAIL", BAD) } else { ("PASS", GOOD) };
    let totals = match distinct.len() - errors {
        0 if errors == 0 => "no findings".to_owned(),
        warnings => format!(
            "{}, {}",
            count(errors, "error", "errors"),
            count(warnings, "warning", "warnings")
        ),
    };
    let (name, version) = (copies[0].name(), copies[0].version());
    let pis: Vec<_> = copies.iter().map(|copy| &*copy.pi().version).collect();
    writeln!(
        anstream::stdout(),
        "{style}{word}{style:#}  {name}@{version}  (Pi {}): {totals}",
        pis.join(", ")
    )
}
