//! A prompt whose beginning changes from turn to turn.

use harness_core::ModelRequest;

use super::fault::Fault;
use super::rule::Rule;
use super::system_prompt_dropped::lines;
use crate::evidence::Evidence;

pub(super) const RULE: Rule = Rule::warning("unstable-prompt", find).not_explored();

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut pairs = evidence.repeated_requests().windows(2).enumerate().rev();
    let fault = pairs.find_map(|(index, pair)| {
        let (before, after) = (&pair[0], &pair[1]);
        // Whatever finishes loading during the first turn changes the prompt once, and for good.
        let grew = lines(&before.system).all(|line| after.system.contains(line));
        if index == 0 && (grew || before.base_system != after.base_system) {
            return None;
        }
        let (old, new) = (prefix(before), prefix(after));
        let ((part, old), (_, new)) = old.iter().zip(&new).find(|(old, new)| old != new)?;
        let (old, new) = difference(old, new);
        let fault = Fault::new(
            format!("{part} differs between two like turns, which defeats the provider's prompt cache"),
            "keep it the same on every turn; return what changes as a `message` from `before_agent_start`",
        );
        Some(fault.detail(format!("one turn: {old:?}")).detail(format!("the next: {new:?}")))
    });
    fault.into_iter().collect()
}

/// The parts that come before anything that a turn adds.
fn prefix(request: &ModelRequest) -> [(&'static str, String); 3] {
    let first = request.messages.first().map(|message| message.text.clone());
    [
        ("the system prompt", request.system.to_string()),
        ("the list of tools", request.payload()["tools"].to_string()),
        ("the first message", first.unwrap_or_default()),
    ]
}

/// The text around the first place where they differ.
fn difference(old: &str, new: &str) -> (String, String) {
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let around = |text: &str| text.chars().skip(shared.saturating_sub(40)).take(80).collect();
    (around(old), around(new))
}
