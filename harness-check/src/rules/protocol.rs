//! A request that a provider would refuse, and every failure that no other rule takes, so that none is lost.

use harness_core::FailureKind;

use super::fault::Fault;
use super::rule::Rule;
use super::stdout_noise::stray_line;
use super::stops::first_stop;
use crate::evidence::Evidence;
use crate::observation::Observation;

pub(super) const RULE: Rule = Rule::error("protocol", find).fails_verify(FailureKind::Protocol);

fn find(evidence: &Evidence) -> Vec<Fault> {
    use FailureKind::{Crashed, Limit, LoadError, Protocol, Timeout};
    let is_left = |run: &Observation, kind| match kind {
        Crashed | Limit | LoadError | Timeout => false,
        Protocol => stray_line(run).is_none(),
        _ => true,
    };
    let fix = "check what the package does to the conversation in `context` and `before_provider_request` handlers";
    first_stop(evidence, is_left, fix).into_iter().collect()
}
