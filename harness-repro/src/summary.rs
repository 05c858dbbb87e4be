//! The result, in brief.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The result of a reduction or a replay. Its JSON is what the command prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether the failure showed.
    pub status: Status,
    /// What was kept, in the given order, with whatever is required.
    pub selected: Vec<String>,
    /// What was shown about leaving out more.
    pub minimality: Minimality,
    /// How many trials were started.
    pub trials: usize,
    /// The path of `report.json`.
    pub report: PathBuf,
    /// The path of the reduced scenario file, if the input was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<PathBuf>,
    /// Why the result is less than reproduced and 1-minimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Summary {
    /// 0 if the failure was reproduced, 1 if it was absent, and otherwise 2.
    pub fn exit_code(&self) -> u8 {
        match self.status {
            Status::Reproduced => 0,
            Status::NotReproduced => 1,
            _ => 2,
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// The selection showed the failure in every fresh trial.
    Reproduced,
    /// The full set, or the replayed selection, passed.
    NotReproduced,
    /// It neither failed nor passed consistently.
    Unresolved,
    /// The next check needed more trials than were left.
    BudgetExhausted,
    /// A file changed during the run.
    InputsChanged,
    /// It was cancelled.
    Interrupted,
}

/// What was shown about the size of a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Minimality {
    /// In fresh trials it failed, and it passed without any one of its optional parts.
    #[serde(rename = "1-minimal")]
    OneMinimal,
    /// That could not be shown.
    Inconclusive,
    /// A replay does not look.
    NotChecked,
}

impl fmt::Display for Minimality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OneMinimal => "1-minimal",
            Self::Inconclusive => "inconclusive",
            Self::NotChecked => "not-checked",
        })
    }
}
