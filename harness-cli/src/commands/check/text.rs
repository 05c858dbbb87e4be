//! The report of `check` for a reader.

use std::io::{self, Write};

use harness_core::internal::{count, head, printable};
use harness_sandbox::{Exploration, Finding, Severity, Unreached};

use super::outcome::{Outcome, Verdict};
use crate::commands::package::{BAD, DOUBTFUL, GOOD, print_labelled};

const MOST_DOUBTS: usize = 8;

pub(super) fn print(outcome: &Outcome) -> io::Result<()> {
    let (findings, doubts) = (distinct(&outcome.findings), distinct(&outcome.doubts));
    let on = |pis: &[&str]| match outcome.copies {
        [_] => String::new(),
        _ => format!(" on Pi {}", pis.join(", ")),
    };
    for (Finding { rule, severity, message, .. }, pis) in &findings {
        let style = if *severity == Severity::Error { BAD } else { DOUBTFUL };
        print_labelled(&format!("{severity}[{rule}]{}", on(pis)), style, message)?;
    }
    for (Finding { rule, message, .. }, pis) in doubts.iter().take(MOST_DOUBTS) {
        print_labelled(&format!("doubt[{rule}]{}", on(pis)), DOUBTFUL, &briefly(message))?;
    }
    let more = doubts.len().checked_sub(MOST_DOUBTS).filter(|more| *more > 0);
    let more = more.map(|more| format!("--json has {}.", count(more, "more doubt", "more doubts")));
    let saved = outcome.saved.iter().flatten().map(|path| format!("wrote {path}"));
    for note in more.into_iter().chain(outcome.explorations.iter().flat_map(describe)).chain(saved)
    {
        writeln!(io::stdout(), "{}", printable(&note))?;
    }
    let errors = findings.iter().filter(|(finding, _)| finding.severity == Severity::Error).count();
    let mut totals = match findings.len() - errors {
        0 if errors == 0 => "no findings".to_owned(),
        warnings => format!(
            "{}, {}",
            count(errors, "error", "errors"),
            count(warnings, "warning", "warnings")
        ),
    };
    if !doubts.is_empty() {
        totals += &format!(", {}", count(doubts.len(), "doubt", "doubts"));
    }
    // The last line speaks for the Pi on which least was seen.
    let least =
        outcome.explorations.iter().min_by_key(|one| (one.obstacle.is_none(), percent(one)));
    totals.extend(least.and_then(limits).map(|limits| format!("; {limits}")));
    let (word, style) = match outcome.verdict() {
        Verdict::Passed => ("PASS", GOOD),
        Verdict::Failed => ("FAIL", BAD),
        Verdict::Inconclusive => ("INCONCLUSIVE", DOUBTFUL),
    };
    let (name, version) = (outcome.copies[0].name(), outcome.copies[0].version());
    let pis: Vec<_> = outcome.copies.iter().map(|copy| &*copy.pi().version).collect();
    writeln!(
        anstream::stdout(),
        "{style}{word}{style:#}  {name}@{version}  (Pi {}): {totals}",
        pis.join(", ")
    )
}

/// What several versions of Pi have in common is said once.
fn distinct(findings: &[Finding]) -> Vec<(&Finding, Vec<&str>)> {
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
    distinct
}

/// What happened, where, and why it is in doubt.
fn briefly(message: &str) -> String {
    let mut lines = message.lines();
    let what = head(lines.next().unwrap_or_default(), 200);
    let rest = lines.filter_map(|line| {
        line.strip_prefix("doubt: ").or(line.starts_with("at ").then_some(line))
    });
    format!("{what}\n{}", rest.collect::<Vec<_>>().join("; "))
}

fn percent(exploration: &Exploration) -> usize {
    let (covered, lines) = exploration.coverage.totals();
    100 * covered / lines.max(1)
}

/// Each kind of part of which some never ran: its noun, the plural, and their names.
fn kinds(unreached: &Unreached) -> impl Iterator<Item = (&str, &str, &[String])> {
    let all = [
        ("tool", "tools", &*unreached.tools),
        ("command", "commands", &*unreached.commands),
        ("shortcut", "shortcuts", &*unreached.shortcuts),
        ("handler", "handlers", &*unreached.handlers),
    ];
    all.into_iter().filter(|(_, _, names)| !names.is_empty())
}

fn describe(exploration: &Exploration) -> Vec<String> {
    let Exploration { seed, trials, steps, trials_left, coverage, unreached, obstacle, .. } =
        exploration;
    let ((covered, lines), percent) = (coverage.totals(), percent(exploration));
    let (steps, taken) = (count(*steps, "step", "steps"), count(*trials, "trial", "trials"));
    let more = if *trials_left > 0 {
        " Not all that was planned was tried; --seconds gives more time."
    } else {
        ""
    };
    let effort = (*trials > 0).then(|| {
        format!("Took {steps} with seed {seed} in {taken}, and reached a line coverage of {percent}% ({covered} of {lines}).{more}")
    });
    let never = kinds(unreached).map(|(one, many, names)| {
        format!(
            "Never ran: the {} `{}`",
            if names.len() == 1 { one } else { many },
            names.join("`, `")
        )
    });
    let last = match (obstacle, &exploration.refused_addon) {
        (Some(obstacle), _) => Some(format!("The package was not explored, since {obstacle}")),
        (None, Some(addon)) => Some(format!(
            "The code behind {addon} did not run; --allow-addons loads it, uncontained."
        )),
        (None, None) => None,
    };
    effort.into_iter().chain(never).chain(last).collect()
}

/// What a verdict does not speak for.
fn limits(exploration: &Exploration) -> Option<String> {
    if exploration.obstacle.is_some() {
        return Some("it was not explored".to_owned());
    }
    let (covered, lines) = exploration.coverage.totals();
    let share = (covered < lines).then(|| format!("{}% of its lines", 100 - percent(exploration)));
    let parts =
        kinds(&exploration.unreached).map(|(one, many, names)| count(names.len(), one, many));
    let all: Vec<_> = share.into_iter().chain(parts).collect();
    (!all.is_empty()).then(|| format!("not reached: {}", all.join(", ")))
}
