//! `pi-harness check`.

use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use harness_core::internal::count;
use harness_sandbox::{Finding, Installed, Rule, Severity};
use serde_json::json;

use super::package::{self, BAD, DOUBTFUL, GOOD, Stop, print_labelled};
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
    let mut findings = Vec::new();
    for copy in &copies {
        findings.extend(copy.check(&arguments.allow).await?);
    }
    if arguments.package.json {
        writeln!(io::stdout(), "{}", json!({ "version": 1, "findings": findings, "errors": [] }))?;
    } else {
        print(&copies, &findings)?;
    }
    let failed = findings.iter().any(|finding| finding.severity == Severity::Error);
    Ok(if failed { Exit::Failure } else { Exit::Success })
}

fn print(copies: &[Installed], findings: &[Finding]) -> io::Result<()> {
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
