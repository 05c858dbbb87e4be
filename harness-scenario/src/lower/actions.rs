//! Lowers what the user does.

use std::time::Duration;

use harness_core::internal::suggest;
use harness_core::playbook::MessagePattern;
use harness_core::{Key, Mode};
use harness_document::{At, Node, Problem};
use harness_driver::internal::THINKING_LEVELS;

use super::lowering::{Lowering, name, refuse_keys};
use super::names::Expanded;
use crate::format::{EntryKeys, Operation, StepKeys};
use crate::script::{Action, Step, StepKind, Template, ValueTemplate};

impl Lowering {
    /// What an entry does. A wait for a pattern comes out as a pause, since its pattern is lowered later.
    pub(super) fn action(&mut self, entry: &At<EntryKeys>) -> Result<Action, Problem> {
        let action = self.read_action(entry)?;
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
            self.needs.add(node, format!("`{}` operation", name(node)), |mode| {
                has_operation(mode, *operation)
            });
        }
        let values =
            own.iter().filter(|key| **key != "until").filter_map(|key| entry.node.field(key));
        for (_, value) in values {
            self.check_names(value, Expanded::Here)?;
        }
        Ok(action)
    }

    pub(super) fn step(&mut self, step: &At<StepKeys>) -> Result<Step, Problem> {
        let kind = match (&step.steer, &step.follow_up, &step.operation) {
            (None, None, Some(_)) => StepKind::Do(self.action(&step.node.read()?)?),
            (Some(text), None, None) | (None, Some(text), None) => {
                refuse_keys(&step.node, |key| {
                    (!matches!(key, "steer" | "followUp" | "expect"))
                        .then(|| format!("`{key}` goes with `do`"))
                })?;
                self.check_names(&text.0.node, Expanded::Here)?;
                if step.steer.is_some() {
                    StepKind::Steer(self.text(text))
                } else {
                    StepKind::FollowUp(self.text(text))
                }
            }
            _ => {
                return Err(step
                    .node
                    .problem("this step needs one of `steer`, `followUp` and `do`"));
            }
        };
        let expect = step.expect.as_ref().map(|node| self.record_pattern(node)).transpose()?;
        Ok(Step { kind, expect })
    }

    fn read_action(&self, entry: &At<EntryKeys>) -> Result<Action, Problem> {
        let needs = |what: &str| entry.node.problem(format!("this entry needs {what}"));
        let text = |text, what| self.optional_text(text).ok_or_else(|| needs(what));
        let to = || entry.to.as_ref().ok_or_else(|| needs("`to`"));
        let Some(operation) = &entry.operation else {
            return Ok(Action::Prompt {
                text: text(&entry.when, "`when` or `do`")?,
                images: self.texts(&entry.images)?,
            });
        };
        Ok(match operation.value {
            Operation::NewSession => Action::NewSession,
            Operation::Reload => Action::Reload,
            Operation::Fork => Action::Fork {
                at: entry.at.as_ref().map(|at| self.message_pattern(at)).transpose()?,
            },
            Operation::Compact => Action::Compact,
            Operation::Restart => Action::Restart,
            Operation::Emit => Action::Emit {
                channel: text(&entry.channel, "`channel`")?,
                data: entry.data.as_ref().map(|data| self.value(data)),
            },
            Operation::Wait if entry.ms.is_some() == entry.until.is_some() => {
                return Err(needs("either `ms` or `until`"));
            }
            Operation::Wait => Action::Pause(Duration::from_millis(entry.ms.unwrap_or_default())),
            Operation::Type => Action::Type(text(&entry.text, "`text`")?),
            Operation::Press => {
                let keys = entry.keys.as_ref().map(Node::items).filter(|keys| !keys.is_empty());
                Action::Press(
                    keys.ok_or_else(|| needs("`keys`"))?
                        .iter()
                        .map(key)
                        .collect::<Result<_, _>>()?,
                )
            }
            Operation::Resize => {
                let (cols, rows) =
                    entry.cols.zip(entry.rows).ok_or_else(|| needs("`cols` and `rows`"))?;
                Action::Resize { cols: cols.0, rows: rows.0 }
            }
            Operation::Bash => Action::Bash {
                command: text(&entry.command, "`command`")?,
                hidden: entry.hidden.unwrap_or_default(),
                output: self.optional_text(&entry.output),
                exit_code: entry.exit_code,
            },
            Operation::Model => Action::Model(self.text(&to()?.read()?)),
            Operation::Thinking => Action::Thinking(known_level(text(&entry.level, "`level`")?)?),
            Operation::Tree => Action::Tree {
                to: self.message_pattern(to()?)?,
                summarize: entry.summarize.unwrap_or_default(),
            },
            Operation::Advance if !self.has_clock => {
                return Err(operation.node.problem("`advance` needs a `clock`"));
            }
            Operation::Advance => {
                Action::Advance(Duration::from_millis(entry.ms.ok_or_else(|| needs("`ms`"))?))
            }
        })
    }

    fn message_pattern(&self, node: &Node) -> Result<ValueTemplate, Problem> {
        let written = self.value_with(node, true);
        MessagePattern::new(&written.expand(&self.placeholders)?)
            .map_err(|error| node.problem(error.message))?;
        Ok(written)
    }
}

fn key(node: &Node) -> Result<Key, Problem> {
    node.read::<String>()?.parse().map_err(|message: String| node.problem(message))
}

fn known_level(level: Template) -> Result<Template, Problem> {
    let name = level.written();
    if level.names().next().is_some() || THINKING_LEVELS.contains(&name) {
        return Ok(level);
    }
    Err(Problem::new(
        level.span.clone(),
        format!("unknown thinking level `{name}`: {}", suggest(name, THINKING_LEVELS)),
    ))
}

pub(crate) fn own_keys(operation: Option<&Operation>) -> &'static [&'static str] {
    match operation {
        None => &["when", "images"],
        Some(Operation::Emit) => &["do", "channel", "data"],
        Some(Operation::Wait) => &["do", "ms", "until"],
        Some(Operation::Type) => &["do", "text"],
        Some(Operation::Press) => &["do", "keys"],
        Some(Operation::Resize) => &["do", "cols", "rows"],
        Some(Operation::Fork) => &["do", "at"],
        Some(Operation::Bash) => &["do", "command", "hidden", "output", "exitCode"],
        Some(Operation::Model) => &["do", "to"],
        Some(Operation::Thinking) => &["do", "level"],
        Some(Operation::Tree) => &["do", "to", "summarize"],
        Some(Operation::Advance) => &["do", "ms"],
        Some(_) => &["do"],
    }
}

/// The engine says which modes can do an action, and goes by its kind alone.
fn has_operation(mode: Mode, operation: Operation) -> bool {
    use harness_core::playbook::Action;
    mode.can_do(&match operation {
        Operation::Wait => Action::Pause(Duration::ZERO),
        Operation::Type | Operation::Press | Operation::Resize => Action::Press(Vec::new()),
        _ => Action::Reload,
    })
}
