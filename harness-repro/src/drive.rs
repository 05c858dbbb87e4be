//! Runs the trials that the search asks for.

use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use futures_util::{StreamExt, stream};

use crate::error::Error;
use crate::fingerprint::Fingerprints;
use crate::progress::Progress;
use crate::report::{Check, Findings, Trial};
use crate::search::{Candidate, Conclusion, Next, Phase, State, Verdict};
use crate::summary::{Minimality, Status};

/// Something with parts that can be left out.
pub(crate) trait Subject: Sync {
    /// How many optional parts it has.
    fn atoms(&self) -> usize;

    /// The names of what runs when these atoms are kept.
    fn selected(&self, atoms: &[usize]) -> Vec<String>;

    /// Runs it once. Dropping the future must end its processes.
    fn trial(&self, atoms: &[usize]) -> impl Future<Output = Trial> + Send;
}

/// The caller's side of a run.
pub(crate) struct Observer<'a> {
    pub(crate) progress: &'a mut (dyn FnMut(Progress) + Send),
    pub(crate) cancel: Pin<&'a mut (dyn Future<Output = ()> + Send)>,
}

impl Observer<'_> {
    /// Does work that comes before the first trial, unless it is cancelled.
    pub(crate) async fn prepare<T>(
        &mut self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        tokio::select! {
            biased;
            () = &mut self.cancel => Err(Error::Interrupted),
            result = work => result,
        }
    }
}

/// How to run a search. No trial is a guess, so the checks are the same for any number of jobs.
pub(crate) struct Plan<'a> {
    pub(crate) search: fn(usize, usize, &[Verdict]) -> State,
    pub(crate) repetitions: usize,
    pub(crate) max_trials: usize,
    pub(crate) jobs: usize,
    pub(crate) inputs: &'a Fingerprints,
}

enum End {
    Concluded(Conclusion),
    Changed(Vec<String>),
    Interrupted,
}

