//! What the package does to the prompt.

use harness_core::ModelRequest;
use harness_core::internal::head;

use serde_json::json;

use super::fault::Fault;
use crate::evidence::Evidence;
use crate::reproduction::Reproduction;

fn repeated_requests(evidence: &Evidence) -> &[ModelRequest] {
    evidence.runs.first().map(|run| run.repeated_requests.as_slice()).unwrap_or_default()
}

fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// Rewording or dropping a part of Pi's prompt is a package's right, so most of it must be gone.
pub(super) fn system_prompt_dropped(evidence: &Evidence) -> Vec<Fault> {
    let fault = repeated_requests(evidence).iter().find_map(|request| {
        let base = lines(request.base_system.as_deref()?);
        let sent = format!("{}\n{}", request.system, request.text());
        let (all, kept) = (base.clone().count(), base.filter(|line| sent.contains(line)).count());
        (kept * 4 < all).then(|| {
            let fault = Fault::new(
                "Pi's own system prompt is lost, and with it the tool guidelines, skills and context files",
                "in `before_agent_start`, return `event.systemPrompt` with your text added",
            );
            let opening = lines(request.base_system.as_deref().unwrap_or_default()).next();
            let expect = json!({ "expect": { "requests": { "$first": { "system": { "$contains": opening } } } } });
            let again = evidence.runs.first().map(|run| Reproduction::of(run).with_script(|script| script.truncate(1)).with(expect));
            fault.shown_by(again).detail(format!("{kept} of its {all} lines reached the model, which got {:?}", head(&request.system, 120)))
        })
    });
    fault.into_iter().collect()
}

pub(super) fn unstable_prompt(evidence: &Evidence) -> Vec<Fault> {
    let mut pairs = repeated_requests(evidence).windows(2).enumerate().rev();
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
