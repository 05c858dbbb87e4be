//! A command or a shortcut that throws.

use harness_core::Mode;
use harness_core::internal::head;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::{Nature, Role, Sighting};
use crate::trial::{Action, Step};

pub(super) const RULE: Rule = Rule::error("command-error", find);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::Threw { part, thrown } = sighting else { return None };
        // With no UI, to throw is the only way to tell the user anything.
        let cannot_notify = thrown.is_its_own && moment.run.setup.mode == Mode::Print;
        let is_a_refusal = thrown.nature() == Nature::Meant && (cannot_notify || !moment.taken().is_none_or(is_plain));
        if !matches!(part.role, Role::Command | Role::Shortcut | Role::Completion) || is_a_refusal {
            return None;
        }
        let fault = Fault::new(
            format!("{part} throws: {}", head(&thrown.message, 300)),
            "handle the case and tell the user with `ctx.ui.notify`; a dialog may give nothing, and `ctx` ends with a reload or a new session",
        );
        let site = evidence.site(&thrown.frames).or_else(|| evidence.package.definition_of(&part.name));
        let fault = fault.thrown(thrown).at(site).with_mode(moment).during(moment);
        // A scenario sends a command whole.
        Some(if part.role == Role::Completion { fault.shown_by(None) } else { fault })
    });
    faults.collect()
}

/// With anything but one word, an error of its own is how a command turns its arguments down.
fn is_plain(Step { action, manner }: &Step) -> bool {
    let Action::Command(line) = action else { return true };
    let argument = line.split_once(' ').map_or("", |(_, argument)| argument);
    manner.typed.is_none() && argument.chars().all(char::is_alphabetic)
}
