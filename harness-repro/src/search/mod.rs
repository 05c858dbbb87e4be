//! Chooses what to try next. It is a pure function of the verdicts so far.
//!
//! An atom is something that can be left out, known here only by its index.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What a trial, or all the repetitions of a candidate, showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The target failure, and nothing else.
    Fail,
    /// No error at all.
    Pass,
    /// For a scenario file only: another failure came first, or it is invalid.
    Different,
    /// Anything else.
    Unresolved,
}

/// Why a candidate is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// It is the full set.
    Baseline,
    /// It has only what is required.
    Required,
    /// It is a step of the search.
    Search,
    /// It is the selection, run afresh.
    Verify,
    /// It is the selection without one part, run afresh.
    Removal,
    /// It is the selection of a report.
    Replay,
    /// It is the scenario file that was written.
    Written,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Some atoms to try, in ascending order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Candidate {
    pub(crate) phase: Phase,
    pub(crate) atoms: Vec<usize>,
}

/// Where a search stands.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct State {
    /// The latest set to be adopted because it failed; at first, all the atoms.
    pub(crate) best: Vec<usize>,
    pub(crate) next: Next,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Add the verdicts of these, in order. They do not depend on each other.
    Check(Vec<Candidate>),
    Done(Conclusion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conclusion {
    /// The first check passed.
    Absent,
    /// The first check neither failed nor passed.
    Unresolved,
    OutOfBudget,
    /// The selection did not fail again.
    Vanished,
    /// It failed again, and passed without any one atom.
    Minimal,
    /// It failed again, but a removal was unresolved.
    RemovalUnresolved,
    /// It failed again, but some candidate has both passed and failed.
    Contradicted,
    /// A replay failed again.
    Replayed,
}

/// The state of a reduction of `atoms` in at most `budget` checks, after these verdicts.
pub(crate) fn reduction(atoms: usize, budget: usize, verdicts: &[Verdict]) -> State {
    Search::new(atoms, budget, verdicts).state(Search::reduce)
}

/// The state of a replay, which checks all the atoms once.
pub(crate) fn replay(atoms: usize, budget: usize, verdicts: &[Verdict]) -> State {
    Search::new(atoms, budget, verdicts)
        .state(|search| search.first_check(Phase::Replay).map(|()| Conclusion::Replayed))
}

/// The same for a file that has just been written.
pub(crate) fn written(atoms: usize, budget: usize, verdicts: &[Verdict]) -> State {
    Search::new(atoms, budget, verdicts)
        .state(|search| search.first_check(Phase::Written).map(|()| Conclusion::Replayed))
}

/// Runs from the start each time, and leaves through `Err` at the first verdict that it lacks.
struct Search<'a> {
    verdicts: &'a [Verdict],
    budget: usize,
    known: HashMap<Vec<usize>, Verdict>,
    contradicted: bool,
    best: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(atoms: usize, budget: usize, verdicts: &'a [Verdict]) -> Self {
        let best = (0..atoms).collect();
        Self { verdicts, budget, known: HashMap::new(), contradicted: false, best }
    }

    fn state(mut self, run: fn(&mut Self) -> Result<Conclusion, Next>) -> State {
        let next = run(&mut self).map_or_else(|next| next, Next::Done);
        State { best: self.best, next }
    }

    fn reduce(&mut self) -> Result<Conclusion, Next> {
        self.first_check(Phase::Baseline)?;
        self.bisect()?;
        self.verify()
    }

    fn first_check(&mut self, phase: Phase) -> Result<(), Next> {
        match self.recall(phase, self.best.clone())? {
            Verdict::Fail => Ok(()),
            Verdict::Pass => Err(Next::Done(Conclusion::Absent)),
            _ => Err(Next::Done(Conclusion::Unresolved)),
        }
    }

    /// Finds the shortest prefix that fails along with what is kept, keeps its last atom, and
    /// repeats. Cutting from the end spares what an extension depends on, which loads before it.
    fn bisect(&mut self) -> Result<(), Next> {
        let (mut kept, mut failing) = (Vec::new(), self.best.len());
        let mut phase = Phase::Required;
        while !self.adopt(phase, kept.clone())? && failing > 0 {
            phase = Phase::Search;
            let mut other = 0;
            while failing - other > 1 {
                let middle = other.midpoint(failing);
                if self.adopt(phase, (0..middle).chain(kept.iter().copied()).collect())? {
                    failing = middle;
                } else {
                    other = middle;
                }
            }
            failing -= 1;
            kept.insert(0, failing);
        }
        Ok(())
    }

    /// Bisecting assumes that more atoms never hide a failure. Where they do, a removal fails here.
    fn verify(&mut self) -> Result<Conclusion, Next> {
        loop {
            let mut candidates = vec![Candidate { phase: Phase::Verify, atoms: self.best.clone() }];
            candidates.extend(self.best.iter().map(|left_out| Candidate {
                phase: Phase::Removal,
                atoms: self.best.iter().copied().filter(|atom| atom != left_out).collect(),
            }));
            let verdicts = self.check(&candidates)?;
            if verdicts[0] != Verdict::Fail {
                return Ok(Conclusion::Vanished);
            }
            match verdicts[1..].iter().position(|&verdict| verdict == Verdict::Fail) {
                Some(index) => drop(self.best.remove(index)),
                None if verdicts.contains(&Verdict::Unresolved) => {
                    return Ok(Conclusion::RemovalUnresolved);
                }
                None if self.contradicted => return Ok(Conclusion::Contradicted),
                None => return Ok(Conclusion::Minimal),
            }
        }
    }

    fn adopt(&mut self, phase: Phase, atoms: Vec<usize>) -> Result<bool, Next> {
        let fails = self.recall(phase, atoms.clone())? == Verdict::Fail;
        if fails {
            self.best = atoms;
        }
        Ok(fails)
    }

    fn recall(&mut self, phase: Phase, atoms: Vec<usize>) -> Result<Verdict, Next> {
        match self.known.get(&atoms) {
            Some(&verdict) => Ok(verdict),
            None => Ok(self.check(&[Candidate { phase, atoms }])?[0]),
        }
    }

    fn check(&mut self, candidates: &[Candidate]) -> Result<&'a [Verdict], Next> {
        let left = self.budget.checked_sub(candidates.len());
        self.budget = left.ok_or(Next::Done(Conclusion::OutOfBudget))?;
        let Some((verdicts, later)) = self.verdicts.split_at_checked(candidates.len()) else {
            return Err(Next::Check(candidates[self.verdicts.len()..].to_vec()));
        };
        self.verdicts = later;
        for (candidate, &verdict) in candidates.iter().zip(verdicts) {
            self.contradicted |= matches!(
                (self.known.insert(candidate.atoms.clone(), verdict), verdict),
                (Some(Verdict::Pass | Verdict::Different), Verdict::Fail)
                    | (Some(Verdict::Fail), Verdict::Pass | Verdict::Different)
            );
        }
        Ok(verdicts)
    }
}
