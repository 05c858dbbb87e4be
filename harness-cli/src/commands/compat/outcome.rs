//! What the trials add up to.

use std::collections::BTreeSet;

use harness_compat::internal::{Knowledge, admits, entries_between, faults_at, order, range_of};
use harness_process::internal::is_standalone;
use harness_sandbox::Installed;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::modes::Difference;
use super::trial::{Fault, Trial};
use crate::exit::Exit;

const NAMES_OF_PI: [&str; 2] = ["@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent"];

#[derive(Default)]
pub(super) struct Outcome {
    /// Oldest first.
    pub(super) versions: Vec<String>,
    /// For each of those, the keys of its faults.
    pub(super) known: Vec<Knowledge<BTreeSet<String>>>,
    faults: IndexMap<String, Fault>,
    /// Why a version could not be tried.
    pub(super) errors: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) differences: Vec<Difference>,
    /// As `name@version`, once it is installed.
    pub(super) package: Option<String>,
    /// The range in its `peerDependencies`.
    pub(super) claimed: Option<String>,
    /// That of the newest Pi that was tried, with its version.
    changelog: Option<(String, String)>,
}

/// A fault, and where it lies among the versions.
pub(super) struct Span<'a> {
    pub(super) fault: &'a Fault,
    pub(super) versions: Vec<&'a str>,
    /// The version without the fault that is nearest before it.
    pub(super) last_good: Option<&'a str>,
    /// The one that is nearest after it.
    pub(super) next_good: Option<&'a str>,
    pub(super) changelog: Vec<String>,
}

impl Outcome {
    pub(super) fn new(versions: Vec<String>) -> Self {
        Self { known: vec![Knowledge::Open; versions.len()], versions, ..Self::default() }
    }

    pub(super) fn take(&mut self, at: usize, trial: Trial) {
        let on_this_pi = |text: &String| format!("Pi {}: {text}", self.versions[at]);
        // A fault shows that a version does not work, whatever else could not run.
        let is_tried = trial.obstacle.is_none() || !trial.faults.is_empty();
        self.known[at] =
            if is_tried { Knowledge::Tried(trial.keys()) } else { Knowledge::Unavailable };
        self.errors.extend(trial.obstacle.iter().map(on_this_pi));
        self.notes.extend(trial.notes.iter().map(on_this_pi));
        for fault in trial.faults {
            self.faults.entry(fault.key.clone()).or_insert(fault);
        }
    }

    pub(super) fn note_copy(&mut self, copy: &Installed) {
        let read = |path| std::fs::read_to_string(path).unwrap_or_default();
        let manifest: Value =
            serde_json::from_str(&read(copy.dir().join("package.json"))).unwrap_or_default();
        let claimed =
            NAMES_OF_PI.iter().find_map(|name| manifest["peerDependencies"][name].as_str());
        self.claimed = claimed.map(str::to_owned);
        self.package = Some(format!("{}@{}", copy.name(), copy.version()));
        let pi = copy.pi();
        if self.changelog.as_ref().is_none_or(|(version, _)| order(version) < order(&pi.version)) {
            self.changelog = Some((pi.version.clone(), read(pi.dir.join("CHANGELOG.md"))));
        }
    }

    /// How many of the versions are npm's. The others sort last, and are no part of a range or a bisection.
    pub(super) fn on_node(&self) -> usize {
        self.versions.iter().take_while(|version| !is_standalone(version)).count()
    }

    pub(super) fn is_tried(&self, at: usize) -> bool {
        matches!(self.known[at], Knowledge::Tried(_))
    }

    /// Nothing is known of a version that could not be tried.
    pub(super) fn works(&self, at: usize) -> Option<bool> {
        faults_at(&self.known, at).map(BTreeSet::is_empty)
    }

    /// The newest version that was tried and works, or else the newest that was tried.
    pub(super) fn best(&self) -> Option<usize> {
        (0..self.on_node()).filter(|&at| self.is_tried(at)).max_by_key(|&at| self.works(at))
    }

    pub(super) fn range(&self) -> Option<String> {
        let all = self.versions[..self.on_node()].iter().enumerate();
        range_of(&Vec::from_iter(
            all.map(|(at, version)| (version.as_str(), self.works(at) == Some(true))),
        ))
    }

    pub(super) fn spans(&self) -> Vec<Span<'_>> {
        self.faults.values().map(|fault| self.span(fault)).collect()
    }

    fn span<'a>(&'a self, fault: &'a Fault) -> Span<'a> {
        let known = self.versions.iter().enumerate().filter_map(|(at, version)| {
            Some((version.as_str(), faults_at(&self.known, at)?.contains(&fault.key)))
        });
        let known: Vec<_> = known.collect();
        let versions: Vec<_> =
            known.iter().filter(|(_, has)| *has).map(|(version, _)| *version).collect();
        let last_good =
            known.iter().take_while(|(_, has)| !has).last().map(|(version, _)| *version);
        let next_good =
            known.iter().rev().take_while(|(_, has)| !has).last().map(|(version, _)| *version);
        let borders =
            [last_good.zip(versions.first().copied()), versions.last().copied().zip(next_good)];
        let (what, log) =
            (fault.message.lines().next().unwrap_or_default(), self.changelog.as_ref());
        let changelog = borders.into_iter().flatten().flat_map(|(older, newer)| {
            log.map(|(_, log)| entries_between(log, older, newer, what)).unwrap_or_default()
        });
        Span { fault, changelog: changelog.collect(), versions, last_good, next_good }
    }

    /// Why the package fails, if it does.
    pub(super) fn objection(&self) -> Option<String> {
        let is_broken = |&at: &usize| self.works(at) == Some(false);
        if let Some(at) = self.on_node().checked_sub(1).filter(is_broken) {
            return Some(format!("it has a fault on the newest Pi, {}", self.versions[at]));
        }
        if let Some(at) = (self.on_node()..self.versions.len()).find(is_broken) {
            return Some(format!("it has a fault on Pi {}", self.versions[at]));
        }
        let claimed = self.claimed.as_deref().filter(|range| !matches!(range.trim(), "*" | ""))?;
        let mut broken = (0..self.versions.len()).filter(is_broken).map(|at| &self.versions[at]);
        let admitted = broken.find(|version| admits(claimed, version))?;
        Some(format!("its peerDependencies admit Pi {admitted}, on which it has a fault"))
    }

    pub(super) fn exit(&self) -> Exit {
        match self.objection() {
            Some(_) => Exit::Failure,
            None if self.errors.is_empty() => Exit::Success,
            None => Exit::CouldNotRun,
        }
    }

    pub(super) fn document(&self) -> Value {
        let versions = self.versions.iter().enumerate();
        let versions = versions.map(
            |(at, pi)| json!({ "pi": pi, "tried": self.is_tried(at), "works": self.works(at) }),
        );
        let faults = self.spans().into_iter().map(|Span { fault, versions, last_good, next_good, changelog }| {
            json!({
                "message": fault.message, "at": fault.at, "versions": versions,
                "lastGood": last_good, "firstBad": versions.first(), "nextGood": next_good, "changelog": changelog,
            })
        });
        json!({
            "version": 1,
            "versions": Value::from_iter(versions),
            "faults": Value::from_iter(faults),
            "differences": Value::from_iter(self.differences.iter().map(Difference::document)),
            "range": self.range(),
            "claimed": self.claimed,
            "notes": self.notes,
            "errors": self.errors,
        })
    }
}
