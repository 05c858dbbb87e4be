//! Lowers the model's replies, to the parent and to child agents.

use std::sync::Arc;
use std::time::Duration;

use harness_core::pattern::Shape;
use harness_core::{Mode, Usage};
use harness_document::{At, Kind, Node, Problem};

use super::functions::not_a_function;
use super::lowering::{Lowering, name, refuse_keys};
use super::names::{Expanded, captured_by};
use crate::format::{ChildKeys, Map, ReplyKeys, StatusKeys, StreamFault, Text};
use crate::script::{Arguments, Call, Capture, Child, Fault, RegexTemplate, Reply, ReplyKind};

/// Each kind of reply, with the keys that go with it alone.
const KINDS: [(&str, &[&str]); 6] = [
    ("says", &[]),
    ("calls", &["with", "expect", "capture", "onResult"]),
    ("replyWith", &[]),
    ("parallel", &[]),
    ("fails", &[]),
    ("if", &["then", "else"]),
];

/// The agent that a reply is sent to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Agent {
    Parent,
    Child,
}

impl Lowering {
    /// A child may run at any point, so it may use any capture, and the script may use its captures.
    pub(super) fn children(&mut self, children: &[At<ChildKeys>]) -> Result<Vec<Child>, Problem> {
        self.names.so_far = self.names.all.clone();
        let lowered = children.iter().map(|child| self.child(child)).collect::<Result<_, _>>()?;
        self.names.so_far = captured_by(children.iter().flat_map(|child| &child.then))?;
        Ok(lowered)
    }

    fn child(&mut self, child: &At<ChildKeys>) -> Result<Child, Problem> {
        let pattern = child.pattern.as_ref().map(|node| self.pattern(node, Shape::REQUEST));
        let pattern = pattern.transpose()?;
        if child.then.is_empty() {
            return Err(child.node.problem("a child's script needs at least one reply"));
        }
        let replies = self.replies(&child.then, Agent::Child)?;
        Ok(Child { span: child.node.span(), pattern, replies })
    }

    pub(super) fn replies(
        &mut self,
        replies: &[At<ReplyKeys>],
        agent: Agent,
    ) -> Result<Vec<Arc<Reply>>, Problem> {
        replies.iter().map(|reply| self.reply(reply, agent).map(Arc::new)).collect()
    }

    fn reply(&mut self, reply: &At<ReplyKeys>, agent: Agent) -> Result<Reply, Problem> {
        check_keys(&reply.node, agent)?;
        let abort = reply.abort.as_ref().filter(|abort| abort.value);
        if let Some(abort) = abort {
            self.needs.add(&abort.node, "user to abort", Mode::is_interactive);
        }
        let captures = self.captures_of(&reply.capture_request)?;
        let on_request = |node: &Option<Node>| {
            node.as_ref().map(|node| self.pattern(node, Shape::REQUEST)).transpose()
        };
        let (sees, condition) = (on_request(&reply.sees)?, on_request(&reply.condition)?);
        self.check_sent_names(&reply.node)?;
        let kind = match (&reply.value, condition) {
            (ReplyKeys { says: Some(text), calls: None, parallel: None, .. }, _) => {
                ReplyKind::Says(self.text(text))
            }
            (ReplyKeys { reply_with: Some(node), .. }, _) => {
                let made = self.function(node, |lowering, reply| {
                    lowering.reply(&reply.read()?, Agent::Parent)
                });
                ReplyKind::Made(made.ok_or_else(|| not_a_function(node))?)
            }
            (ReplyKeys { fails: Some(fault), .. }, _) => ReplyKind::Fails(self.fault(fault)?),
            (ReplyKeys { parallel: Some(calls), .. }, _) => {
                ReplyKind::Calls(self.parallel(calls, agent)?)
            }
            (ReplyKeys { then: Some(then), otherwise: Some(otherwise), .. }, Some(condition)) => {
                ReplyKind::If {
                    condition,
                    then: Box::new(self.reply(then, agent)?),
                    otherwise: Box::new(self.reply(otherwise, agent)?),
                }
            }
            _ => ReplyKind::Calls(vec![self.call(reply)?]),
        };
        if let Some(steps) = &reply.meanwhile {
            self.needs.add(&steps.node, "user to act during a reply", Mode::is_interactive);
        }
        let steps = reply.meanwhile.iter().flat_map(|steps| steps.iter());
        Ok(Reply {
            span: reply.node.span(),
            meanwhile: steps.map(|step| self.step(step)).collect::<Result<_, _>>()?,
            saying: self.optional_text(&reply.says).filter(|_| matches!(kind, ReplyKind::Calls(_))),
            truncated: reply.stop.is_some(),
            headers: self.text_pairs(&reply.headers),
            on_request: self.callback(&reply.on_request)?,
            kind,
            captures,
            sees,
            thinks: self.optional_text(&reply.thinks),
            usage: reply.usage.map(|usage| {
                Usage::new(usage.input, usage.output).cached(usage.cache_read, usage.cache_write)
            }),
            delay: reply.delay_ms.map(Duration::from_millis),
            abort: abort.is_some(),
        })
    }

    /// What the model sends cannot use what the same reply captures from a result.
    fn check_sent_names(&self, reply: &Node) -> Result<(), Problem> {
        let sent = ["says", "calls", "with", "thinks", "fails", "headers"];
        let mut values = sent.iter().filter_map(|key| reply.field(key));
        values.try_for_each(|(_, value)| self.check_names(value, Expanded::Here))
    }

