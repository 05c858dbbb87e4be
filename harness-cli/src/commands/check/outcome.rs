//! What a check came to on every Pi, and its verdict.

use harness_sandbox::{Exploration, Finding, Installed, Severity};
use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// One for each Pi.
    pub(super) copies: &'a [Installed],
    pub(super) findings: Vec<Finding>,
    pub(super) doubts: Vec<Finding>,
    /// With `--deep`, one for each Pi.
    pub(super) explorations: Vec<Exploration>,
    /// With `--save`, the paths of the tests.
    pub(super) saved: Option<Vec<String>>,
    pub(super) is_strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Passed,
    Failed,
    Inconclusive,
}

impl Verdict {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Inconclusive => "inconclusive",
        }
    }
}

impl Outcome<'_> {
    pub(super) fn verdict(&self) -> Verdict {
        if self.findings.iter().any(|finding| self.is_strict || finding.severity == Severity::Error)
        {
            Verdict::Failed
        } else if self.explorations.iter().any(|exploration| exploration.obstacle.is_some()) {
            Verdict::Inconclusive
        } else {
            Verdict::Passed
        }
    }

    /// What `--json` prints.
    pub(super) fn document(&self) -> Value {
        let Self { findings, doubts, .. } = self;
        let mut document = json!({ "version": 1, "verdict": self.verdict().name(), "findings": findings, "doubts": doubts, "errors": [] });
        self.saved.iter().for_each(|saved| document["saved"] = json!(saved));
        if !self.explorations.is_empty() {
            document["deep"] = self.copies.iter().zip(&self.explorations).map(reach).collect();
        }
        document
    }
}

fn reach((copy, exploration): (&Installed, &Exploration)) -> Value {
    let (covered, lines) = exploration.coverage.totals();
    json!({
        "pi": copy.pi().version,
        "seed": exploration.seed,
        "trials": exploration.trials,
        "steps": exploration.steps,
        "trialsLeft": exploration.trials_left,
        "coveredLines": covered,
        "lines": lines,
        "unreached": exploration.unreached,
        "refusedAddon": exploration.refused_addon,
        "obstacle": exploration.obstacle,
    })
}
