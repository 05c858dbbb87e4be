//! Packages that work in the checkout and not once installed.

use std::path::Path;

use harness_core::{FailureKind, Place};

use super::fault::Fault;
use crate::evidence::Evidence;
use crate::manifest::{Cause, Gap};

/// The cause that a missing entry shares with the emptiness that follows from it.
const MANIFEST: &str = "the manifest";

pub(super) fn missing_entry(evidence: &Evidence) -> Vec<Fault> {
    let fault = |Gap { field, entry, cause }: &Gap| {
        let subject = match field {
            Some(field) => format!("`{entry}`, named in `{field}`,"),
            None => format!("`{entry}`"),
        };
        let missing = format!("{subject} is not in the tarball");
        let fault = match cause {
            Cause::Malformed => Fault::new(
                format!(
                    "Pi ignores `{}`, since {entry} is not a list of paths",
                    field.as_deref().unwrap_or("pi")
                ),
                "write it as a list, such as [\"./index.ts\"]",
            ),
            Cause::LeftOutByFiles => Fault::new(
                format!("{missing}: it is in the source folder, but `files` left it out"),
                "add it to `files`",
            ),
            Cause::Ignored => Fault::new(
                format!(
                    "{missing}: it is in the source folder, but .npmignore or .gitignore left it out"
                ),
                "list it, with the rest of the package, in `files`",
            ),
            Cause::Unlisted => Fault::new(
                format!(
                    "Pi does not load {subject}, since the package has a `pi` key that lists no resources"
                ),
                "list the folder under `pi`, or remove that key",
            ),
            Cause::Outside => Fault::new(
                format!("{missing}: it is outside the package"),
                "move it into the package, and name it by a relative path",
            ),
            Cause::Absent => Fault::new(
                missing,
                "correct the path; if a build makes it, run the build in a `prepack` script",
            ),
        };
        fault.at("package.json".to_owned()).caused_by(MANIFEST.to_owned())
    };
    evidence.gaps.iter().map(fault).collect()
}

pub(super) fn nothing_loaded(evidence: &Evidence) -> Vec<Fault> {
    let Some(loaded) = evidence.inventory().filter(|loaded| loaded.extensions.is_empty()) else {
        return Vec::new();
    };
    let has_others =
        [&loaded.skills, &loaded.prompts, &loaded.themes].iter().any(|list| !list.is_empty());
    let fault = match (evidence.listed_extensions.as_slice(), evidence.index) {
        ([], _) if has_others => return Vec::new(),
        ([], Some(index)) => Fault::new(
            "Pi loaded nothing from the installed package",
            format!("add \"pi\": {{ \"extensions\": [\"./{index}\"] }}"),
        )
        .detail(format!("`pi -e` finds a root {index} by itself, but an install does not")),
        ([], None) => Fault::new(
            "Pi loaded nothing from the installed package",
            "name its files under `pi`, or ship them in extensions/, skills/, prompts/ or themes/; a skill needs a `description`",
        ),
        (listed, _) => Fault::new(
            format!("Pi loaded no extension from `{}`", listed.join("`, `")),
            "name .ts or .js files in `pi.extensions`, or folders whose files are in the tarball",
        ),
    };
    vec![fault.at("package.json".to_owned()).caused_by(MANIFEST.to_owned())]
}

pub(super) fn load_error(evidence: &Evidence) -> Vec<Fault> {
    let failures = evidence.runs.iter().flat_map(|run| &run.failures);
    let broken = failures.filter(|(_, failure)| failure.kind == FailureKind::LoadError);
    broken
        .map(|(step, failure)| {
            let file = match &failure.place {
                Some(Place::Extension(path)) => Some(evidence.file(path)),
                _ => None,
            };
            let message = evidence.shorten(&failure.message);
            let own_line = file.as_ref().map(|file| format!("\nin {file}")).unwrap_or_default();
            let message = message.strip_suffix(&own_line).unwrap_or(&message);
            let (headline, rest) = message.split_once('\n').unwrap_or((message, ""));
            Fault::new(headline, load_fix(evidence, headline))
                .thrown(failure.stack.as_deref().unwrap_or_default())
                .at(file)
                .detail(rest.to_owned())
                .detail((*step != "start-up").then(|| format!("seen during {step}")))
        })
        .collect()
}

/// Looks up what the error quotes among the things that the install lacks.
fn load_fix(evidence: &Evidence, error: &str) -> String {
    let stem = |path: &Path| path.with_extension("");
    for quoted in error.split(['\'', '"']).skip(1).step_by(2) {
        let is_in = |name: &&String| Path::new(quoted).starts_with(name);
        if let Some(name) = evidence.dev_dependencies.iter().find(is_in) {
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
        if let Some(file) = evidence.left_out.iter().find(is_wanted) {
            let culprit = if evidence.has_files { "`files`" } else { ".npmignore or .gitignore" };
            return format!(
                "{} is in the source folder, but {culprit} left it out; list it in `files`",
                file.display()
            );
        }
    }
    format!(
        "Pi {} does not start until this loads; users get only the tarball's files and its `dependencies`",
        evidence.pi
    )
}
