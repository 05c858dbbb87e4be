use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Verdict::{Fail, Pass, Unresolved};
use super::*;

struct Searched {
    best: Vec<usize>,
    conclusion: Conclusion,
    checks: Vec<(Candidate, Verdict)>,
}

fn run(atoms: usize, budget: usize, mut oracle: impl FnMut(&Candidate) -> Verdict) -> Searched {
    let (mut verdicts, mut asked) = (Vec::new(), Vec::new());
    loop {
        match reduction(atoms, budget, &verdicts) {
            State { next: Next::Check(candidates), .. } => {
                verdicts.extend(candidates.iter().map(&mut oracle));
                asked.extend(candidates);
            }
            State { best, next: Next::Done(conclusion) } => {
                return Searched {
                    best,
                    conclusion,
                    checks: asked.into_iter().zip(verdicts).collect(),
                };
            }
        }
    }
}

fn needs(causes: &[usize]) -> impl Fn(&Candidate) -> Verdict {
    move |tried| if causes.iter().all(|cause| tried.atoms.contains(cause)) { Fail } else { Pass }
}

#[test]
fn three_causes_among_sixteen_take_at_most_72_processes_wherever_they_stand() {
    let mut processes = Vec::new();
    for mask in (0..=u16::MAX).filter(|mask| mask.count_ones() == 3) {
        let causes: Vec<_> = (0..16).filter(|bit| mask >> bit & 1 == 1).collect();
        let run = run(16, 72 / 2, needs(&causes));
        assert_eq!((&run.best, run.conclusion), (&causes, Conclusion::Minimal));
        let phases: Vec<_> = run.checks.iter().map(|(candidate, _)| candidate.phase).collect();
        assert!(phases.starts_with(&[Phase::Baseline, Phase::Required]));
        assert!(phases.ends_with(&[Phase::Verify, Phase::Removal, Phase::Removal, Phase::Removal]));
        processes.push(run.checks.len() * 2);
    }
    // The figure that docs/reference/reduce.md gives.
    assert_eq!((processes.len(), processes.iter().max()), (560, Some(&42)));
}

#[test]
fn a_baseline_that_does_not_fail_ends_the_search() {
    for (verdict, conclusion) in [(Pass, Conclusion::Absent), (Unresolved, Conclusion::Unresolved)]
    {
        let run = run(5, 100, |_| verdict);
        assert_eq!((run.conclusion, run.checks.len(), run.best.len()), (conclusion, 1, 5));
    }
}

#[test]
fn a_failure_that_goes_away_or_comes_late_is_not_called_minimal() {
    let vanishing = |tried: &Candidate| match tried.phase {
        Phase::Verify => Pass,
        _ => needs(&[1])(tried),
    };
    assert_eq!(run(3, 100, vanishing).conclusion, Conclusion::Vanished);
    let late = |tried: &Candidate| match tried.phase {
        Phase::Verify | Phase::Removal => Fail,
        _ => needs(&[1])(tried),
    };
    assert_eq!(run(3, 100, late).conclusion, Conclusion::Contradicted);
}

fn verdict() -> impl Strategy<Value = Verdict> {
    prop_oneof![3 => Just(Fail), 3 => Just(Pass), 1 => Just(Unresolved)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6), failure_persistence: None, cases: 2000, ..Default::default()
    })]

    #[test]
    fn a_monotonic_cause_is_found_exactly(causes in prop::collection::btree_set(0..40usize, 0..6)) {
        let causes = Vec::from_iter(causes);
        let run = run(40, usize::MAX, needs(&causes));
        prop_assert_eq!((run.best, run.conclusion), (causes, Conclusion::Minimal));
    }

    #[test]
    fn any_oracle_gets_order_a_budget_and_true_claims(
        atoms in 0..=7usize, budget in 0..60usize, table in prop::collection::vec(verdict(), 128),
    ) {
        let truth = |tried: &[usize]| match tried.len() == atoms {
            true => Fail,
            false => table[tried.iter().map(|atom| 1 << atom).sum::<usize>()],
        };
        let run = run(atoms, budget, |tried| truth(&tried.atoms));
        prop_assert!(run.checks.len() <= budget);
        let mut searched = std::collections::HashSet::new();
        for (tried, _) in &run.checks {
            prop_assert!(tried.atoms.is_sorted_by(|a, b| a < b));
            let is_fresh = matches!(tried.phase, Phase::Verify | Phase::Removal);
            prop_assert!(is_fresh || searched.insert(&tried.atoms), "asked twice: {tried:?}");
        }
        prop_assert_eq!(truth(&run.best), Fail);
        let without = |index| truth(&[&run.best[..index], &run.best[index + 1..]].concat());
        let removals: Vec<_> = (0..run.best.len()).map(without).collect();
        match run.conclusion {
            Conclusion::Minimal => prop_assert!(removals.iter().all(|&verdict| verdict == Pass)),
            Conclusion::RemovalUnresolved => {
                prop_assert!(removals.contains(&Unresolved) && !removals.contains(&Fail));
            }
            other => prop_assert_eq!(other, Conclusion::OutOfBudget),
        }
    }

    #[test]
    fn with_a_flaky_oracle_a_claim_rests_on_the_last_fresh_checks(
        atoms in 0..6usize, answers in prop::collection::vec(verdict(), 50),
    ) {
        let mut answers = answers.into_iter();
        let run = run(atoms, 50, |_| answers.next().unwrap());
        if run.conclusion == Conclusion::Minimal {
            let last = &run.checks[run.checks.len() - run.best.len() - 1..];
            prop_assert_eq!(&last[0], &(Candidate { phase: Phase::Verify, atoms: run.best }, Fail));
            prop_assert!(last[1..].iter().all(|(_, verdict)| *verdict == Pass));
        }
    }
}
