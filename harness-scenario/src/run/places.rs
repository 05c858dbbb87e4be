//! Finds the line of a scenario that a failure is about.

use std::ops::Range;

use harness_core::Place;

use super::setup::locate;
use crate::document::Node;
use crate::scenario::Scenario;
use crate::variables::Variables;

pub(super) fn span_of(
    place: &Place,
    scenario: &Scenario,
    variables: &Variables,
) -> Option<Range<usize>> {
    let keys = scenario.keys();
    let reply = |step: &usize| keys.script.iter().flat_map(|entry| &entry.then).nth(*step);
    let key_in = |setting: &str, name: &str| {
        scenario.node().field(setting)?.1.field(name).map(|(key, _)| key)
    };
    let node: &Node = match place {
        Place::Source(span) => return Some(span.clone()),
        Place::Step(step) => &reply(step)?.node,
        Place::Call { step, index } => {
            let reply = reply(step)?;
            &reply.parallel.as_ref().and_then(|calls| calls.get(*index)).unwrap_or(reply).node
        }
        Place::Child(index) => &keys.children.get(*index)?.node,
        Place::ToolMock(tool) => key_in("mockTools", tool)?,
        Place::UiMock(method) => key_in("mockUI", method)?,
        Place::StandIn(command) => key_in("mockCommands", command).or(keys.mock_pi.as_ref())?,
        Place::Extension(path) => {
            keys.extensions.iter().chain(&keys.skills).map(|text| &text.0.node).find(|node| {
                let given = locate(
                    &variables.text(node).unwrap_or_default(),
                    &scenario.folder(),
                    variables,
                );
                *path == given || given.canonicalize().is_ok_and(|given| path.starts_with(given))
            })?
        }
        _ => return None,
    };
    Some(node.span())
}
