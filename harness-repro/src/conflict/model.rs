//! The canned replies of one trial.

use harness_model::{FailureKind, Reply, Script, calls, parallel, says};

use super::spec;

pub(super) fn script(replies: &[spec::Reply]) -> Script {
    Script::new(replies.iter().map(reply))
}

fn reply(canned: &spec::Reply) -> Reply {
    let all = canned.tool_calls.iter().map(|call| calls(&call.name, call.arguments.clone().into()));
    match &canned.text {
        Some(text) if canned.tool_calls.is_empty() => says(text),
        text => text.iter().fold(parallel(all), Reply::saying),
    }
}

/// Why a request went unanswered. Replies that are left are no trouble, since a trial ends at its failure.
pub(super) fn trouble(script: &Script) -> Option<String> {
    let error = script.verify().err()?;
    error.failures().iter().find_map(|failure| match failure.kind {
        FailureKind::PlaybookUnconsumed => None,
        FailureKind::PlaybookExhausted => Some("`model.replies` ran out".to_owned()),
        _ => Some(failure.message.clone()),
    })
}
