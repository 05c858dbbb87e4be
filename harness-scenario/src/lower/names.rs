//! Checks the `{{names}}` in a scenario against what it captures.

use std::collections::BTreeSet;

use harness_core::internal::{closest, suggest};
use harness_document::{At, Problem};

use crate::format::ReplyKeys;
use crate::script::Template;
use crate::variables::BUILT_IN;

/// When a string is expanded, which decides the captures that it may use.
#[derive(Clone, Copy)]
pub(super) enum Expanded {
    /// Before the run's own servers have their addresses.
    BeforeTheServers,
    BeforeTheScript,
    /// At the point of the script that the lowering has reached.
    Here,
    /// As a mock is, whenever it is called.
    AtAnyPoint,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    /// All that the scenario is known to capture.
    pub(super) all: BTreeSet<String>,
    /// Those that may have a value at the point that the lowering has reached.
    pub(super) so_far: BTreeSet<String>,
    /// Those that stand for the run's own servers.
    pub(super) of_servers: BTreeSet<String>,
}

impl Names {
    pub(super) fn check(&self, text: &Template, expanded: Expanded) -> Result<(), Problem> {
        text.names().find_map(|name| self.fault(name, expanded)).map_or(Ok(()), |fault| {
            let message = format!("{fault} (write `\\{{{{` for literal braces)");
            Err(Problem::new(text.span.clone(), message))
        })
    }

    fn fault(&self, name: &str, expanded: Expanded) -> Option<String> {
        if self.all.contains(name) {
            let has_value = match expanded {
                Expanded::BeforeTheServers | Expanded::BeforeTheScript => false,
                Expanded::Here => self.so_far.contains(name),
                Expanded::AtAnyPoint => true,
            };
            return (!has_value).then(|| format!("`{name}` is used before it is captured"));
        }
        if self.of_servers.contains(name) {
            let is_early = matches!(expanded, Expanded::BeforeTheServers);
            return is_early.then(|| format!("`{name}` has no value yet when this mock is set up"));
        }
        let known = || self.of_servers.iter().map(String::as_str);
        if name.starts_with("harness.")
            && (name.starts_with("harness.mcp.") || closest(name, known()).is_some())
        {
            return Some(format!("there is no variable `{name}`: {}", suggest(name, known())));
        }
        if BUILT_IN.contains(&name) || name.starts_with("input.") {
            return None;
        }
        let near = closest(name.trim(), self.all.iter().map(String::as_str))?;
        Some(format!("nothing captures `{name}`: did you mean `{{{{{near}}}}}`?"))
    }
}

/// The names that `replies` capture.
pub(super) fn captured_by<'a>(
    replies: impl IntoIterator<Item = &'a At<ReplyKeys>>,
) -> Result<BTreeSet<String>, Problem> {
    let mut names = BTreeSet::new();
    replies.into_iter().try_for_each(|reply| collect(reply, &mut names))?;
    Ok(names)
}

fn collect(reply: &ReplyKeys, names: &mut BTreeSet<String>) -> Result<(), Problem> {
    let captures = reply.capture.iter().chain(&reply.capture_request);
    for (key, _) in captures.flat_map(|captures| captures.node.fields()) {
        let name = key.as_text().unwrap_or_default();
        if BUILT_IN.contains(&name) {
            return Err(
                key.problem(format!("`{name}` is a built-in variable: capture under another name"))
            );
        } else if name.is_empty()
            || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
        {
            return Err(key.problem("a capture's name is made of letters, digits, `_` and `-`"));
        }
        names.insert(name.to_owned());
    }
    let branches = reply.then.iter().chain(&reply.otherwise).map(|branch| &**branch);
    reply
        .parallel
        .iter()
        .flat_map(|calls| calls.iter())
        .chain(branches)
        .try_for_each(|inner| collect(inner, names))
}
