//! The rules. Each is a pure function from [`Evidence`] to faults, with a line in [`Rule::ALL`].

mod drawing;
mod fault;
mod lifecycle;
mod lingering;
mod loading;
mod neighbours;
mod output;
mod prompt;
mod schema;
mod state;
#[cfg(test)]
mod tests;
mod work;

use std::fmt;
use std::str::FromStr;

use harness_core::internal::{printable, suggest};
use harness_core::{Failure, FailureKind};
use serde::{Serialize, Serializer};

pub(crate) use self::fault::Fault;
use crate::evidence::Evidence;
use crate::reproduction::Reproduction;

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The package breaks Pi, or does not work.
    Error,
    /// It works worse than it should, or fails for some users.
    Warning,
}

/// A kind of fault. Parse one from its name, such as `print-hang`.
#[derive(Clone, Copy)]
pub struct Rule {
    name: &'static str,
    severity: Severity,
    find: fn(&Evidence) -> Vec<Fault>,
    verdict: Option<FailureKind>,
}

const fn error(name: &'static str, find: fn(&Evidence) -> Vec<Fault>) -> Rule {
    Rule { name, severity: Severity::Error, find, verdict: None }
}

const fn warning(name: &'static str, find: fn(&Evidence) -> Vec<Fault>) -> Rule {
    Rule { name, severity: Severity::Warning, find, verdict: None }
}

impl Rule {
    /// Every rule, errors first. A fault that breaks two rules is reported under the earlier.
    pub const ALL: &[Self] = &[
        error("missing-entry", loading::missing_entry).fails_verify(FailureKind::LoadError),
        error("nothing-loaded", loading::nothing_loaded).fails_verify(FailureKind::LoadError),
        error("load-error", loading::load_error).fails_verify(FailureKind::LoadError),
        error("hook-error", lifecycle::hook_error).fails_verify(FailureKind::ExtensionError),
        error("stale-context", lifecycle::stale_context).fails_verify(FailureKind::Crashed),
        error("orphan-process", lingering::orphan_process),
        error("print-hang", lingering::print_hang),
        error("stdout-noise", output::stdout_noise).fails_verify(FailureKind::Protocol),
        error("too-wide", output::too_wide),
        error("hang", lifecycle::hang).fails_verify(FailureKind::Timeout),
        error("crash", lifecycle::crash).fails_verify(FailureKind::Crashed),
        error("protocol", lifecycle::protocol).fails_verify(FailureKind::Protocol),
        error("renderer", drawing::renderer),
        error("command-error", work::command_error),
        error("tool-crash", work::tool_crash),
        warning("startup-dialog", lifecycle::startup_dialog),
        warning("system-prompt-dropped", prompt::system_prompt_dropped),
        warning("unstable-prompt", prompt::unstable_prompt),
        warning("tool-schema", schema::tool_schema),
        warning("pi-warning", neighbours::pi_warning),
        warning("compaction-discarded", neighbours::compaction_discarded),
        warning("tools-clobbered", neighbours::tools_clobbered),
        warning("process-cwd", neighbours::process_cwd),
        warning("abort-ignored", work::abort_ignored),
        warning("huge-output", work::huge_output),
        warning("lost-update", state::lost_update),
        warning("config-wiped", state::config_wiped),
        warning("state-lost", state::state_lost),
    ];

    const fn fails_verify(self, kind: FailureKind) -> Self {
        Self { verdict: Some(kind), ..self }
    }

    /// The kind of failure that a finding is to `verify`, if it is one.
    pub(crate) fn verdict(self) -> Option<FailureKind> {
        self.verdict
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The severity of its findings.
    pub fn severity(self) -> Severity {
        self.severity
    }
}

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

impl Finding {
    pub(crate) fn new(evidence: &Evidence, rule: Rule, mut fault: Fault) -> Self {
        let reproduction = fault.reproduction.take();
        let message = printable(&evidence.shorten(&fault.message()));
        Self { rule, severity: rule.severity, pi: evidence.pi.clone(), message, reproduction }
    }
}

/// Applies every rule but those in `allow`.
pub(crate) fn apply(evidence: &Evidence, allow: &[Rule]) -> Vec<Finding> {
    faults(evidence, allow)
        .into_iter()
        .map(|(rule, fault)| Finding::new(evidence, rule, fault))
        .collect()
}

pub(crate) fn faults(evidence: &Evidence, allow: &[Rule]) -> Vec<(Rule, Fault)> {
    let mut found: Vec<(Rule, Fault)> = Vec::new();
    for &rule in Rule::ALL.iter().filter(|rule| !allow.contains(rule)) {
        for mut fault in (rule.find)(evidence) {
            // Each mode has its own home, and may see the same fault.
            fault.what = evidence.shorten(&fault.what);
            let is_same = |(known_rule, known): &&mut (Rule, Fault)| match *known_rule == rule {
                true => known.repeats(&fault),
                false => known.cause.is_some() && known.cause == fault.cause,
            };
            match found.iter_mut().find(is_same) {
                Some((known_rule, _)) if *known_rule == rule => {}
                Some((_, known)) => {
                    let also = format!("as a result, {}", fault.what);
                    known.details.retain(|detail| *detail != also);
                    known.details.push(also);
                }
                None => found.push((rule, fault)),
            }
        }
    }
    found
}

impl FromStr for Rule {
    type Err = Failure;

    fn from_str(name: &str) -> Result<Self, Failure> {
        Self::ALL.iter().copied().find(|rule| rule.name == name).ok_or_else(|| {
            let hint = suggest(name, Self::ALL.iter().map(|rule| rule.name));
            FailureKind::Invalid.because(format!("there is no rule `{name}`: {hint}"))
        })
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Rule {}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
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
