//! What a run tells its caller on the way.

use std::fmt;
use std::path::PathBuf;

use harness_core::{FailureKind, Mode};

use crate::search::{Phase, Verdict};

/// One step of a run. `Display` gives a line for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The inputs are sound and the first trial is about to start.
    #[non_exhaustive]
    Started {
        /// Pi's version.
        pi: String,
        /// The folder for the results.
        out: PathBuf,
    },
    /// A scenario file's first failure has become the target.
    #[non_exhaustive]
    Target {
        /// The scenario's name.
        test: String,
        /// The mode that it failed in.
        mode: Mode,
        /// The kind of the failure.
        kind: FailureKind,
        /// The first line of its message.
        headline: String,
    },
    /// Every repetition of one candidate has run.
    #[non_exhaustive]
    Checked {
        /// Why it was tried.
        phase: Phase,
        /// What it kept.
        selected: Vec<String>,
        /// What its repetitions agree on.
        verdict: Verdict,
        /// Why it is unresolved or different. It may quote Pi's output, which a report never holds.
        why: Option<String>,
        /// The trials so far.
        trials: usize,
    },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { pi, out } => write!(f, "Pi {pi}; results go to {}", out.display()),
            Self::Target { test, mode, kind, headline } => {
                write!(f, "reducing \"{test}\" in {mode} mode, for {kind}: {headline}")
            }
            Self::Checked { phase, selected, verdict, why, trials } => {
                write!(f, "{trials:>4}  {phase:<8}  {verdict:<10}  [{}]", selected.join(", "))?;
                why.iter()
                    .flat_map(|why| why.lines())
                    .try_for_each(|line| write!(f, "\n      {line}"))
            }
        }
    }
}
