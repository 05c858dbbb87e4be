//! `report.json`, a stored format. It holds none of Pi's output.

use std::fmt;
use std::path::Path;

use harness_document::Document;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::fingerprint::Fingerprints;
use crate::output::Folder;
use crate::search::{Phase, Verdict};
use crate::summary::{Minimality, Status, Summary};

const VERSION: u64 = 1;

/// A report on a scenario of type `S`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Report<S> {
    version: u64,
    pub(crate) kind: Kind,
    #[serde(flatten)]
    pub(crate) findings: Findings,
    pub(crate) host: Versions,
    pub(crate) fingerprints: Fingerprints,
    scenario: S,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Reduce,
    Replay,
    ReduceScenario,
    ReplayScenario,
}

impl<S: Serialize> Report<S> {
    pub(crate) fn new(
        kind: Kind,
        findings: Findings,
        host: Versions,
        fingerprints: Fingerprints,
        scenario: S,
    ) -> Self {
        Self { version: VERSION, kind, findings, host, fingerprints, scenario }
    }

    pub(crate) fn save(self, folder: &Folder) -> Result<Summary, Error> {
        let report = folder.write_json("report.json", &self)?;
        let Findings { status, selected, minimality, reason, trials, .. } = self.findings;
        Ok(Summary { status, selected, minimality, trials, report, scenario: None, reason })
    }
}

impl Report<Value> {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        let json = Document::read(path)?.root.to_value();
        if json["kind"].is_null() {
            return Err(refuse("it is not a report of `pi-harness reduce`".to_owned()));
        }
        if json["version"] != VERSION {
            return Err(refuse(format!(
                "the report has version {}, and this pi-harness reads version {VERSION}",
                json["version"]
            )));
        }
        serde_json::from_value(json).map_err(|cause| damaged(path, cause))
    }

    /// The scenario, as the type that the report's kind implies.
    pub(crate) fn scenario<S: DeserializeOwned>(&self, path: &Path) -> Result<S, Error> {
        S::deserialize(&self.scenario).map_err(|cause| damaged(path, cause))
    }
}

pub(crate) fn damaged(report: &Path, cause: impl fmt::Display) -> Error {
    Error::Invalid(format!("{}: the report is damaged: {cause}", report.display()))
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub(crate) status: Status,
    pub(crate) selected: Vec<String>,
    pub(crate) minimality: Minimality,
    pub(crate) reason: Option<String>,
    pub(crate) trials: usize,
    pub(crate) candidates: Vec<Check>,
}

/// What Pi ran on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Versions {
    pub(crate) pi: String,
    node: String,
    platform: String,
}

impl Versions {
    pub(crate) fn new(pi: &str, node: &str) -> Self {
        let platform = format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
        Self { pi: pi.to_owned(), node: node.to_owned(), platform }
    }

    pub(crate) fn changes(&self, now: &Self) -> Vec<String> {
        let pairs = [
            ("Pi", &self.pi, &now.pi),
            ("Node", &self.node, &now.node),
            ("the platform", &self.platform, &now.platform),
        ];
        let changed = pairs.into_iter().filter(|(_, then, now)| then != now);
        changed.map(|(name, then, now)| format!("{name} was {then} and is now {now}")).collect()
    }
}

/// One candidate, with all its repetitions.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) phase: Phase,
    pub(crate) selected: Vec<String>,
    pub(crate) verdict: Verdict,
    pub(crate) reason: Option<Reason>,
    pub(crate) trials: Vec<Trial>,
}

impl Check {
    pub(crate) fn new(phase: Phase, selected: Vec<String>, trials: Vec<Trial>) -> Self {
        let (verdict, reason) = match &trials[..] {
            [first, rest @ ..] if rest.iter().all(|trial| trial.verdict == first.verdict) => {
                (first.verdict, first.reason)
            }
            _ => (Verdict::Unresolved, Some(Reason::Inconsistent)),
        };
        Self { phase, selected, verdict, reason, trials }
    }
}

/// One run of one candidate.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trial {
    pub(crate) verdict: Verdict,
    pub(crate) reason: Option<Reason>,
    pub(crate) errors: Vec<ErrorDigest>,
    pub(crate) exit_code: Option<i32>,
    pub(crate) signal: Option<i32>,
    pub(crate) duration_ms: u64,
    /// Evidence for the reason, shown as progress and never stored.
    #[serde(skip)]
    pub(crate) detail: Option<String>,
}

impl Trial {
    pub(crate) fn new(verdict: Verdict) -> Self {
        let (reason, errors, exit_code, signal, duration_ms, detail) = Default::default();
        Self { verdict, reason, errors, exit_code, signal, duration_ms, detail }
    }

    pub(crate) fn unresolved(reason: Reason, detail: &str) -> Self {
        use harness_core::internal::{head, printable};
        let detail = Some(printable(&head(detail.trim(), 400))).filter(|text| !text.is_empty());
        Self { reason: Some(reason), detail, ..Self::new(Verdict::Unresolved) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ErrorDigest {
    pub(crate) source: String,
    pub(crate) sha256: String,
    pub(crate) target: bool,
}

/// Why a trial or a candidate is unresolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    Timeout,
    Inconsistent,
    DifferentError,
    Stderr,
    Startup,
    AbnormalExit,
    Dialog,
    InvalidOutput,
    OutputLimit,
    MissingCommand,
    Model,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timeout => "Pi did not finish within `timeoutMs`",
            Self::Inconsistent => "its repetitions disagree",
            Self::DifferentError => "there was a different error",
            Self::Stderr => "Pi wrote to stderr (list harmless lines in `ignoreStderr`)",
            Self::Startup => "Pi could not be started",
            Self::AbnormalExit => "Pi exited abnormally",
            Self::Dialog => "an extension opened a dialog",
            Self::InvalidOutput => "Pi's stdout was not valid RPC",
            Self::OutputLimit => "Pi wrote more than 1 MiB",
            Self::MissingCommand => "no extension provides a step's command",
            Self::Model => "the model had no answer to a request",
        })
    }
}
