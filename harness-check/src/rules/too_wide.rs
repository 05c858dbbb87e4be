//! A component that draws a line wider than the terminal.

use std::collections::BTreeSet;

use harness_core::internal::head;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::probe::Sighting;

pub(super) const RULE: Rule = Rule::error("too-wide", find).believed(always);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::TooWide { what, columns, width, line, frames } = sighting else {
            return None;
        };
        let at = widths_of(evidence, what).join(", ");
        let fault = Fault::new(
            format!("{what} overflows at {at} columns, which crashes Pi in its regular tui mode"),
            "pass each line through `truncateToWidth(line, width)` from @earendil-works/pi-tui",
        );
        let site = evidence.site(frames);
        let fault = fault.within(&format!("{what} {site:?}")).at(site).during(moment);
        Some(fault.detail(format!("{width} wide at {columns}: {}", head(line, 160))))
    });
    faults.collect()
}

/// Those of the terminals on which this component overflowed.
fn widths_of(evidence: &Evidence, component: &str) -> Vec<String> {
    let widths = evidence.sightings().filter_map(|(_, sighting)| match sighting {
        Sighting::TooWide { what, columns, .. } if what == component => Some(*columns),
        _ => None,
    });
    widths.collect::<BTreeSet<_>>().iter().map(u16::to_string).collect()
}
