//! The ways to run Pi, and what each can do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::suggest;

/// How Pi runs.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Pi's SDK session, in a warm host.
    Session,
    /// `pi --mode rpc`.
    Rpc,
    /// `pi -p`, one process a turn.
    Print,
    /// `pi --mode json -p`, one process a turn.
    Json,
    /// Interactive `pi` on a pseudo-terminal.
    Tui,
}

impl Mode {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Session, Self::Rpc, Self::Print, Self::Json, Self::Tui];

    /// The name in scenario files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Rpc => "rpc",
            Self::Print => "print",
            Self::Json => "json",
            Self::Tui => "tui",
        }
    }

    /// Whether Pi stays up between turns, with a user who can abort and steer.
    pub fn is_interactive(self) -> bool {
        !matches!(self, Self::Print | Self::Json)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let modes = || Self::ALL.iter().copied();
        modes().find(|mode| mode.name() == name).ok_or_else(|| {
            format!("unknown mode `{name}`: {}", suggest(name, modes().map(Self::name)))
        })
    }
}
