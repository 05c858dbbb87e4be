//! Everything that was seen of a package. The rules read this and nothing else.

use std::path::Path;

use harness_core::ModelRequest;
use harness_core::internal::{slashed, with_slashes};
use harness_driver::Inventory;

use crate::layout::NPM_ROOT;
use crate::observation::{Moment, Observation};
use crate::probe::Sighting;
use crate::subject::Subject;

/// Enough to tell the callers of a helper apart.
const ORIGIN_FRAMES: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) package: &'a Subject,
    /// The run in RPC mode comes first.
    pub(crate) runs: &'a [Observation],
}

impl<'a> Evidence<'a> {
    /// What the package had loaded in RPC mode.
    pub(crate) fn inventory(&self) -> Option<&'a Inventory> {
        self.runs.first()?.inventory.as_ref()
    }

    /// The first request of each of the like turns in RPC mode.
    pub(crate) fn repeated_requests(&self) -> &'a [ModelRequest] {
        self.runs.first().map(|run| run.repeated_requests.as_slice()).unwrap_or_default()
    }

    pub(crate) fn sightings(&self) -> impl Iterator<Item = (Moment<'a>, &'a Sighting)> + use<'a> {
        self.runs.iter().flat_map(Observation::sightings)
    }

    /// `text` with the package's files named from its root, as its author knows them.
    pub(crate) fn shorten(&self, text: &str) -> String {
        let mut text = without_pnpms_store(&with_slashes(text));
        for root in self.runs.iter().map(|run| &run.home).chain([&self.package.root]) {
            let root = format!("{}/{NPM_ROOT}/", slashed(root));
            let url = format!("file:///{}", root.trim_start_matches('/').replace(' ', "%20"));
            text = text.replace(&url, &root);
            text = text
                .replace(&format!("{root}node_modules/{}/", self.package.name), "")
                .replace(&root, "");
        }
        text
    }

    pub(crate) fn file(&self, path: &Path) -> String {
        self.shorten(&path.to_string_lossy())
    }

    /// Tells one call in the code from any other, even on the same line.
    pub(crate) fn origin(&self, frames: &[String]) -> Option<String> {
        (!frames.is_empty())
            .then(|| self.shorten(&frames[..frames.len().min(ORIGIN_FRAMES)].join("\n")))
    }

    /// `file:line` of the innermost frame in the package itself, or else in a dependency.
    ///
    /// The column is left out: Pi's compiler keeps lines in place, but not columns.
    pub(crate) fn site<S: AsRef<str>>(&self, frames: &[S]) -> Option<String> {
        let installed = format!("/{NPM_ROOT}/node_modules/");
        let frames: Vec<_> =
            frames.iter().map(|frame| without_pnpms_store(&with_slashes(frame.as_ref()))).collect();
        let places = frames.iter().filter_map(|frame| {
            let frame = frame.trim().strip_prefix("at ")?;
            let (_, path) = frame.split_once(&installed)?;
            Some(path.rsplit_once(':')?.0)
        });
        let own = format!("{}/", self.package.name);
        let mut own_places = places.clone().filter_map(|place| place.strip_prefix(&own));
        let own_place = own_places.find(|place| !place.starts_with("node_modules/"));
        own_place
            .map(str::to_owned)
            .or_else(|| Some(format!("node_modules/{}", places.into_iter().next()?)))
    }
}

/// pnpm keeps each package in `.pnpm/ID/node_modules`, and links to it from where npm would put it.
fn without_pnpms_store(text: &str) -> String {
    let mut parts = text.split("/node_modules/.pnpm");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, part| {
        before + part.find("/node_modules/").map_or(part, |at| &part[at..])
    })
}
