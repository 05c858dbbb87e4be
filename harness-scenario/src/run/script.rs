//! Turns a scenario's entries and replies into the playbook's.

use std::time::Duration;

use harness_core::pattern::Shape;
use harness_core::playbook::{Action, Child, Condition, calls, fails, parallel, says};
use harness_core::text::head;
use harness_core::{Failure, FailureKind, Fault, Key, ModelRequest, Reply};
use serde_json::json;

use crate::document::{At, Kind, Node};
use crate::format::{ChildKeys, EntryKeys, Map, Operation, ReplyKeys, StatusKeys, StreamFault};
use crate::schema::Text;
use crate::variables::{Variables, at};

/// What an entry does. `until` makes the condition of a wait from its pattern.
pub(crate) fn action(
    entry: &At<EntryKeys>,
    variables: &Variables,
    until: impl FnOnce(&Node) -> Condition,
) -> Result<Action, Failure> {
    let needs = |what: &str| Failure::from(entry.node.problem(format!("this entry needs {what}")));
    let text = |text: &Option<Text>, what| {
        variables.text(&text.as_ref().ok_or_else(|| needs(what))?.0.node)
    };
    let Some(operation) = &entry.operation else {
        return Ok(Action::Prompt(text(&entry.when, "`when` or `do`")?));
    };
    Ok(match operation.value {
        Operation::NewSession => Action::NewSession,
        Operation::Reload => Action::Reload,
        Operation::Fork => Action::Fork,
        Operation::Compact => Action::Compact,
        Operation::Restart => Action::Restart,
        Operation::Emit => Action::Emit {
            channel: text(&entry.channel, "`channel`")?,
            data: entry
                .data
                .as_ref()
                .map(|data| variables.value(data))
                .transpose()?
                .unwrap_or_default(),
        },
        Operation::Wait => match (entry.ms, &entry.until) {
            (Some(ms), None) => Action::Pause(Duration::from_millis(ms)),
            (None, Some(pattern)) => Action::Wait(until(pattern)),
            _ => return Err(needs("either `ms` or `until`")),
        },
        Operation::Type => Action::Type(text(&entry.text, "`text`")?),
        Operation::Press => {
            let keys = entry
                .keys
                .as_ref()
                .map(Node::items)
                .filter(|keys| !keys.is_empty())
                .ok_or_else(|| needs("`keys`"))?;
            let key = |node: &Node| {
                node.read::<String>()?.parse::<Key>().map_err(|message| node.problem(message))
            };
            Action::Press(keys.iter().map(key).collect::<Result<_, _>>()?)
        }
        Operation::Resize => {
            let (cols, rows) =
                entry.cols.zip(entry.rows).ok_or_else(|| needs("`cols` and `rows`"))?;
            Action::Resize { cols: cols.0, rows: rows.0 }
        }
    })
}

pub(crate) fn fault(node: &Node, variables: &Variables) -> Result<Fault, Failure> {
    if !matches!(node.kind(), Kind::Object(_)) {
        let named = node
            .read()
            .map_err(|problem| node.problem(format!("{problem}, or `{{ status, message }}`")));
        return Ok(match named? {
            StreamFault::Cut => Fault::Cut,
            StreamFault::Stall => Fault::Stall,
            StreamFault::Overflow => Fault::Overflow,
        });
    }
    let StatusKeys { status, message } = node.read()?;
    if !(400..600).contains(&status.value) {
        return Err(status.node.problem("the status of a fault is from 400 to 599").into());
    }
    let message = message.map(|message| variables.text(&message.0.node)).transpose()?;
    Ok(Fault::status(status.value, message.unwrap_or_else(|| "scripted fault".to_owned())))
}

/// A reply that is made when it is due, since it may use what was captured just before.
pub(super) fn reply(keys: &At<ReplyKeys>, variables: &Variables) -> Reply {
    let (node, variables) = (keys.node.clone(), variables.clone());
    Reply::try_from_request(move |request| make_reply(&node.read()?, request, &variables))
}

pub(super) fn child(keys: &ChildKeys, variables: &Variables) -> Child {
    let (pattern, own) = (keys.pattern.clone(), variables.clone());
    let claims = move |request: &ModelRequest| {
        pattern.as_ref().map_or(Ok(true), |pattern| matches(pattern, request, &own))
    };
    Child::new(claims, keys.then.iter().map(|keys| reply(keys, variables)))
}

