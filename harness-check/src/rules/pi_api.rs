//! The package names something that this Pi lacks.

use harness_compat::internal::Mismatch;

use super::belief;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::{Part, Role, Sighting};

pub(crate) const RULE: Rule = Rule::warning("pi-api", find).not_explored().believed(belief::always);

const MOST_SITES: usize = 6;

fn find(evidence: &Evidence) -> Vec<Fault> {
    let listened = evidence.sightings().filter_map(|(_, sighting)| match sighting {
        Sighting::Registered { part: Part { role: Role::Handler, name } } => Some(name.as_str()),
        _ => None,
    });
    match evidence.package.survey.get() {
        None => Vec::new(),
        Some(Ok(survey)) => {
            survey.mismatches(listened).into_iter().map(|one| fault(evidence, one)).collect()
        }
        // It says nothing of the package, so it must not change the verdict.
        Some(Err(why)) => {
            let fix = "run `pi-harness doctor` where npm can be reached, or pass `--allow pi-api`";
            let fault = Fault::new(
                "the rule did not run, so the package's use of Pi's API is unchecked",
                fix,
            );
            vec![fault.doubted(why.split_whitespace().collect::<Vec<_>>().join(" "))]
        }
    }
}

fn fault(evidence: &Evidence, Mismatch { name, what, sites, change, fix }: Mismatch) -> Fault {
    let written = || evidence.package.search(&[format!("on({name:?}"), format!("{name:?}")]);
    let others = sites.get(1..).unwrap_or_default();
    let mut also = others[..others.len().min(MOST_SITES)].join(", ");
    if others.len() > MOST_SITES {
        also += &format!(" and {} more", others.len() - MOST_SITES);
    }
    Fault::new(what, fix)
        .at(sites.first().cloned().or_else(written))
        .detail((!also.is_empty()).then(|| format!("also at {also}")))
        .detail(change)
}
