//! The checks that run none of the package's tools or commands.

use harness_compat::internal::Survey;
use harness_core::{Error, Failure, FailureKind};
use harness_driver::Inventory;

use crate::evidence::Evidence;
use crate::layout::Layout;
use crate::observation::Observation;
use crate::observe;
use crate::report::Report;
use crate::rules::{self, Rule};
use crate::subject::Subject;

/// What came of loading a package and taking one turn.
pub struct Loading {
    /// What Pi loaded.
    pub inventory: Inventory,
    /// The errors of the extensions that did not load.
    pub errors: Vec<String>,
    /// Everything that is wrong.
    pub failures: Vec<Failure>,
}

/// Lets Pi load the package and take one turn.
pub async fn load(layout: &Layout, package: &Subject) -> Result<Loading, Error> {
    let runs = [observe::load(layout).await?];
    let evidence = Evidence { package, runs: &runs };
    let errors = runs[0].failures.iter().filter(|stop| stop.failure.kind == FailureKind::LoadError);
    let findings = Report::new(&package.pi, rules::apply(&evidence, &[])).findings.into_iter();
    Ok(Loading {
        inventory: evidence.inventory().cloned().unwrap_or_default(),
        errors: errors.map(|stop| evidence.shorten(&stop.failure.message)).collect(),
        failures: findings
            .filter_map(|finding| Some(finding.rule.verdict()?.because(finding.message)))
            .collect(),
    })
}

/// Takes the package through its lifecycle in each of Pi's modes, and applies every rule but those in `allow`.
pub async fn check(layout: &Layout, package: &Subject, allow: &[Rule]) -> Result<Report, Error> {
    let runs = exercise(layout, package, allow).await?;
    Ok(Report::new(&package.pi, rules::apply(&Evidence { package, runs: &runs }, allow)))
}

/// The runs in each mode. The compiler reads the package beside them.
pub(crate) async fn exercise(
    layout: &Layout,
    package: &Subject,
    allow: &[Rule],
) -> Result<Vec<Observation>, Error> {
    tokio::join!(
        observe::exercise(layout),
        survey(layout, package, !allow.contains(&rules::PI_API))
    )
    .0
}

/// What `verify` finds, and with `reads_types` what the rule `pi-api` does.
pub async fn compatibility(
    layout: &Layout,
    package: &Subject,
    reads_types: bool,
) -> Result<Report, Error> {
    let runs = [tokio::join!(observe::load(layout), survey(layout, package, reads_types)).0?];
    let others =
        Rule::ALL.iter().filter(|rule| rule.verdict().is_none() && **rule != rules::PI_API);
    let allow: Vec<_> = others.copied().collect();
    Ok(Report::new(&package.pi, rules::apply(&Evidence { package, runs: &runs }, &allow)))
}

async fn survey(layout: &Layout, package: &Subject, is_wanted: bool) {
    if is_wanted {
        let survey = Survey::of(&package.folder, &layout.toolchain).await;
        package.survey.get_or_init(|| survey.map_err(|error| error.to_string()));
    }
}
