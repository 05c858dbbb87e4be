//! Lowers what the user does.

use std::time::Duration;

use harness_core::{Key, playbook};
use harness_document::{At, Node, Problem};

use super::lowering::{Lowering, name, refuse_keys};
use super::names::Expanded;
use super::replies::Agent;
use crate::format::{EntryKeys, Operation};
use crate::script::{Action, Entry};

enum Begun<'a> {
    Action(Action),
    /// A wait's pattern may use what its replies capture, so it is lowered after them.
    Wait(&'a Node),
}

impl Lowering {
    /// The next entries of the script. Their captures must have been [declared](Self::declare).
    pub(crate) fn entries(&mut self, entries: &[At<EntryKeys>]) -> Result<Vec<Entry>, Problem> {
        entries.iter().map(|entry| self.entry(entry)).collect()
    }

    fn entry(&mut self, entry: &At<EntryKeys>) -> Result<Entry, Problem> {
        let begun = self.action(entry)?;
        let own = own_keys(entry.operation.as_deref());
        let kind = entry
            .operation
            .as_ref()
            .map_or("when".to_owned(), |operation| format!("do: {}", name(&operation.node)));
        refuse_keys(&entry.node, |key| {
            let belongs = own.contains(&key) || matches!(key, "then" | "expect");
            (!belongs).then(|| format!("`{key}` does not go with `{kind}`"))
        })?;
        if let Some(At { node, value: operation }) = &entry.operation {
            let what = format!("`{}` operation", name(node));
            self.needs.add(node, what, |mode| mode.can_do(&kind_of_action(*operation)));
        }
        let values =
            own.iter().filter(|key| **key != "until").filter_map(|key| entry.node.field(key));
        for (_, value) in values {
            self.check_names(value, Expanded::Here)?;
        }
        let replies = self.replies(&entry.then, Agent::Parent)?;
        let action = match begun {
            Begun::Action(action) => action,
            Begun::Wait(pattern) => Action::Wait(self.record_pattern(pattern)?),
        };
        let expect = entry.expect.as_ref().map(|node| self.record_pattern(node)).transpose()?;
        Ok(Entry { span: entry.node.span(), action, replies, expect })
    }

    fn action<'a>(&self, entry: &'a At<EntryKeys>) -> Result<Begun<'a>, Problem> {
        let needs = |what: &str| entry.node.problem(format!("this entry needs {what}"));
        let text = |text, what| self.optional_text(text).ok_or_else(|| needs(what));
        Ok(Begun::Action(match entry.operation.as_deref() {
            None => Action::Prompt(text(&entry.when, "`when` or `do`")?),
            Some(Operation::NewSession) => Action::NewSession,
            Some(Operation::Reload) => Action::Reload,
            Some(Operation::Fork) => Action::Fork,
            Some(Operation::Compact) => Action::Compact,
            Some(Operation::Restart) => Action::Restart,
            Some(Operation::Emit) => Action::Emit {
                channel: text(&entry.channel, "`channel`")?,
                data: entry.data.as_ref().map(|data| self.value(data)),
            },
            Some(Operation::Wait) => match (entry.ms, &entry.until) {
                (Some(ms), None) => Action::Pause(Duration::from_millis(ms)),
                (None, Some(pattern)) => return Ok(Begun::Wait(pattern)),
                _ => return Err(needs("either `ms` or `until`")),
            },
            Some(Operation::Type) => Action::Type(text(&entry.text, "`text`")?),
            Some(Operation::Press) => {
                let keys = entry.keys.as_ref().map(Node::items).filter(|keys| !keys.is_empty());
                let keys = keys.ok_or_else(|| needs("`keys`"))?;
                Action::Press(keys.iter().map(key).collect::<Result<_, _>>()?)
            }
            Some(Operation::Resize) => {
                let (cols, rows) =
                    entry.cols.zip(entry.rows).ok_or_else(|| needs("`cols` and `rows`"))?;
                Action::Resize { cols: cols.0, rows: rows.0 }
            }
        }))
    }
}

fn key(node: &Node) -> Result<Key, Problem> {
    node.read::<String>()?.parse().map_err(|message: String| node.problem(message))
}

fn own_keys(operation: Option<&Operation>) -> &'static [&'static str] {
    match operation {
        None => &["when"],
        Some(Operation::Emit) => &["do", "channel", "data"],
        Some(Operation::Wait) => &["do", "ms", "until"],
        Some(Operation::Type) => &["do", "text"],
        Some(Operation::Press) => &["do", "keys"],
        Some(Operation::Resize) => &["do", "cols", "rows"],
        Some(_) => &["do"],
    }
}

/// The engine says which modes can do an action, and goes by its kind alone.
fn kind_of_action(operation: Operation) -> playbook::Action {
    use playbook::Action;
    match operation {
        Operation::NewSession => Action::NewSession,
        Operation::Reload => Action::Reload,
        Operation::Fork => Action::Fork,
        Operation::Compact => Action::Compact,
        Operation::Restart => Action::Restart,
        Operation::Emit => Action::Emit { channel: String::new(), data: Default::default() },
        Operation::Wait => Action::Pause(Duration::ZERO),
        Operation::Type => Action::Type(String::new()),
        Operation::Press => Action::Press(Vec::new()),
        Operation::Resize => Action::Resize { cols: 0, rows: 0 },
    }
}
