//! An entry of the manifest that works in the checkout, and not once installed.

use harness_core::FailureKind;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::subject::{Cause, Gap};

pub(super) const RULE: Rule =
    Rule::error("missing-entry", find).not_explored().fails_verify(FailureKind::LoadError);

/// The cause that a missing entry shares with the emptiness that follows from it.
pub(super) const MANIFEST: &str = "the manifest";

fn find(evidence: &Evidence) -> Vec<Fault> {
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
    evidence.package.packing.gaps.iter().map(fault).collect()
}
