//! The rules. Each is one file, with its name, its severity, how it finds a fault and when it believes one.

mod belief;
mod fault;
mod rule;
mod stops;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use harness_core::internal::suggest;
use harness_core::{Failure, FailureKind};

pub(crate) use self::belief::Belief;
pub(crate) use self::fault::Fault;
pub(crate) use self::pi_api::RULE as PI_API;
pub use self::rule::{Rule, Severity};
use crate::evidence::Evidence;

macro_rules! rules {
    ($($module:ident,)*) => {
        $(mod $module;)*

        impl Rule {
            /// Every rule, errors first. A fault that breaks two rules is reported under the earlier.
            pub const ALL: &[Self] = &[$($module::RULE),*];
        }
    };
}

rules! {
    missing_entry,
    nothing_loaded,
    load_error,
    hook_error,
    stale_context,
    orphan_process,
    print_hang,
    stdout_noise,
    too_wide,
    hang,
    crash,
    protocol,
    renderer,
    command_error,
    tool_crash,
    startup_dialog,
    system_prompt_dropped,
    unstable_prompt,
    tool_schema,
    pi_warning,
    pi_api,
    compaction_discarded,
    tools_clobbered,
    process_cwd,
    abort_ignored,
    huge_output,
    lost_update,
    config_wiped,
    state_lost,
    swallowed_error,
    ignored_setting,
}

/// A fault, the rule that it breaks, and how far that rule believes it.
#[derive(Clone)]
pub(crate) struct Suspect {
    pub(crate) rule: Rule,
    pub(crate) fault: Fault,
    pub(crate) belief: Belief,
}

impl Suspect {
    /// Whether it is this one again, perhaps on other input.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.rule == other.rule && self.fault.is_like(&other.fault)
    }
}

/// Applies every rule but those in `allow`.
pub(crate) fn apply(evidence: &Evidence, allow: &[Rule]) -> Vec<Suspect> {
    let is_deep = evidence.runs.iter().any(|run| run.is_deep());
    let mut found: Vec<Suspect> = Vec::new();
    for &rule in Rule::ALL.iter().filter(|rule| !allow.contains(rule) && rule.applies(is_deep)) {
        for fault in rule.find(evidence) {
            // Each mode has its own home, and may see the same fault.
            let fault = fault.shortened(evidence);
            let new = Suspect { rule, belief: rule.belief(&fault), fault };
            let is_same = |known: &&mut Suspect| match known.rule == rule {
                true => known.fault.repeats(&new.fault),
                false => known.fault.cause.is_some() && known.fault.cause == new.fault.cause,
            };
            let threw_there = |known: &&mut Suspect| {
                let has_thrown = known.fault.nature.is_some() && known.belief == Belief::Sure;
                rule == PI_API && has_thrown && known.fault.site == new.fault.site
            };
            // The line has run, so what Pi lacks explains an error and is no second fault.
            if let Some(known) = found.iter_mut().find(threw_there) {
                known.fault.details.extend([new.fault.what].into_iter().chain(new.fault.details));
                continue;
            }
            match found.iter_mut().find(is_same) {
                Some(known) if new.belief.is_firmer_than(&known.belief) => *known = new,
                Some(known) if known.rule == rule => {}
                Some(known) => {
                    let also = format!("as a result, {}", new.fault.what);
                    known.fault.details.retain(|detail| *detail != also);
                    known.fault.details.push(also);
                }
                None => found.push(new),
            }
        }
    }
    found
}

impl FromStr for Rule {
    type Err = Failure;

    fn from_str(name: &str) -> Result<Self, Failure> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name).ok_or_else(|| {
            let hint = suggest(name, Self::ALL.iter().map(|rule| rule.name()));
            FailureKind::Invalid.because(format!("there is no rule `{name}`: {hint}"))
        })
    }
}