impl Plan<'_> {
    /// The atoms that were kept, and what was found.
    pub(crate) async fn run(
        &self,
        subject: &impl Subject,
        observer: &mut Observer<'_>,
    ) -> (Vec<usize>, Findings) {
        let Observer { progress, cancel } = observer;
        let (mut checks, started) = (Vec::<Check>::new(), AtomicUsize::new(0));
        let (best, end) = loop {
            let verdicts: Vec<_> = checks.iter().map(|check| check.verdict).collect();
            let budget = self.max_trials / self.repetitions;
            let State { best, next } = (self.search)(subject.atoms(), budget, &verdicts);
            let changes = self.inputs.changes();
            let candidates = match next {
                _ if !changes.is_empty() => break (best, End::Changed(changes)),
                Next::Done(conclusion) => break (best, End::Concluded(conclusion)),
                Next::Check(candidates) => candidates,
            };
            tokio::select! {
                biased;
                () = cancel.as_mut() => break (best, End::Interrupted),
                () = self.check(subject, &candidates, &started, &mut checks, progress) => {}
            }
        };
        let (status, minimality, reason) = self.judge(end, &checks);
        let (selected, trials) = (subject.selected(&best), started.into_inner());
        (best, Findings { status, selected, minimality, reason, trials, candidates: checks })
    }

    async fn check(
        &self,
        subject: &impl Subject,
        candidates: &[Candidate],
        started: &AtomicUsize,
        checks: &mut Vec<Check>,
        progress: &mut (dyn FnMut(Progress) + Send),
    ) {
        let trial = |index: usize| async move {
            started.fetch_add(1, Ordering::Relaxed);
            let clock = Instant::now();
            let trial = subject.trial(&candidates[index / self.repetitions].atoms).await;
            Trial { duration_ms: clock.elapsed().as_millis() as u64, ..trial }
        };
        let all = stream::iter(0..candidates.len() * self.repetitions).map(trial);
        let mut all = all.buffered(self.jobs);
        for Candidate { phase, atoms } in candidates {
            let trials: Vec<_> = all.by_ref().take(self.repetitions).collect().await;
            let check = Check::new(*phase, subject.selected(atoms), trials);
            let detail = check.trials.iter().find_map(|trial| trial.detail.as_deref());
            let why = check.reason.map(|reason| match detail {
                Some(detail) => format!("{reason}: {detail}"),
                None => reason.to_string(),
            });
            let (selected, verdict) = (check.selected.clone(), check.verdict);
            checks.push(check);
            let trials = checks.len() * self.repetitions;
            progress(Progress::Checked { phase: *phase, selected, verdict, why, trials });
        }
    }

    fn judge(&self, end: End, checks: &[Check]) -> (Status, Minimality, Option<String>) {
        let last_round = checks.iter().rposition(|check| check.phase == Phase::Verify).unwrap_or(0);
        let unresolved = || {
            let mut round = checks[last_round..].iter();
            let check = round.find(|check| check.verdict == Verdict::Unresolved).or(checks.last());
            let why = |check: &Check| {
                Some(format!("[{}] is unresolved: {}", check.selected.join(", "), check.reason?))
            };
            check.and_then(why).unwrap_or_default()
        };
        let (status, reason) = match end {
            End::Interrupted => (Status::Interrupted, "it was interrupted".to_owned()),
            End::Changed(changes) => (Status::InputsChanged, changes.join("; ")),
            End::Concluded(conclusion) => match conclusion {
                Conclusion::Minimal => return (Status::Reproduced, Minimality::OneMinimal, None),
                Conclusion::Replayed => return (Status::Reproduced, Minimality::NotChecked, None),
                Conclusion::RemovalUnresolved => (Status::Reproduced, unresolved()),
                Conclusion::Contradicted => {
                    (Status::Reproduced, "one candidate has both passed and failed".to_owned())
                }
                Conclusion::Absent => {
                    (Status::NotReproduced, "the failure did not show".to_owned())
                }
                Conclusion::Unresolved => (Status::Unresolved, unresolved()),
                Conclusion::Vanished => {
                    (Status::Unresolved, "the selection did not fail again".to_owned())
                }
                Conclusion::OutOfBudget => (
                    Status::BudgetExhausted,
                    format!("the next checks do not fit in {} trials", self.max_trials),
                ),
            },
        };
        (status, Minimality::Inconclusive, Some(reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails with atoms 2 and 5, and counts the trials that overlap.
    #[derive(Default)]
    struct Pair {
        running: AtomicUsize,
        most: AtomicUsize,
    }

    impl Subject for Pair {
        fn atoms(&self) -> usize {
            8
        }

        fn selected(&self, atoms: &[usize]) -> Vec<String> {
            atoms.iter().map(usize::to_string).collect()
        }

        async fn trial(&self, atoms: &[usize]) -> Trial {
            self.most.fetch_max(self.running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            // Larger sets take longer, so trials end out of order.
            for _ in 0..=atoms.len() {
                tokio::task::yield_now().await;
            }
            self.running.fetch_sub(1, Ordering::SeqCst);
            let fails = atoms.contains(&2) && atoms.contains(&5);
            Trial::new(if fails { Verdict::Fail } else { Verdict::Pass })
        }
    }

    #[tokio::test]
    async fn any_number_of_jobs_makes_the_same_checks_within_the_budget() {
        let inputs = &Fingerprints::default();
        for max_trials in [0, 5, 13, 200] {
            let mut runs = Vec::new();
            for jobs in [1, 2, 5] {
                let (pair, mut steps) = (Pair::default(), Vec::new());
                let observer = &mut Observer {
                    progress: &mut |step| steps.push(step),
                    cancel: std::pin::pin!(std::future::pending()),
                };
                let search = crate::search::reduction;
                let plan = Plan { search, repetitions: 2, max_trials, jobs, inputs };
                let (best, found) = plan.run(&pair, observer).await;
                assert!(found.trials <= max_trials && found.trials % 2 == 0);
                if max_trials == 200 {
                    assert_eq!((&best[..], pair.most.into_inner()), (&[2, 5][..], jobs));
                } else {
                    assert_eq!(found.status, Status::BudgetExhausted);
                }
                runs.push((best, found.trials, steps));
            }
            assert!(runs.iter().all(|run| *run == runs[0]), "{runs:#?}");
        }
    }
}
