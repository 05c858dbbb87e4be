//! A package that puts its own system prompt in the place of Pi's.

use harness_core::internal::head;
use serde_json::json;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::warning("system-prompt-dropped", find).not_explored();

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// Rewording or dropping a part of Pi's prompt is a package's right, so most of it must be gone.
fn find(evidence: &Evidence) -> Vec<Fault> {
    let fault = evidence.repeated_requests().iter().find_map(|request| {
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
