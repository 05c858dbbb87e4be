//! Compares what a package shows, and which tools are active, with and without a reload.

use std::collections::BTreeMap;

use harness_core::internal::head;
use harness_core::prelude::*;

use super::watched::Watched;
use crate::probe::{BYSTANDER, Sighting};
use crate::trial::Action;

const TOOLS: &str = "the active tools";

/// The active tools, and the call that set each status and widget, under their names in a message.
#[derive(PartialEq)]
struct Shown(BTreeMap<String, Value>);

struct Comparison<'a> {
    pi: &'a mut Watched,
    /// A reload clears the statuses and widgets, so the UI calls before this one no longer count.
    from: usize,
}

pub(super) async fn compare(pi: &mut Watched, command: Option<&str>) {
    let mut comparison = Comparison { pi, from: 0 };
    // A step that fails ends the comparison, and is another rule's business.
    let _ = match command {
        Some(command) => comparison.after_command(command).await,
        None => comparison.after_tree().await,
    };
}

impl Comparison<'_> {
    async fn take(&mut self, step: Action) -> Option<Shown> {
        if step == Action::Reload {
            self.from = self.pi.pi.events().ui.len();
        }
        self.pi.act(&step.into()).await;
        let mut tools = self.pi.pi.state().await.ok()?.active_tools;
        tools.retain(|tool| tool != BYSTANDER);
        tools.sort();
        let mut shown = BTreeMap::from([(TOOLS.to_owned(), json!(tools))]);
        for call in self.pi.pi.events().ui.iter().skip(self.from) {
            let noun = match &*call.method {
                "setStatus" => "status",
                "setWidget" => "widget",
                _ => continue,
            };
            let name = format!("the {noun} `{}`", call.args.first()?.as_str()?);
            match call.args.get(1).filter(|content| !content.is_null()) {
                Some(_) => shown.insert(name, json!({ "method": call.method, "args": call.args })),
                None => shown.remove(&name),
            };
        }
        Some(Shown(shown))
    }

    /// What a reload alone keeps is derived from the conversation, so it must follow a move in the tree.
    async fn after_tree(&mut self) -> Option<()> {
        self.take(Action::MarkedTurn).await?;
        let (before, reloaded) = (self.take(Action::Turn).await?, self.take(Action::Reload).await?);
        let moved = self.take(Action::Tree).await?;
        let script = self.pi.run.script.clone();
        let right = self.take(Action::Reload).await?;
        let name =
            moved.differences(&right).find(|name| before.0.get(*name) == reloaded.0.get(*name))?;
        self.note(name, "a move in the tree", [&right, &moved], &right, script);
        None
    }

    async fn after_command(&mut self, text: &str) -> Option<()> {
        let command = || Action::Command(text.to_owned());
        let start = self.take(Action::Turn).await?;
        let (saved, always) = (self.saved(), self.pi.pi.events().ui.len());
        let (once, twice, thrice) =
            (self.take(command()).await?, self.take(command()).await?, self.take(command()).await?);
        // A passing notice may well be gone after a reload. What the package saves, or shows from the start, may not.
        let is_saved = self.saved() > saved;
        let at_start = &self.pi.pi.events().ui[..always];
        let keys: Vec<_> = at_start
            .iter()
            .filter_map(|call| Some(format!("`{}`", call.args.first()?.as_str()?)))
            .collect();
        let is_kept = |name: &&String| {
            is_saved || *name == TOOLS || keys.iter().any(|key| name.ends_with(key))
        };
        let changed: Vec<_> = start
            .differences(&once)
            .filter(is_kept)
            .filter(|name| once.0.get(*name) == thrice.0.get(*name))
            .collect();
        changed.first()?;
        let reloaded = self.take(Action::Reload).await?;
        if let Some(name) =
            changed.iter().find(|name| reloaded.0.get(**name) != thrice.0.get(**name))
        {
            self.note(name, text, [&reloaded, &thrice], &thrice, self.pi.run.script.clone());
            return None;
        }
        let again = self.take(command()).await?;
        let name = changed.iter().find(|name| again.0.get(**name) != twice.0.get(**name))?;
        self.note(
            name,
            &format!("{text} is used before it and again after it"),
            [&again, &twice],
            &twice,
            self.pi.run.script.clone(),
        );
        None
    }

    /// How much the package has saved.
    fn saved(&mut self) -> usize {
        self.pi.gather();
        let files = self
            .pi
            .run
            .sightings
            .iter()
            .filter(|(_, sighting)| matches!(sighting, Sighting::SettingsWritten { .. }));
        self.pi.pi.events().entries.len() + files.count()
    }

    /// After `script`, the thing called `name` should have been as in `right`.
    fn note(
        &mut self,
        name: &str,
        after: &str,
        [with, without]: [&Shown; 2],
        right: &Shown,
        mut script: Vec<Value>,
    ) {
        let describe = |shown: &Shown| match shown.0.get(name) {
            Some(value) => {
                head(&if name == TOOLS { value } else { &value["args"][1] }.to_string(), 200)
            }
            None => "none".to_owned(),
        };
        let script = right.0.get(name).and_then(|wanted| {
            if name == TOOLS {
                let tools = wanted.as_array()?;
                let all: Vec<_> = tools.iter().map(|tool| json!({ "$contains": tool })).chain([json!({ "$len": tools.len() })]).collect();
                script.push(json!({ "when": "Hello", "then": [{ "says": "Done.", "sees": { "tools": { "$all": all } } }] }));
            } else {
                script.last_mut()?["expect"] = json!({ "ui": { "$contains": wanted } });
            }
            Some(script)
        });
        let (what, after) = (name.to_owned(), after.to_owned());
        self.pi.note_sighting(Sighting::ReloadChanged {
            what,
            after,
            with: describe(with),
            without: describe(without),
            script,
        });
    }
}

impl Shown {
    fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.0.keys().chain(other.0.keys()).filter(|name| self.0.get(*name) != other.0.get(*name))
    }
}
