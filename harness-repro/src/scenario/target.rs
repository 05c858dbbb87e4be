//! Decides whether two runs of a scenario failed in the same way.

use std::ops::Range;
use std::sync::LazyLock;

use harness_core::FailureKind;
use harness_core::record::Redactions;
use harness_scenario::{CaseFailure, CaseResult};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::fingerprint;
use crate::report::{ErrorDigest, Reason, Trial};
use crate::search::Verdict;

/// What differs between runs, or shifts when an earlier entry is removed.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"pi-harness-[0-9A-Za-z]{6}",
        r#"\bstep"?[ :][0-9]+"#,
        r"\bcall_[0-9]+",
        r"\b[0-9]{5,}\b",
        r"\b[0-9.]+ ?ms\b",
    ];
    Regex::new(&parts.join("|")).expect("the expression is fixed")
});

/// An index in the way to a part of the record, as in "the record's ui[3].method".
static INDEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"('s \w+)\[[0-9]+\]").expect("the expression is fixed"));

/// The line of a crash in which Node names the exception.
static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\[?\w*(Error|Exception|ERROR)\b.*").expect("the expression is fixed")
});

/// A failure's kind, place and cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Target {
    kind: String,
    /// The bytes of the file, which every candidate shares.
    pub(super) place: Option<Range<usize>>,
    /// A digest, since a report holds no output.
    cause: String,
}

impl Target {
    pub(super) fn of(failure: &CaseFailure) -> Self {
        let cause = fingerprint::of_text(&cause(failure.kind, &failure.message));
        Self { kind: failure.kind.name().to_owned(), place: failure.span.clone(), cause }
    }

    pub(super) fn judge(&self, result: &CaseResult) -> Trial {
        let trial = match result.failures.first() {
            None => Trial::new(Verdict::Pass),
            Some(first) if Self::of(first) == *self => Trial::new(Verdict::Fail),
            Some(first) => {
                let detail = format!("{}: {}", first.kind, headline(first));
                match first.kind {
                    // A busy machine can cause these, so they show nothing about the target.
                    FailureKind::Timeout => Trial::unresolved(Reason::Timeout, &detail),
                    FailureKind::Setup => Trial::unresolved(Reason::Startup, &detail),
                    _ => different(&detail),
                }
            }
        };
        let digest = |failure| {
            let seen = Self::of(failure);
            ErrorDigest { target: seen == *self, source: seen.kind, sha256: seen.cause }
        };
        let exit_code = result.record.as_ref().and_then(|record| record.exit_code);
        Trial { errors: result.failures.iter().map(digest).collect(), exit_code, ..trial }
    }
}

pub(super) fn different(detail: &str) -> Trial {
    Trial { verdict: Verdict::Different, ..Trial::unresolved(Reason::DifferentError, detail) }
}

pub(super) fn headline(failure: &CaseFailure) -> String {
    harness_core::internal::printable(failure.message.lines().next().unwrap_or_default())
}

/// The message without its stack, its quoted output and what is volatile.
fn cause(kind: FailureKind, message: &str) -> String {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    let mut lines = vec![first];
    match kind {
        // The first line has only the path of the snapshot, and the rest is the difference.
        FailureKind::Snapshot => lines = vec![rest],
        FailureKind::Crashed | FailureKind::Timeout => {
            // A label that ends in a colon starts Pi's output, in which any extension may chatter.
            lines.extend(rest.lines().take_while(|line| !line.ends_with(':')));
            let exception =
                EXCEPTION.find_iter(rest).last().filter(|_| kind == FailureKind::Crashed);
            lines.extend(exception.map(|line| line.as_str()));
        }
        _ => lines.extend(rest.lines().filter(|line| !line.starts_with("    at "))),
    }
    let text = Redactions::default().apply(&lines.join("\n"));
    VOLATILE.replace_all(&INDEX.replace_all(&text, "$1"), "#").into_owned()
}

#[cfg(test)]
mod tests {
    use FailureKind::{Crashed, Expectation, ExtensionError, PlaybookExhausted, Timeout};

    use super::*;

    #[test]
    fn a_cause_ignores_what_shifts_and_keeps_what_tells_failures_apart() {
        for (kind, message, same, other) in [
            (
                Expectation,
                "the record's ui[3].method was `a`, not `b`",
                ("[3]", "[0]"),
                ("`a`", "`c`"),
            ),
            (
                Expectation,
                "it was 12 in /t/pi-harness-aB3xYz/p",
                ("aB3xYz", "000aaa"),
                ("12", "13"),
            ),
            (PlaybookExhausted, "asked for step 7\nit ends with: x", ("7", "2"), (": x", ": y")),
            (ExtensionError, "threw: pid 48211\nin /a.ts", ("48211", "50990"), ("/a.ts", "/b.ts")),
            (
                Crashed,
                "Pi exited\nstderr ended with:\nchatter\nTypeError: boom\n    at f (a.ts:1)",
                ("chatter\n", ""),
                ("boom", "bang"),
            ),
            (
                Timeout,
                "timed out\nthe tool `a` was running\nstderr ended with:\nchatter",
                ("\nstderr ended with:\nchatter", ""),
                ("`a`", "`b`"),
            ),
        ] {
            let with = |(from, to)| cause(kind, &message.replace::<&str>(from, to));
            assert_eq!(with(same), cause(kind, message));
            assert_ne!(with(other), cause(kind, message));
        }
    }
}
