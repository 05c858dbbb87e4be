//! What a check tells its caller.

use std::collections::BTreeSet;
use std::fmt;

use harness_core::internal::printable;
use harness_core::record::Coverage;
use serde::Serialize;

use crate::probe::{Part, Role};
use crate::reproduction::Reproduction;
use crate::rules::{Rule, Severity, Suspect};

/// One fault of a package.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: Rule,
    /// The rule's severity.
    pub severity: Severity,
    /// The version of Pi on which it was seen.
    pub pi: String,
    /// What happened, on a line that stands alone; then where, the evidence, and how to fix it.
    pub message: String,
    /// A scenario that shows it, if one can.
    #[serde(skip)]
    pub reproduction: Option<Reproduction>,
}

/// What the check without `--deep` found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Errors come before warnings.
    pub findings: Vec<Finding>,
    /// The faults that the check itself may have caused.
    pub doubts: Vec<Finding>,
}

/// What an exploration found, and how far it got.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exploration {
    /// Those of the check without `--deep` too. Errors come before warnings.
    pub findings: Vec<Finding>,
    /// The faults that a stand-in may have caused. A line of each message, after `doubt: `, says why.
    pub doubts: Vec<Finding>,
    /// Its seed.
    pub seed: u64,
    /// How many trials there were. With the seed, it repeats the exploration.
    pub trials: usize,
    /// How many steps were taken, without those of shrinking.
    pub steps: usize,
    /// How many of the planned trials there was no time for.
    pub trials_left: usize,
    /// The lines of the package that ran.
    pub coverage: Coverage,
    /// What never ran.
    pub unreached: Unreached,
    /// A native addon that was not loaded, so that the code behind it did not run.
    pub refused_addon: Option<String>,
    /// Why the package could not be explored, if it could not. Then nothing says that it is sound.
    pub obstacle: Option<String>,
}

/// The parts of a package that never ran, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unreached {
    /// Tools.
    pub tools: Vec<String>,
    /// Commands, without the slash.
    pub commands: Vec<String>,
    /// The keys of shortcuts.
    pub shortcuts: Vec<String>,
    /// The events whose handlers never ran.
    pub handlers: Vec<String>,
}

impl Unreached {
    pub(crate) fn of(registered: &BTreeSet<Part>, ran: &BTreeSet<Part>) -> Self {
        let names = |role| {
            registered
                .difference(ran)
                .filter(|part| part.role == role)
                .map(|part| part.name.clone())
                .collect()
        };
        Self {
            tools: names(Role::Tool),
            commands: names(Role::Command),
            shortcuts: names(Role::Shortcut),
            handlers: names(Role::Handler),
        }
    }
}

impl Report {
    pub(crate) fn new(pi: &str, mut suspects: Vec<Suspect>) -> Self {
        suspects.sort_by_key(|suspect| Rule::ALL.iter().position(|rule| *rule == suspect.rule));
        let mut report = Self::default();
        for Suspect { rule, mut fault, belief } in suspects {
            let doubt = belief.doubt().map(|reason| format!("doubt: {reason}"));
            let reproduction =
                fault.reproduction.take().filter(|again| again.is_harmless && doubt.is_none());
            let list = if doubt.is_some() { &mut report.doubts } else { &mut report.findings };
            let message = printable(&fault.detail(doubt).message());
            list.push(Finding {
                rule,
                severity: rule.severity(),
                pi: pi.to_owned(),
                message,
                reproduction,
            });
        }
        report
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}] on Pi {}: {}", self.severity, self.rule, self.pi, self.message)
    }
}

/// As `Display`, so that it reads well in a failed assertion.
impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
