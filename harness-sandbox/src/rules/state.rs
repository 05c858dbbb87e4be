//! Files and state that the package loses.

use serde_json::json;

use super::fault::Fault;
use crate::evidence::{Evidence, Lapse, Observation};
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

/// The exploration adds what the scenario expects, since that takes another run.
pub(super) fn lost_update(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (&Observation, &Sighting)| {
        let Sighting::LostUpdate { tool, path, frames } = sighting else { return None };
        let fault = Fault::new(
            format!(
                "two calls of `{tool}` at once lose an update: both read {} before either writes it",
                run.name_of(path)?
            ),
            "put the read and the write inside Pi's `withFileMutationQueue(path, …)`; models send calls in parallel",
        );
        Some(
            fault
                .at(evidence.site(frames).or_else(|| evidence.definition_of(tool)))
                .shown_by(Reproduction::of(run)),
        )
    };
    evidence.sightings().filter_map(fault).collect()
}

fn lapses(evidence: &Evidence) -> impl Iterator<Item = (&Observation, &Lapse)> {
    evidence.runs.iter().flat_map(|run| run.lapses.iter().map(move |lapse| (run, lapse)))
}

pub(super) fn config_wiped(evidence: &Evidence) -> Vec<Fault> {
    const FIX: &str =
        "tell a missing file from a broken one, and report the broken one instead of writing";
    const COST: &str = "so one typo costs the user all their settings";
    let faults = lapses(evidence).filter_map(|(run, lapse)| {
        let Lapse::SettingsWiped { path, marker } = lapse else { return None };
        // If the package did not write it, Pi did.
        let frames = run.sightings.iter().find_map(|sighting| match sighting {
            Sighting::SettingsWritten { path: written, frames }
                if run.name_of(written).as_ref() == Some(path) =>
            {
                Some(frames)
            }
            _ => None,
        })?;
        let summary = format!("{path} is overwritten when it does not parse, {COST}");
        let kept = json!({ "expect": { "files": { path: { "$contains": marker } } } });
        let can_be_given = run.settings["files"].get(path).is_some();
        let again = can_be_given.then(|| Reproduction::of(run).with(kept));
        Some(Fault::new(summary, FIX).at(evidence.site(frames)).shown_by(again))
    });
    faults.collect()
}

pub(super) fn state_lost(evidence: &Evidence) -> Vec<Fault> {
    const FIX: &str = "save the state with `pi.appendEntry`, and rebuild all of it from the branch on `session_start` and `session_tree`";
    let start_handler = ['"', '\'', '`'].map(|quote| format!("{quote}session_start{quote}"));
    let faults = lapses(evidence).filter_map(|(run, lapse)| {
        let Lapse::StateLost { what, after, with, without, script } = lapse else { return None };
        let fault = Fault::new(format!("a reload changes {what}, after {after}"), FIX);
        let command = after.strip_prefix('/').and_then(|text| text.split_whitespace().next());
        let site = command
            .map_or_else(|| evidence.search(&start_handler), |name| evidence.definition_of(name));
        let again =
            script.as_ref().map(|script| Reproduction::of(run).with(json!({ "script": script })));
        let fault = fault.at(site).detail(format!("without a reload: {without}"));
        Some(fault.detail(format!("with one: {with}")).shown_by(again))
    });
    faults.collect()
}
