//! Turns a script's entries and replies into the playbook's.

use std::sync::Arc;

use harness_core::internal::head;
use harness_core::playbook::{self, Condition, calls, fails, parallel, says};
use harness_core::{Failure, FailureKind, ModelRequest};
use serde_json::json;

use crate::script::{
    Action, Call, Capture, Child, Entry, Fault, PatternTemplate, Reply, ReplyKind, at,
};
use crate::variables::Variables;

/// The entry as it is now. `until` makes the condition of a wait from its pattern.
pub(super) fn entry(
    entry: &Entry,
    variables: &Variables,
    until: impl FnOnce(&PatternTemplate) -> Condition,
) -> Result<playbook::Entry, Failure> {
    let action = match &entry.action {
        Action::Prompt(text) => playbook::Action::Prompt(text.expand(variables)?),
        Action::NewSession => playbook::Action::NewSession,
        Action::Reload => playbook::Action::Reload,
        Action::Fork => playbook::Action::Fork,
        Action::Compact => playbook::Action::Compact,
        Action::Restart => playbook::Action::Restart,
        Action::Emit { channel, data } => playbook::Action::Emit {
            channel: channel.expand(variables)?,
            data: data.as_ref().map_or(Ok(json!(null)), |data| data.expand(variables))?,
        },
        Action::Pause(duration) => playbook::Action::Pause(*duration),
        Action::Wait(pattern) => playbook::Action::Wait(until(pattern)),
        Action::Type(text) => playbook::Action::Type(text.expand(variables)?),
        Action::Press(keys) => playbook::Action::Press(keys.clone()),
        &Action::Resize { cols, rows } => playbook::Action::Resize { cols, rows },
    };
    let replies = entry.replies.iter().map(|reply| when_due(reply, variables));
    Ok(playbook::Entry::from(action).then(replies))
}

pub(super) fn child(child: &Child, variables: &Variables) -> playbook::Child {
    let (pattern, own) = (child.pattern.clone(), variables.clone());
    let differs = move |request: &ModelRequest| {
        let Some(pattern) = &pattern else { return Ok(None) };
        let pattern = pattern.expand(&own)?;
        Ok(pattern.check(&request.document(&pattern.pattern), "the request").err())
    };
    playbook::Child::unless(differs, child.replies.iter().map(|reply| when_due(reply, variables)))
}

/// A reply is made only when it is due, since it may use what was captured just before.
fn when_due(reply: &Arc<Reply>, variables: &Variables) -> playbook::Reply {
    let (reply, variables) = (reply.clone(), variables.clone());
    playbook::Reply::try_from_request(move |request| reply_to(request, &reply, &variables))
}

fn matches(
    pattern: &PatternTemplate,
    request: &ModelRequest,
    variables: &Variables,
) -> Result<bool, Failure> {
    let pattern = &pattern.expand(variables)?.pattern;
    Ok(pattern.matches(&request.document(pattern)))
}

fn reply_to(
    request: &ModelRequest,
    reply: &Reply,
    variables: &Variables,
) -> Result<playbook::Reply, Failure> {
    if !reply.captures.is_empty() {
        capture(&reply.captures, &request.text(), Searched::Request, variables)?;
    }
    if let Some(sees) = &reply.sees {
        let sees = sees.expand(variables)?;
        sees.check(&request.document(&sees.pattern), "the request")?;
    }
    let mut made = match &reply.kind {
        ReplyKind::Says(text) => says(text.expand(variables)?),
        ReplyKind::Calls(list) => {
            parallel(list.iter().map(|one| call(one, variables)).collect::<Result<Vec<_>, _>>()?)
        }
        ReplyKind::Fails(Fault::Stream(fault)) => fails(fault.clone()),
        ReplyKind::Fails(Fault::Status { status, message }) => {
            let message = message.as_ref().map(|text| text.expand(variables)).transpose()?;
            let message = message.as_deref().unwrap_or("scripted fault");
            fails(harness_core::Fault::status(*status, message))
        }
        ReplyKind::If { condition, then, otherwise } => {
            let chosen = if matches(condition, request, variables)? { then } else { otherwise };
            reply_to(request, chosen, variables)?
        }
    };
    if let Some(thinking) = &reply.thinks {
        made = made.thinks(thinking.expand(variables)?);
    }
    if let Some(usage) = reply.usage {
        made = made.usage(usage.input, usage.output);
    }
    if let Some(delay) = reply.delay {
        made = made.delay(delay);
    }
    Ok(if reply.abort { made.abort() } else { made })
}

fn call(call: &Arc<Call>, variables: &Variables) -> Result<playbook::Reply, Failure> {
    let tool = call.tool.expand(variables)?;
    let arguments = call.arguments.as_ref().map_or(Ok(json!({})), |with| with.expand(variables))?;
    let mut reply = calls(tool, arguments);
    if !call.captures.is_empty() {
        let (call, variables) = (call.clone(), variables.clone());
        reply = reply.check_result(move |finished| {
            capture(&call.captures, &finished.text, Searched::Result, &variables)
        });
    }
    if let Some(pattern) = call.expect.clone() {
        let variables = variables.clone();
        reply = reply.check_result(move |finished| {
            pattern.expand(&variables)?.check(&json!(finished), "the call")
        });
    }
    Ok(if call.may_fail { reply.may_fail() } else { reply })
}

#[derive(Clone, Copy)]
enum Searched {
    Request,
    Result,
}

fn capture(
    captures: &[Capture],
    text: &str,
    searched: Searched,
    variables: &Variables,
) -> Result<(), Failure> {
    for Capture { name, expression } in captures {
        let regex = expression.expand(variables)?;
        let (found, searched) = match searched {
            Searched::Request => (regex.captures_iter(text).last(), "the request's text"),
            Searched::Result => (regex.captures(text), "the result's text"),
        };
        let value = found.and_then(|found| found.get(1).or(found.get(0))).ok_or_else(|| {
            let message = format!(
                "cannot capture `{name}`: /{regex}/ finds nothing in {searched}, {:?}",
                head(text, 300)
            );
            at(&expression.written.span, FailureKind::Expectation.because(message))
        })?;
        variables.set(name, value.as_str());
    }
    Ok(())
}
