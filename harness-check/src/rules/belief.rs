//! How far a fault is believed, given what had been made up before it.

use super::fault::{Fault, MadeUp};
use crate::probe::{Invention, Nature};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Belief {
    /// For this reason.
    Doubted(String),
    /// It is sure if it stays when each made-up value has all that the package looks for. Otherwise, this is why not.
    IfItStays(String),
    Sure,
}

impl Belief {
    pub(crate) fn is_firmer_than(&self, other: &Self) -> bool {
        self.firmness() > other.firmness()
    }

    fn firmness(&self) -> u8 {
        match self {
            Self::Doubted(_) => 0,
            Self::IfItStays(_) => 1,
            Self::Sure => 2,
        }
    }

    pub(crate) fn doubt(&self) -> Option<&str> {
        match self {
            Self::Doubted(reason) | Self::IfItStays(reason) => Some(reason),
            Self::Sure => None,
        }
    }
}

/// For a fault that no stand-in can cause.
pub(super) fn always(_: &Fault) -> Belief {
    Belief::Sure
}

pub(super) fn unless_made_up(fault: &Fault) -> Belief {
    let beliefs = fault.made_up.iter().rev().map(|made_up| despite(made_up, fault.nature));
    beliefs.min_by_key(Belief::firmness).unwrap_or(Belief::Sure)
}

/// `nature` is that of what was thrown, if anything was.
fn despite(MadeUp { what, invention, is_in_the_step }: &MadeUp, nature: Option<Nature>) -> Belief {
    use {Invention::*, Nature::*};
    let reason = || format!("it came after {what}, which the check made up");
    match (nature, invention, is_in_the_step) {
        (Some(Typo), ..) => Belief::Sure,
        // Work that the check gave up on may outlast its session.
        (Some(Stale), Interruption, _) => Belief::Doubted(reason()),
        (Some(Stale), ..) => Belief::Sure,
        (_, Interruption | NoAddon, true) => Belief::Doubted(reason()),
        (Some(Slip | BadSyntax), Value, _) | (_, Value, false) => Belief::IfItStays(reason()),
        // Any machine may refuse, and any user may set a variable, so the code has to cope.
        (Some(Slip), Refusal | Setting, _) => Belief::Sure,
        // A package may well turn down what it was given, with an error of its own.
        (_, Value | Refusal, true) | (_, Setting, _) => Belief::Doubted(reason()),
        (_, Refusal | Interruption | NoAddon, false) => Belief::Sure,
    }
}
