//! What a rule is made of.

use std::fmt;

use harness_core::FailureKind;
use serde::{Serialize, Serializer};

use super::belief::{self, Belief};
use super::fault::Fault;
use crate::evidence::Evidence;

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

type Find = fn(&Evidence) -> Vec<Fault>;

/// A kind of fault. Parse one from its name, such as `print-hang`.
#[derive(Clone, Copy)]
pub struct Rule {
    name: &'static str,
    severity: Severity,
    find: Find,
    believe: fn(&Fault) -> Belief,
    is_explored: bool,
    verdict: Option<FailureKind>,
}

impl Rule {
    /// By default it also applies to the exploration, and doubts what a stand-in may have caused.
    pub(super) const fn error(name: &'static str, find: Find) -> Self {
        let (severity, believe) = (Severity::Error, belief::unless_made_up);
        Self { name, severity, find, believe, is_explored: true, verdict: None }
    }

    pub(super) const fn warning(name: &'static str, find: Find) -> Self {
        Self { severity: Severity::Warning, ..Self::error(name, find) }
    }

    pub(super) const fn believed(self, believe: fn(&Fault) -> Belief) -> Self {
        Self { believe, ..self }
    }

    /// The check without `--deep` sees all that there is to see of it.
    pub(super) const fn not_explored(self) -> Self {
        Self { is_explored: false, ..self }
    }

    pub(super) const fn fails_verify(self, kind: FailureKind) -> Self {
        Self { verdict: Some(kind), ..self }
    }

    pub(super) fn applies(self, is_deep: bool) -> bool {
        self.is_explored || !is_deep
    }

    pub(super) fn find(self, evidence: &Evidence) -> Vec<Fault> {
        (self.find)(evidence)
    }

    pub(super) fn belief(self, fault: &Fault) -> Belief {
        fault.doubt.clone().map_or_else(|| (self.believe)(fault), Belief::Doubted)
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
