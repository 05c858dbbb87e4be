//! What the package offers to be done, as far as the trials have shown it.

use std::collections::{BTreeMap, BTreeSet};

use harness_core::prelude::*;
use harness_driver::ToolInfo;

use crate::arguments::ORDINARY_FILE;
use crate::observation::Observation;
use crate::probe::{Command, Controls, Sighting};
use crate::trial::{Source, made_up_json};

#[derive(Default)]
pub(super) struct Stock {
    pub(super) tools: Vec<ToolInfo>,
    pub(super) controls: Controls,
    /// The paths of the properties that the package missed in the JSON of each source.
    pub(super) wanted: BTreeMap<Source, BTreeSet<Vec<String>>>,
}

/// What a trial has added to the stock.
#[derive(Default)]
pub(super) struct News {
    pub(super) tools: Vec<ToolInfo>,
    pub(super) controls: Controls,
    /// Each source of which more is wanted, with the step that wanted it.
    pub(super) wanted: BTreeMap<Source, usize>,
}

impl Stock {
    pub(super) fn add(&mut self, run: &Observation) -> News {
        let tools = added(&mut self.tools, &run.tools, |tool| tool.name.clone());
        let mut news = News { tools, ..News::default() };
        for (moment, sighting) in run.sightings() {
            match sighting {
                Sighting::Controls {
                    controls: Controls { commands, shortcuts, flags, models },
                } => {
                    let known = &mut self.controls;
                    news.controls = Controls {
                        commands: added(&mut known.commands, commands, |command| {
                            command.name.clone()
                        }),
                        shortcuts: added(&mut known.shortcuts, shortcuts, Clone::clone),
                        flags: added(&mut known.flags, flags, |flag| flag.name.clone()),
                        models: added(&mut known.models, models, Clone::clone),
                    };
                }
                Sighting::Offered { command: Command { name, completions } } => {
                    for command in
                        self.controls.commands.iter_mut().filter(|known| known.name == *name)
                    {
                        added(&mut command.completions, completions, Clone::clone);
                    }
                }
                Sighting::Lacked { text, path } => {
                    let given = |source: &Source| {
                        made_up_json(run.setup.answers.get(source).unwrap_or(&json!({})))
                    };
                    let sources = moment
                        .sources()
                        .into_iter()
                        .chain(run.at(0).sources())
                        .map(|(source, _)| source);
                    let has_it = |source: &Source| {
                        matches!(source, Source::Server(_))
                            || run.setup.answers.contains_key(source)
                    };
                    for source in sources.filter(|source| has_it(source) && given(source) == *text)
                    {
                        if self.wanted.entry(source.clone()).or_default().insert(path.clone()) {
                            news.wanted.insert(source, moment.step);
                        }
                    }
                }
                _ => {}
            }
        }
        news
    }

    pub(super) fn schema_of(&self, tool: &str) -> Option<&Value> {
        self.tools.iter().find(|known| known.name == tool).map(|known| &known.parameters)
    }
}

/// Adds those of `seen` that `known` lacks, and gives them.
fn added<T: Clone>(known: &mut Vec<T>, seen: &[T], key: impl Fn(&T) -> String) -> Vec<T> {
    let keys: BTreeSet<_> = known.iter().map(&key).collect();
    let new: Vec<_> = seen.iter().filter(|one| !keys.contains(&key(one))).cloned().collect();
    known.extend(new.clone());
    new
}

/// Pi's own tools that are active by default.
pub(super) const PIS_TOOLS: [&str; 4] = ["bash", "read", "write", "edit"];

/// A call of one of Pi's own tools, with `word` as its command or its path.
pub(super) fn input_of_pis(tool: &str, word: Option<&str>) -> Value {
    let path = word.unwrap_or(ORDINARY_FILE);
    match tool {
        "bash" => json!({ "command": word.unwrap_or("ls") }),
        "write" => json!({ "path": word.unwrap_or("new.txt"), "content": "A new note.\n" }),
        "edit" => {
            json!({ "path": path, "edits": [{ "oldText": "on alpha", "newText": "about alpha" }] })
        }
        _ => json!({ "path": path }),
    }
}
