//! Checks the `{{names}}` in a scenario against what it captures.

use std::collections::HashSet;

use harness_core::text::closest;

use crate::document::{At, Kind, Node, Problem};
use crate::format::{Map, ReplyKeys, ScenarioKeys};
use crate::schema::Text;
use crate::variables::{BUILT_IN, Piece, pieces};

pub(super) struct Names {
    all: Vec<String>,
    /// Those that may have a value at the point that the check has reached.
    so_far: HashSet<String>,
}

impl Names {
    pub(super) fn of(keys: &ScenarioKeys) -> Result<Self, Problem> {
        let mut all = Vec::new();
        let scripts = keys
            .script
            .iter()
            .map(|entry| &entry.then)
            .chain(keys.children.iter().map(|child| &child.then));
        scripts.flatten().try_for_each(|reply| collect(reply, &mut all))?;
        all.sort();
        all.dedup();
        Ok(Self { all, so_far: HashSet::new() })
    }

    pub(super) fn all(&self) -> &[String] {
        &self.all
    }

    pub(super) fn capture(&mut self, captures: &At<Map<Text>>) {
        self.so_far.extend(captures.keys().cloned());
    }

    /// For what may happen at any point of the script.
    pub(super) fn assume_captured(&mut self) -> HashSet<String> {
        std::mem::replace(&mut self.so_far, self.all.iter().cloned().collect())
    }

    /// Keeps only the names of the children's captures, which the script may use at any point.
    pub(super) fn restart(&mut self, keys: &ScenarioKeys) -> Result<(), Problem> {
        let mut names = Vec::new();
        keys.children
            .iter()
            .flat_map(|child| &child.then)
            .try_for_each(|reply| collect(reply, &mut names))?;
        self.so_far = names.into_iter().collect();
        Ok(())
    }

    pub(super) fn check(&self, node: &Node) -> Result<(), Problem> {
        self.walk(node, &|name| self.so_far.contains(name))
    }

    /// For what is expanded before the script starts.
    pub(super) fn check_early(&self, node: &Node) -> Result<(), Problem> {
        self.walk(node, &|_| false)
    }

    /// For mocks, which are expanded when they are called.
    pub(super) fn check_late(&self, node: &Node) -> Result<(), Problem> {
        self.walk(node, &|_| true)
    }

    fn walk(&self, node: &Node, has_value: &dyn Fn(&str) -> bool) -> Result<(), Problem> {
        match node.kind() {
            Kind::Text(text) => pieces(text).into_iter().try_for_each(|piece| match piece {
                Piece::Name(name) => self.fault(name, has_value).map_or(Ok(()), |fault| {
                    Err(node.problem(format!("{fault} (write `\\{{{{` for literal braces)")))
                }),
                _ => Ok(()),
            }),
            Kind::List(items) => items.iter().try_for_each(|item| self.walk(item, has_value)),
            Kind::Object(fields) => fields.iter().try_for_each(|(key, value)| {
                self.walk(key, has_value).and_then(|()| self.walk(value, has_value))
            }),
            _ => Ok(()),
        }
    }

    fn fault(&self, name: &str, has_value: &dyn Fn(&str) -> bool) -> Option<String> {
        if self.all.binary_search_by(|known| known.as_str().cmp(name)).is_ok() {
            return (!has_value(name)).then(|| format!("`{name}` is used before it is captured"));
        }
        if BUILT_IN.contains(&name) || name.starts_with("input.") {
            return None;
        }
        let near = closest(name.trim(), self.all.iter().map(String::as_str))?;
        Some(format!("nothing captures `{name}`: did you mean `{{{{{near}}}}}`?"))
    }
}

fn collect(reply: &ReplyKeys, names: &mut Vec<String>) -> Result<(), Problem> {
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
        names.push(name.to_owned());
    }
    let branches = reply.then.iter().chain(&reply.otherwise).map(|branch| &**branch);
    reply
        .parallel
        .iter()
        .flat_map(|calls| calls.iter())
        .chain(branches)
        .try_for_each(|inner| collect(inner, names))
}