fn matches(pattern: &Node, request: &ModelRequest, variables: &Variables) -> Result<bool, Failure> {
    let pattern = variables.pattern(pattern, &Shape::REQUEST)?.pattern;
    Ok(pattern.matches(&request.document(&pattern)))
}

fn make_reply(
    keys: &ReplyKeys,
    request: &ModelRequest,
    variables: &Variables,
) -> Result<Reply, Failure> {
    if let Some(captures) = &keys.capture_request {
        capture(captures, &request.text(), Source::Request, variables)?;
    }
    if let Some(pattern) = &keys.sees {
        let placed = variables.pattern(pattern, &Shape::REQUEST)?;
        placed.check(&request.document(&placed.pattern), "the request")?;
    }
    let mut reply = match keys {
        ReplyKeys { says: Some(text), .. } => says(variables.text(&text.0.node)?),
        ReplyKeys { fails: Some(node), .. } => fails(fault(node, variables)?),
        ReplyKeys { parallel: Some(list), .. } => {
            parallel(list.iter().map(|keys| call(keys, variables)).collect::<Result<Vec<_>, _>>()?)
        }
        ReplyKeys {
            condition: Some(pattern),
            then: Some(then),
            otherwise: Some(otherwise),
            ..
        } => make_reply(
            if matches(pattern, request, variables)? { then } else { otherwise },
            request,
            variables,
        )?,
        _ => call(keys, variables)?,
    };
    if let Some(thinking) = &keys.thinks {
        reply = reply.thinks(variables.text(&thinking.0.node)?);
    }
    if let Some(usage) = keys.usage {
        reply = reply.usage(usage.input, usage.output);
    }
    if let Some(ms) = keys.delay_ms {
        reply = reply.delay(Duration::from_millis(ms));
    }
    Ok(if keys.abort.as_ref().is_some_and(|abort| abort.value) { reply.abort() } else { reply })
}

fn call(keys: &ReplyKeys, variables: &Variables) -> Result<Reply, Failure> {
    let tool = keys
        .calls
        .as_ref()
        .map(|tool| variables.text(&tool.0.node))
        .transpose()?
        .unwrap_or_default();
    let arguments = keys.with.as_ref().map(|with| variables.value(&with.node)).transpose()?;
    let mut reply = calls(tool, arguments.unwrap_or_else(|| json!({})));
    if let Some(captures) = keys.capture.clone() {
        let variables = variables.clone();
        reply = reply
            .check_result(move |call| capture(&captures, &call.text, Source::Result, &variables));
    }
    let Some(pattern) = keys.expect.clone() else { return Ok(reply) };
    if names_the_outcome(&pattern) {
        reply = reply.may_fail();
    }
    let variables = variables.clone();
    Ok(reply.check_result(move |call| {
        variables.pattern(&pattern, &Shape::TOOL_CALL)?.check(&json!(call), "the call")
    }))
}

/// Read from the file, since the pattern may use a name that the call itself has yet to capture.
fn names_the_outcome(pattern: &Node) -> bool {
    pattern.fields().iter().any(|(key, value)| match key.as_text() {
        Some("outcome" | "isError") => true,
        Some("$not" | "$all" | "$any" | "$equals") => value.items().iter().any(names_the_outcome),
        _ => false,
    })
}

#[derive(Clone, Copy)]
enum Source {
    Request,
    Result,
}

fn capture(
    captures: &Map<Text>,
    text: &str,
    source: Source,
    variables: &Variables,
) -> Result<(), Failure> {
    for (name, Text(expression)) in captures {
        let regex = variables.regex(&expression.node)?;
        let (found, searched) = match source {
            Source::Request => (regex.captures_iter(text).last(), "the request's text"),
            Source::Result => (regex.captures(text), "the result's text"),
        };
        let value = found.and_then(|found| found.get(1).or(found.get(0))).ok_or_else(|| {
            let message = format!(
                "cannot capture `{name}`: /{regex}/ finds nothing in {searched}, {:?}",
                head(text, 300)
            );
            at(&expression.node, FailureKind::Expectation.because(message))
        })?;
        variables.set(name, Some(value.as_str().to_owned()));
    }
    Ok(())
}
