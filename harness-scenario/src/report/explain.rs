//! A result as people read it.

use anstyle::{AnsiColor, Style};
use harness_core::Mode;
use harness_core::internal::{is_deceptive, printable};
use harness_process::DEFAULT_PI;

use crate::result::{CaseFailure, CaseResult, Status};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// `text` in a style, if there is colour.
pub(super) fn paint(text: &str, style: Style, colour: bool) -> String {
    if colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

/// A result's headline and, unless it passed, each failure at its line, the transcript and how to rerun it.
pub fn explain(result: &CaseResult, colour: bool) -> String {
    let (word, style) = match result.status {
        Status::Passed => ("PASS", GOOD),
        Status::Failed => ("FAIL", BAD),
        Status::Invalid => ("INVALID", BAD),
    };
    let (word, name) = (paint(word, style, colour), one_line(&result.name));
    let mut lines = vec![match result.mode.zip(result.pi.as_ref()) {
        Some((mode, pi)) if result.status == Status::Passed => {
            let details = format!("({mode}, Pi {pi}, {} ms)", result.duration.as_millis());
            format!("{word}  {name}  {}", paint(&details, DIM, colour))
        }
        Some((mode, pi)) => format!("{word}  {name}  ({mode}, Pi {pi})"),
        None => format!("{word}  {}", one_line(&result.file().to_string_lossy())),
    }];
    lines.extend(
        result.updated_snapshot.iter().map(|path| format!("      wrote {}", path.display())),
    );
    if result.status == Status::Passed {
        return lines.join("\n");
    }
    lines.extend(result.failures.iter().map(|failure| describe_failure(result, failure, colour)));
    let transcript = result
        .record
        .as_ref()
        .map(|record| record.context_of(result.failures.iter().map(|failure| failure.kind)))
        .unwrap_or_default();
    if !transcript.is_empty() {
        lines.push(String::new());
        lines.extend(indented(&transcript));
    }
    if result.status == Status::Failed {
        lines.extend([
            String::new(),
            format!("{} {}", paint("rerun:", DIM, colour), rerun_command(result)),
        ]);
    }
    lines.join("\n")
}

/// A failure at its line, with its evidence.
pub(super) fn describe_failure(result: &CaseResult, failure: &CaseFailure, colour: bool) -> String {
    let (headline, evidence) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
    let label = if result.status == Status::Invalid {
        headline.to_owned()
    } else {
        format!("{}: {headline}", failure.kind)
    };
    let mut lines = match &failure.span {
        Some(span) => vec![result.source.snippet(span, &label, colour)],
        None => indented(&label),
    };
    lines.extend(indented(evidence));
    lines.join("\n")
}

fn indented(text: &str) -> Vec<String> {
    visible(text).lines().map(|line| format!("   {line}").trim_end().to_owned()).collect()
}

/// `text` with escapes for control characters, for those that reorder text, and for those that XML forbids.
pub(super) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in printable(text).chars() {
        if is_deceptive(character) {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A name as every report shows it: on one line, with escapes for what cannot be seen.
pub fn one_line(name: &str) -> String {
    visible(name).replace('\n', r"\n").replace('\t', r"\t")
}

pub(super) fn rerun_command(result: &CaseResult) -> String {
    if let Some(arguments) = &result.rerun {
        let words: Vec<_> = arguments.iter().map(|word| quoted(word)).collect();
        return format!("pi-harness {}", words.join(" "));
    }
    let file = result.file().to_string_lossy();
    // It would be taken for a flag.
    let file = quoted(&if file.starts_with('-') { format!("./{file}").into() } else { file });
    let filter = if result.name.starts_with('-') { "--filter=" } else { "--filter " };
    let mode =
        result.mode.filter(|mode| *mode != Mode::Session).map(|mode| format!(" --mode {mode}"));
    let pi = result.pi.as_ref().filter(|pi| *pi != DEFAULT_PI).map(|pi| format!(" --pi {pi}"));
    format!(
        "pi-harness test {file} {filter}{}{}{}",
        quoted(&result.name),
        mode.unwrap_or_default(),
        pi.unwrap_or_default()
    )
}

/// `word` as a shell reads it back.
pub fn quoted(word: &str) -> String {
    if word.contains(|character: char| character.is_control() || is_deceptive(character)) {
        format!("$'{}'", word.as_bytes().escape_ascii())
    } else if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./@".contains(c)) {
        word.to_owned()
    } else if word.contains(['"', '$', '`', '\\', '!']) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        format!("\"{word}\"")
    }
}
