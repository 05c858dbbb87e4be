//! The report for people.

use std::io::{self, Write};

use harness_core::internal::printable;

use super::modes::Difference;
use super::outcome::{Outcome, Span};
use crate::commands::package::{BAD, DOUBTFUL, GOOD, print_labelled};

pub(super) fn print(outcome: &Outcome) -> io::Result<()> {
    for span in outcome.spans() {
        print_labelled("fault", BAD, &printable(&describe(&span)))?;
    }
    for Difference { test, file, what, values, .. } in &outcome.differences {
        let values: String = values
            .iter()
            .map(|(mode, value)| format!("\n{:<8} {value}", mode.to_string()))
            .collect();
        print_labelled(
            "differs",
            DOUBTFUL,
            &printable(&format!("{test:?}: {what}\nat {file}{values}")),
        )?;
    }
    outcome.notes.iter().try_for_each(|note| print_labelled("note", DOUBTFUL, &printable(note)))?;
    outcome.errors.iter().try_for_each(|error| print_labelled("error", BAD, &printable(error)))?;

    let mut out = anstream::stdout();
    let width = outcome.versions.iter().map(String::len).max().unwrap_or_default().max("Pi".len());
    writeln!(out, "{:<width$}  Result", "Pi")?;
    for (at, version) in outcome.versions.iter().enumerate() {
        let (word, style) = match outcome.works(at) {
            Some(true) => ("works", GOOD),
            Some(false) => ("fails", BAD),
            None => ("not tried", DOUBTFUL),
        };
        let how = match outcome.works(at) {
            Some(_) if outcome.is_tried(at) => "  tried",
            Some(_) => "  inferred",
            None => "",
        };
        writeln!(out, "{version:<width$}  {style}{word}{style:#}{how}")?;
    }
    writeln!(out, "\nworks on  {}", outcome.range().as_deref().unwrap_or("none of these"))?;
    let Some(package) = &outcome.package else { return Ok(()) };
    let claimed = outcome.claimed.as_deref().unwrap_or("nothing in peerDependencies");
    writeln!(out, "claims    {}\n", printable(claimed))?;
    let (word, style, why) = match outcome.objection() {
        Some(why) => ("FAIL", BAD, format!(": {why}")),
        None if outcome.errors.is_empty() => ("PASS", GOOD, String::new()),
        None => ("INCONCLUSIVE", DOUBTFUL, ": not all could be tried".to_owned()),
    };
    writeln!(out, "{style}{word}{style:#}  {package}{why}")
}

fn describe(Span { fault, versions, last_good, next_good, changelog }: &Span) -> String {
    let (first, last) = (versions.first().unwrap_or(&""), versions.last().unwrap_or(&""));
    let mut on = match versions.len() {
        1 => format!("on Pi {first}"),
        count => format!("on {count} versions from Pi {first} to {last}"),
    };
    on.extend(last_good.map(|good| format!("; the last good one before is {good}")));
    on.extend(next_good.map(|good| format!("; the first good one after is {good}")));
    let mut lines: Vec<_> = fault.message.lines().map(str::to_owned).collect();
    let fix = lines.pop_if(|line| line.starts_with("fix: "));
    let details = lines.split_off(lines.len().min(1));
    lines.extend(fault.at.iter().map(|at| format!("at {at}")).chain([on]).chain(details));
    lines.extend(
        changelog.iter().filter(|entry| !fault.message.contains(*entry)).cloned().chain(fix),
    );
    lines.join("\n")
}
