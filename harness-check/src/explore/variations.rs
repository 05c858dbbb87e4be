//! Varies a step, with the words around the branch that it is to reach.

use fastrand::Rng;
use harness_core::prelude::*;

use super::frontier::Origin;
use super::stock::{PIS_TOOLS, Stock, input_of_pis};
use super::words::Words;
use crate::arguments::{Filling, Values, constants_of};
use crate::trial::{Action, Manner, Step, recalled};
use crate::vocabulary::Vocabulary;

pub(super) struct Varier<'a> {
    pub(super) stock: &'a Stock,
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) words: &'a Words,
    pub(super) random: &'a mut Rng,
}

impl Varier<'_> {
    pub(super) fn vary(&mut self, origin: &Origin) -> Step {
        let Some(Step { action, manner }) = origin.step.clone().filter(|_| self.random.u8(..8) > 0)
        else {
            return self.unrelated();
        };
        let is_interactive = origin.has_components || origin.has_dialogs;
        if is_interactive && self.random.u8(..4) > 0 || matches!(action, Action::Shortcut(_)) {
            return Step { action, manner: self.manner(manner) };
        }
        let action = match action {
            Action::Command(line) => Action::Command(self.command_line(&line)),
            Action::Calls(_) | Action::AbortedCall(..) => {
                let mut calls = action.calls();
                calls.truncate(1);
                calls.iter_mut().for_each(|(tool, input)| self.vary_input(tool, input));
                Action::Calls(calls)
            }
            _ => return self.unrelated(),
        };
        Step {
            action,
            manner: if manner == Manner::default() { self.manner(manner) } else { manner },
        }
    }

    /// A step of any kind, for a branch in a handler or in code that much else shares.
    fn unrelated(&mut self) -> Step {
        let tools: Vec<_> =
            self.stock.tools.iter().map(|tool| tool.name.as_str()).chain(PIS_TOOLS).collect();
        let named = self.words.named(&tools, self.random).filter(|_| self.random.u8(..4) > 0);
        let text = format!("{} {}", self.words.any(self.random), self.words.any(self.random));
        let action = match (named, self.random.u8(..10)) {
            (Some(tool), _) => self.call_of(tool),
            (_, 0..3) => {
                let tool = tools[self.random.usize(..tools.len())];
                self.call_of(tool)
            }
            (_, 3 | 4) if !text.starts_with(['/', '!']) => Action::Prompt(text),
            (_, 5) => Action::Bash(text),
            (_, 6 | 7) => {
                let answer = if self.random.bool() {
                    text
                } else {
                    format!("Here it is:\n\n```{}\n{text}\n```\n", self.words.any(self.random))
                };
                return Step {
                    action: Action::Turn,
                    manner: Manner { answer: Some(answer), ..Manner::default() },
                };
            }
            _ => match self.random.choice(&self.stock.controls.commands) {
                Some(command) => Action::Command(self.command_line(&format!("/{}", command.name))),
                None => Action::Turn,
            },
        };
        Step { action, manner: self.manner(Manner::default()) }
    }

    fn call_of(&mut self, tool: &str) -> Action {
        let schema = self.stock.schema_of(tool);
        let mut input =
            schema.map_or_else(|| input_of_pis(tool, None), |schema| Filling::LEAST.fill(schema));
        self.vary_input(tool, &mut input);
        Action::call(tool, input)
    }

    fn manner(&mut self, mut manner: Manner) -> Manner {
        // To keep the first answers is to go deeper into the same menu.
        manner.choices.truncate(self.random.usize(..=manner.choices.len()));
        manner.choices.extend((0..self.random.usize(..5)).map(|_| self.random.usize(..12)));
        manner.keys.truncate(self.random.usize(..=manner.keys.len().min(20)));
        manner.keys.extend(self.words.keys(self.random));
        if self.random.bool() {
            manner.typed = Some(self.words.any(self.random));
        }
        manner
    }

    fn command_line(&mut self, line: &str) -> String {
        let mut parts: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let command = self
            .stock
            .controls
            .commands
            .iter()
            .find(|command| parts[0].get(1..) == Some(&command.name));
        let offered = command.and_then(|command| self.random.choice(&command.completions));
        let (word, at) = (self.words.any(self.random), self.random.usize(1..=parts.len()));
        match (self.random.u8(..10), offered) {
            (0, Some(offered)) => return format!("{} {}", parts[0], offered.trim()),
            (0..3, _) => drop(parts.splice(1.., [word])),
            (3 | 4, _) => drop(parts.splice(1.., [word, self.words.any(self.random)])),
            (5, _) => drop(parts.splice(at..parts.len().min(at + 1), [word])),
            (6, _) => parts.insert(at, word),
            (7, _) => parts.extend([word, Words::plain(self.random)]),
            _ => parts.push(word),
        }
        parts.truncate(10);
        parts.join(" ")
    }

    fn vary_input(&mut self, tool: &str, input: &mut Value) {
        let Some(schema) = self.stock.schema_of(tool) else {
            let word = self.words.any(self.random);
            let tail = if tool == "bash" && self.random.bool() {
                format!(" {}", self.words.any(self.random))
            } else {
                String::new()
            };
            return *input = input_of_pis(tool, Some(&(word + &tail)));
        };
        for _ in 0..self.random.usize(1..4) {
            self.vary_object(schema, schema, input);
        }
    }

    fn vary_object(&mut self, root: &Value, schema: &Value, object: &mut Value) {
        let (Some(properties), Some(fields)) =
            (schema["properties"].as_object(), object.as_object_mut())
        else {
            return;
        };
        let keys: Vec<_> = properties.keys().map(String::as_str).collect();
        // A word of the condition may be one of a property's constants.
        let word = self.words.own(self.random).map(Value::from);
        if let Some((key, word)) = word.and_then(|word| {
            Some((keys.iter().find(|key| constants_of(&properties[**key]).contains(&word))?, word))
        }) {
            return drop(fields.insert((*key).to_owned(), word));
        }
        let named = self.words.named(&keys, self.random).filter(|_| self.random.u8(..4) > 0);
        let present = self
            .random
            .choice(fields.keys().cloned().collect::<Vec<_>>())
            .filter(|_| self.random.bool());
        let Some(key) = named
            .map(str::to_owned)
            .or(present)
            .or_else(|| self.random.choice(&keys).map(|key| (*key).to_owned()))
        else {
            return;
        };
        let Some(property) = properties.get(&key) else { return };
        let is_required =
            schema["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
        let inner = fields.get_mut(&key).and_then(|field| match field {
            Value::Array(items) => Some((&property["items"], items.first_mut()?)),
            _ => Some((property, field)),
        });
        match (self.random.u8(..6), inner) {
            (0, Some(_)) if !is_required => drop(fields.shift_remove(&key)),
            (1..5, Some((schema, field))) if schema["properties"].is_object() => {
                self.vary_object(root, schema, field)
            }
            _ => drop(fields.insert(key.clone(), self.value(root, &key, property))),
        }
    }

    fn value(&mut self, root: &Value, key: &str, schema: &Value) -> Value {
        let examples: Vec<_> = self
            .vocabulary
            .documents
            .objects
            .iter()
            .filter_map(|example| example.get(key))
            .collect();
        if let Some(example) = self.random.choice(examples).filter(|_| self.random.u8(..3) == 0) {
            return example.clone();
        }
        let values = [
            Values::Plain,
            Values::Plain,
            Values::Plain,
            Values::Plain,
            Values::Other,
            Values::Empty,
            Values::Odd,
        ][self.random.usize(..7)];
        let filling = Filling {
            values,
            has_optional: self.random.u8(..4) == 0,
            choice: self.random.usize(..840),
        };
        let mut value = filling.fill_property(root, key, schema);
        let (text, schema) = match &mut value {
            Value::Array(items) => (items.first_mut(), &schema["items"]),
            other => (Some(other), schema),
        };
        if let Some(text) = text.filter(|text| {
            text.is_string() && constants_of(schema).is_empty() && self.random.u8(..3) > 0
        }) {
            *text = self.text(key, schema).into();
        }
        value
    }

    fn text(&mut self, key: &str, schema: &Value) -> String {
        let description = schema["description"].as_str().unwrap_or_default();
        let quoted: Vec<_> = description
            .split(['\'', '"', '`'])
            .skip(1)
            .step_by(2)
            .filter(|word| word.len() < 40)
            .collect();
        match self.random.choice(quoted) {
            _ if key.to_lowercase().ends_with("id") && self.random.u8(..4) > 0 => {
                recalled(self.random.usize(..2))
            }
            Some(word) if self.random.bool() => word.to_owned(),
            _ => self.words.any(self.random),
        }
    }
}
