//! Checks entries and replies, in the order in which they will run.

use harness_core::Mode;
use harness_core::pattern::Shape;

use super::Checker;
use crate::document::{At, Node, Problem};
use crate::format::{EntryKeys, Map, Operation, ReplyKeys, ScenarioKeys};
use crate::run::{action, fault};
use crate::schema::Text;

/// Each kind of reply, with the keys that go with it alone.
const KINDS: [(&str, &[&str]); 5] = [
    ("says", &[]),
    ("calls", &["with", "expect", "capture"]),
    ("parallel", &[]),
    ("fails", &[]),
    ("if", &["then", "else"]),
];

fn name(key: &Node) -> &str {
    key.as_text().unwrap_or_default()
}

fn refuse_keys(node: &Node, refused: impl Fn(&str) -> Option<String>) -> Result<(), Problem> {
    let problem = node.fields().iter().find_map(|(key, _)| Some(key.problem(refused(name(key))?)));
    problem.map_or(Ok(()), Err)
}

impl Checker {
    pub(super) fn script(&mut self, keys: &ScenarioKeys) -> Result<(), Problem> {
        self.names.assume_captured();
        for child in &keys.children {
            child
                .pattern
                .iter()
                .try_for_each(|pattern| self.pattern(pattern, &Shape::REQUEST).map(drop))?;
            if child.then.is_empty() {
                return Err(child.node.problem("a child's script needs at least one reply"));
            }
            child.then.iter().try_for_each(|reply| self.reply(reply, true))?;
        }
        self.names.restart(keys)?;
        keys.script.iter().try_for_each(|entry| self.entry(entry))?;
        keys.expect.iter().try_for_each(|pattern| self.record_pattern(pattern))
    }

    fn entry(&mut self, entry: &At<EntryKeys>) -> Result<(), Problem> {
        let own: &[&str] = match entry.operation.as_deref() {
            None => &["when"],
            Some(Operation::Emit) => &["do", "channel", "data"],
            Some(Operation::Wait) => &["do", "ms", "until"],
            Some(Operation::Type) => &["do", "text"],
            Some(Operation::Press) => &["do", "keys"],
            Some(Operation::Resize) => &["do", "cols", "rows"],
            Some(_) => &["do"],
        };
        let action =
            action(entry, &self.variables, |_| harness_core::playbook::Condition::new(|_| Ok(())))?;
        let kind = entry
            .operation
            .as_ref()
            .map_or("when".to_owned(), |operation| format!("do: {}", name(&operation.node)));
        let belongs = |key: &str| own.contains(&key) || matches!(key, "then" | "expect");
        refuse_keys(&entry.node, |key| {
            (!belongs(key)).then(|| format!("`{key}` does not go with `{kind}`"))
        })?;
        if let Some(operation) = &entry.operation {
            self.need_action(&operation.node, &action);
        }
        let mut values =
            own.iter().filter(|key| **key != "until").filter_map(|key| entry.node.field(key));
        values.try_for_each(|(_, value)| self.names.check(value))?;
        entry.then.iter().try_for_each(|reply| self.reply(reply, false))?;
        entry.until.iter().chain(&entry.expect).try_for_each(|pattern| self.record_pattern(pattern))
    }

    fn reply(&mut self, reply: &At<ReplyKeys>, of_child: bool) -> Result<(), Problem> {
        check_kind(&reply.node)?;
        if of_child {
            refuse_keys(&reply.node, |key| {
                let hint = "use `sees` or `captureRequest` on its next reply";
                matches!(key, "expect" | "capture" | "abort")
                    .then(|| format!("a child's reply cannot have `{key}`: {hint}"))
            })?;
        }
        if let Some(abort) = reply.abort.as_ref().filter(|abort| abort.value) {
            self.need(&abort.node, "user to abort", Mode::is_interactive);
        }
        self.captures(reply.capture_request.as_ref())?;
        reply
            .sees
            .iter()
            .chain(&reply.condition)
            .try_for_each(|pattern| self.pattern(pattern, &Shape::REQUEST).map(drop))?;
        let mut sent = ["says", "calls", "with", "thinks", "fails"]
            .iter()
            .filter_map(|key| reply.node.field(key));
        sent.try_for_each(|(_, value)| self.names.check(value))?;
        reply.fails.iter().try_for_each(|node| fault(node, &self.variables).map(drop))?;
        self.captures(reply.capture.as_ref())?;
        reply
            .expect
            .iter()
            .try_for_each(|pattern| self.pattern(pattern, &Shape::TOOL_CALL).map(drop))?;
        if let Some(calls) = &reply.parallel {
            if calls.is_empty() {
                return Err(calls.node.problem("`parallel` needs at least one call"));
            }
            for call in calls.iter() {
                refuse_keys(&call.node, |key| {
                    let plain = matches!(key, "calls" | "with" | "expect" | "capture");
                    (!plain).then(|| format!("`parallel` lists calls, so `{key}` belongs on the whole reply or in its own"))
                })?;
                self.reply(call, of_child)?;
            }
        }
        reply
            .then
            .iter()
            .chain(&reply.otherwise)
            .try_for_each(|branch| self.reply(branch, of_child))
    }

    fn captures(&mut self, captures: Option<&At<Map<Text>>>) -> Result<(), Problem> {
        let Some(captures) = captures else { return Ok(()) };
        for Text(expression) in captures.values() {
            self.names.check(&expression.node)?;
            self.variables.regex(&expression.node)?;
        }
        self.names.capture(captures);
        Ok(())
    }
}

fn check_kind(reply: &Node) -> Result<(), Problem> {
    let mut kinds = reply
        .fields()
        .iter()
        .map(|(key, _)| key)
        .filter(|key| KINDS.iter().any(|(kind, _)| *kind == name(key)));
    let kind = kinds.next().map(name).ok_or_else(|| {
        reply.problem("a reply needs `says`, `calls`, `parallel`, `fails` or `if`")
    })?;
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
    match ["then", "else"].iter().find(|key| kind == "if" && reply.field(key).is_none()) {
        Some(key) => Err(reply.problem(format!("an `if` needs `{key}`"))),
        None => Ok(()),
    }
}
