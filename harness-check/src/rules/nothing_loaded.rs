//! A package from which Pi loads nothing.

use harness_core::FailureKind;

use super::fault::Fault;
use super::missing_entry::MANIFEST;
use super::rule::Rule;
use crate::evidence::Evidence;

pub(super) const RULE: Rule =
    Rule::error("nothing-loaded", find).not_explored().fails_verify(FailureKind::LoadError);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let Some(loaded) = evidence.inventory().filter(|loaded| loaded.extensions.is_empty()) else {
        return Vec::new();
    };
    let has_others =
        [&loaded.skills, &loaded.prompts, &loaded.themes].iter().any(|list| !list.is_empty());
    let index = ["index.ts", "index.js"]
        .into_iter()
        .find(|file| evidence.package.folder.join(file).exists());
    let fault = match (evidence.package.packing.listed_extensions.as_slice(), index) {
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