    fn parallel(
        &mut self,
        calls: &At<Vec<At<ReplyKeys>>>,
        agent: Agent,
    ) -> Result<Vec<Arc<Call>>, Problem> {
        if calls.is_empty() {
            return Err(calls.node.problem("`parallel` needs at least one call"));
        }
        let lowered = calls.iter().map(|call| {
            refuse_keys(&call.node, |key| {
                let belongs = "belongs on the whole reply or in its own";
                (!matches!(key, "calls" | "with" | "expect" | "capture" | "onResult"))
                    .then(|| format!("`parallel` lists calls, so `{key}` {belongs}"))
            })?;
            check_keys(&call.node, agent)?;
            self.check_sent_names(&call.node)?;
            self.call(call)
        });
        lowered.collect()
    }

    fn call(&mut self, call: &At<ReplyKeys>) -> Result<Arc<Call>, Problem> {
        let tool = self.optional_text(&call.calls).ok_or_else(|| no_kind(&call.node))?;
        let captures = self.captures_of(&call.capture)?;
        let expect = call.expect.as_ref().map(|node| self.pattern(node, Shape::TOOL_CALL));
        Ok(Arc::new(Call {
            span: call.node.span(),
            tool,
            arguments: call.with.as_ref().map(|with| self.arguments(&with.node)),
            on_result: self.callback(&call.on_result)?,
            captures,
            expect: expect.transpose()?,
            may_fail: call.expect.as_ref().is_some_and(names_the_outcome),
        }))
    }

    fn arguments(&self, node: &Node) -> Arguments {
        let made = self.function(node, |_, arguments| Ok(arguments.to_value()));
        made.map_or_else(|| Arguments::Written(self.value(node)), Arguments::Made)
    }

    fn fault(&self, node: &Node) -> Result<Fault, Problem> {
        if !matches!(node.kind(), Kind::Object(_)) {
            let named = node
                .read()
                .map_err(|problem| node.problem(format!("{problem}, or `{{ status, message }}`")));
            return Ok(Fault::Stream(match named? {
                StreamFault::Cut => harness_core::Fault::Cut,
                StreamFault::Stall => harness_core::Fault::Stall,
                StreamFault::Overflow => harness_core::Fault::Overflow,
            }));
        }
        let StatusKeys { status, message } = node.read()?;
        if !(400..600).contains(&status.value) {
            return Err(status.node.problem("the status of a fault is from 400 to 599"));
        }
        Ok(Fault::Status { status: status.value, message: self.optional_text(&message) })
    }

    fn captures_of(&mut self, captures: &Option<At<Map<Text>>>) -> Result<Vec<Capture>, Problem> {
        let lowered = captures.iter().flat_map(|captures| captures.iter()).map(|(name, source)| {
            let source = self.text(source);
            self.names.check(&source, Expanded::Here)?;
            let expression = RegexTemplate::new(source, &self.placeholders)?;
            Ok(Capture { name: name.clone(), expression })
        });
        let lowered = lowered.collect::<Result<Vec<_>, Problem>>()?;
        self.names.so_far.extend(lowered.iter().map(|capture| capture.name.clone()));
        Ok(lowered)
    }
}

fn no_kind(reply: &Node) -> Problem {
    reply.problem("a reply needs `says`, `calls`, `parallel`, `fails` or `if`")
}

/// Refuses keys that do not go together, or not to this agent.
fn check_keys(reply: &Node, agent: Agent) -> Result<(), Problem> {
    let has_calls = reply.field("calls").or(reply.field("parallel")).is_some();
    let keys =
        reply.fields().iter().map(|(key, _)| key).filter(|key| !(has_calls && name(key) == "says"));
    let mut kinds = keys.filter(|key| KINDS.iter().any(|(kind, _)| *kind == name(key)));
    let kind = kinds.next().map(name).ok_or_else(|| no_kind(reply))?;
    if let Some(second) = kinds.next() {
        let message = format!(
            "one reply cannot have both `{kind}` and `{}`: make them two items of `then`",
            name(second)
        );
        return Err(second.problem(message));
    }
    refuse_keys(reply, |key| {
        let (owner, _) =
            KINDS.iter().find(|(owner, keys)| *owner != kind && keys.contains(&key))?;
        Some(format!("`{key}` goes with `{owner}`, not with `{kind}`"))
    })?;
    if let Some(key) =
        ["then", "else"].iter().find(|key| kind == "if" && reply.field(key).is_none())
    {
        return Err(reply.problem(format!("an `if` needs `{key}`")));
    }
    refuse_keys(reply, |key| {
        let hint = "use `sees` or `captureRequest` on its next reply";
        (agent == Agent::Child
            && matches!(key, "expect" | "capture" | "onResult" | "abort" | "meanwhile"))
        .then(|| format!("a child's reply cannot have `{key}`: {hint}"))
    })
}

fn names_the_outcome(pattern: &Node) -> bool {
    pattern.fields().iter().any(|(key, value)| match name(key) {
        "outcome" | "isError" => true,
        "$not" | "$all" | "$any" | "$equals" => value.items().iter().any(names_the_outcome),
        _ => false,
    })
}
