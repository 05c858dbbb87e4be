//! Turns a script's entries and replies into the playbook's.

use std::sync::Arc;

use harness_core::internal::head;
use harness_core::playbook::{self, Condition, Meanwhile, UserBash, calls, fails, parallel, says};
use harness_core::record::Mark;
use harness_core::{Failure, FailureKind, ModelRequest};
use serde_json::json;

use super::expectations::Expectations;
use crate::script::{
    Action, Arguments, Call, Capture, Child, Entry, Fault, Function, PatternTemplate, Reply,
    ReplyKind, Step, StepKind, Template, at,
};
use crate::variables::Variables;

/// The entry as it is now.
pub(super) fn entry(entry: &Entry, run: &Expectations) -> Result<playbook::Entry, Failure> {
    Ok(action(&entry.action, run)?.then(entry.replies.iter().map(|reply| when_due(reply, run))))
}

fn action(action: &Action, run: &Expectations) -> Result<playbook::Entry, Failure> {
    let variables = &run.variables;
    let text = |text: &Template| text.expand(variables);
    Ok(match action {
        Action::Prompt { text: prompt, images } => {
            let images =
                images.iter().map(|image| run.image(image)).collect::<Result<Vec<_>, _>>()?;
            images.into_iter().fold(playbook::when(text(prompt)?, []), playbook::Entry::image)
        }
        Action::NewSession => playbook::new_session(),
        Action::Reload => playbook::reload(),
        Action::Fork { at: None } => playbook::fork(),
        Action::Fork { at: Some(prompt) } => playbook::fork_at(prompt.expand(variables)?),
        Action::Compact => playbook::compact(),
        Action::Restart => playbook::restart(),
        Action::Emit { channel, data } => playbook::emit(
            text(channel)?,
            data.as_ref().map_or(Ok(json!(null)), |data| data.expand(variables))?,
        ),
        Action::Pause(duration) => playbook::pause(*duration),
        Action::Wait(pattern) => {
            let (run, pattern) = (run.clone(), pattern.clone());
            playbook::Action::Wait(Condition::new(move |record| {
                run.check(&pattern, record, Mark::default())
            }))
            .into()
        }
        Action::Type(typed) => playbook::type_text(text(typed)?),
        Action::Press(keys) => playbook::Action::Press(keys.clone()).into(),
        Action::Resize { cols, rows } => playbook::resize(*cols, *rows),
        Action::Bash { command, hidden, output, exit_code } => {
            let bash = UserBash::new(text(command)?).hidden(*hidden);
            match (output.as_ref().map(text).transpose()?, exit_code) {
                (None, None) => bash.into(),
                (output, exit_code) => {
                    bash.mocked(output.unwrap_or_default(), exit_code.unwrap_or_default()).into()
                }
            }
        }
        Action::Model(model) => playbook::switch_model(text(model)?),
        Action::Thinking(level) => playbook::thinking_level(text(level)?),
        Action::Tree { to, summarize } => {
            playbook::navigate_tree(to.expand(variables)?, *summarize)
        }
        Action::Advance(time) => playbook::advance(*time),
    })
}

fn step(step: &Step, run: &Expectations) -> Result<Meanwhile, Failure> {
    let made = match &step.kind {
        StepKind::Steer(text) => Meanwhile::steer(text.expand(&run.variables)?),
        StepKind::FollowUp(text) => Meanwhile::follow_up(text.expand(&run.variables)?),
        StepKind::Do(operation) => action(operation, run)?.into(),
    };
    let (Some(pattern), run) = (step.expect.clone(), run.clone()) else { return Ok(made) };
    Ok(made.check(move |record, since| run.check(&pattern, record, since)))
}

pub(super) fn child(child: &Child, run: &Expectations) -> playbook::Child {
    let (pattern, variables) = (child.pattern.clone(), run.variables.clone());
    let differs = move |request: &ModelRequest| {
        let Some(pattern) = &pattern else { return Ok(None) };
        let pattern = pattern.expand(&variables)?;
        Ok(pattern.check(&request.document(&pattern.pattern), "the request").err())
    };
    playbook::Child::unless(differs, child.replies.iter().map(|reply| when_due(reply, run)))
}

/// A reply is made only when it is due, since it may use what was captured just before.
fn when_due(reply: &Arc<Reply>, run: &Expectations) -> playbook::Reply {
    let (reply, run) = (reply.clone(), run.clone());
    playbook::Reply::try_from_request(move |request| reply_to(request, &reply, &run))
}

/// The reply that `make` gives for what a function of the test's returns for the request.
fn after_calling<T: 'static>(
    function: &Function<T>,
    make: impl FnOnce(T) -> playbook::Reply + Send + 'static,
) -> playbook::Reply {
    let function = function.clone();
    playbook::Reply::try_from_request_async(move |request| {
        let called = function(vec![json!(request)]);
        async move { called.await.map(make) }
    })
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
    run: &Expectations,
) -> Result<playbook::Reply, Failure> {
    let variables = &run.variables;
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
            reply_to(request, chosen, run)?
        }
        ReplyKind::Made(function) => {
            let run = run.clone();
            after_calling(function, move |made| when_due(&Arc::new(made), &run))
        }
    };
    made = delivered(made, reply, run)?;
    Ok(match &reply.on_request {
        Some(function) => after_calling(function, |()| made),
        None => made,
    })
}

/// Adds what any kind of reply may have.
fn delivered(
    mut made: playbook::Reply,
    reply: &Reply,
    run: &Expectations,
) -> Result<playbook::Reply, Failure> {
    let variables = &run.variables;
    if let Some(words) = &reply.saying {
        made = made.saying(words.expand(variables)?);
    }
    for (name, value) in &reply.headers {
        made = made.header(name.expand(variables)?, value.expand(variables)?);
    }
    for meanwhile in &reply.meanwhile {
        made = made.meanwhile(step(meanwhile, run)?);
    }
    if reply.truncated {
        made = made.truncated();
    }
    if let Some(thinking) = &reply.thinks {
        made = made.thinks(thinking.expand(variables)?);
    }
    if let Some(usage) = reply.usage {
        made =
            made.usage(usage.input, usage.output).cache_usage(usage.cache_read, usage.cache_write);
    }
    if let Some(delay) = reply.delay {
        made = made.delay(delay);
    }
    Ok(if reply.abort { made.abort() } else { made })
}

fn call(call: &Arc<Call>, variables: &Variables) -> Result<playbook::Reply, Failure> {
    let tool = call.tool.expand(variables)?;
    let mut reply = match &call.arguments {
        None => calls(tool, json!({})),
        Some(Arguments::Written(with)) => calls(tool, with.expand(variables)?),
        Some(Arguments::Made(function)) => {
            let function = function.clone();
            playbook::calls_with_async(tool, move || function(Vec::new()))
        }
    };
    if !call.captures.is_empty() {
        let (call, variables) = (call.clone(), variables.clone());
        reply = reply.check_result(move |finished| {
            capture(&call.captures, &finished.text, Searched::Result, &variables)
        });
    }
    if let Some(pattern) = call.expect.clone() {
        let variables = variables.clone();
        reply = reply.check_result(move |finished| {
            let pattern = pattern.expand(&variables)?;
            pattern.check(&finished.document(&pattern.pattern), "the call")
        });
    }
    if let Some(function) = call.on_result.clone() {
        reply = reply.check_result_async(move |finished| function(vec![json!(finished)]));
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
