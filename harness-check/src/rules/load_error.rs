//! An extension that does not load.

use std::path::Path;

use harness_core::{FailureKind, Place};

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Stop;
use crate::probe::Thrown;

pub(super) const RULE: Rule = Rule::error("load-error", find).fails_verify(FailureKind::LoadError);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let stops =
        evidence.runs.iter().flat_map(|run| run.failures.iter().map(move |stop| (run, stop)));
    let broken = stops.filter(|(_, stop)| stop.failure.kind == FailureKind::LoadError);
    let faults = broken.map(|(run, Stop { step, during, failure })| {
        let file = match &failure.place {
            Some(Place::Extension(path)) => Some(evidence.file(path)),
            _ => None,
        };
        let message = evidence.shorten(&failure.message);
        let own_line = file.as_ref().map(|file| format!("\nin {file}")).unwrap_or_default();
        let message = message.strip_suffix(&own_line).unwrap_or(&message);
        let (headline, rest) = message.split_once('\n').unwrap_or((message, ""));
        let is_contained = run.is_deep() && run.setup.circumstances().is_empty() && *step == 0;
        Fault::new(headline, load_fix(evidence, headline))
            .thrown(&Thrown::from_stack(failure.stack.as_deref().unwrap_or_default()))
            .at(file)
            .during(run.at(*step))
            .doubted(is_contained.then(|| "it came only when the package was contained".to_owned()))
            .detail(rest.to_owned())
            .detail((*step > 0).then(|| format!("seen during {during}")))
            .shown_by(None)
    });
    faults.collect()
}

/// Looks up what the error quotes among the things that the install lacks.
fn load_fix(evidence: &Evidence, error: &str) -> String {
    let packing = &evidence.package.packing;
    let left_out = packing.left_out.as_ref().map(|list| list()).unwrap_or_default();
    let stem = |path: &Path| path.with_extension("");
    for quoted in error.split(['\'', '"']).skip(1).step_by(2) {
        let is_in = |name: &&String| Path::new(quoted).starts_with(name);
        if let Some(name) = packing.dev_dependencies.iter().find(is_in) {
            return format!(
                "`{name}` is in `devDependencies`, which users do not get; move it to `dependencies`"
            );
        }
        let wanted = stem(quoted.trim_start_matches(['.', '/']).as_ref());
        let is_wanted = |file: &&std::path::PathBuf| {
            quoted.contains(['.', '/'])
                && wanted.file_name().is_some()
                && (stem(file).ends_with(&wanted) || stem(file).ends_with(wanted.join("index")))
        };
        if let Some(file) = left_out.iter().find(is_wanted) {
            let culprit = if packing.has_files { "`files`" } else { ".npmignore or .gitignore" };
            return format!(
                "{} is in the source folder, but {culprit} left it out; list it in `files`",
                file.display()
            );
        }
    }
    format!(
        "Pi {} does not start until this loads; users get only the tarball's files and its `dependencies`",
        evidence.package.pi
    )
}
