//! Keeps count of the parts of a package that have run.

use std::collections::BTreeSet;

use crate::observation::Observation;
use crate::probe::{Invention, Part, Role, Sighting};
use crate::report::Unreached;

#[derive(Default)]
pub(super) struct Reach {
    registered: BTreeSet<Part>,
    ran: BTreeSet<Part>,
    /// The first native addon that was refused.
    pub(super) addon: Option<String>,
    /// The parts that failed for the lack of one.
    stopped: BTreeSet<Part>,
}

impl Reach {
    pub(super) fn add(&mut self, run: &Observation) {
        for (moment, sighting) in run.sightings() {
            let is_refusal = |other: &Sighting| {
                matches!(other, Sighting::MadeUp { invention: Invention::NoAddon, .. })
            };
            let (set, part) = match sighting {
                Sighting::Registered { part } => (&mut self.registered, part),
                Sighting::Ran { part } => (&mut self.ran, part),
                Sighting::Threw { part, .. } if moment.sightings().any(is_refusal) => {
                    (&mut self.stopped, part)
                }
                Sighting::MadeUp { what, .. } if is_refusal(sighting) => {
                    self.addon.get_or_insert_with(|| what.clone());
                    continue;
                }
                _ => continue,
            };
            set.insert(part.clone());
        }
    }

    pub(super) fn unreached(&self) -> Unreached {
        Unreached::of(&self.registered, &(&self.ran - &self.stopped))
    }

    /// Why the exploration says nothing about the package, though Pi started with it.
    pub(super) fn obstacle(&self) -> Option<String> {
        let mut own = self
            .registered
            .iter()
            .filter(|part| matches!(part.role, Role::Tool | Role::Command | Role::Shortcut))
            .peekable();
        match self.stopped.first() {
            Some(part) => Some(format!("{part} needs a native addon")),
            None => (own.peek().is_some() && !own.any(|part| self.ran.contains(part)))
                .then(|| "none of its tools, commands and shortcuts ran".to_owned()),
        }
    }
}
