//! A scenario that shows a finding.

mod keys;

use std::path::{Path, PathBuf};

use harness_core::{Error, Failure};
use harness_document::Node;
use harness_process::internal::write_file;
use serde_json::{Map, Value, json};

use crate::arguments::{HUGE_FILE, huge_text};
use crate::observation::Observation;
use crate::probe::Sighting;
use crate::trial::{Action, MODEL_KEY};

/// A scenario that fails on the package as it is, and passes once the fault is fixed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reproduction {
    keys: Map<String, Value>,
    /// The source of an extension that loads before the package.
    helper: Option<&'static str>,
    needs_huge_file: bool,
    /// A scenario is not contained, so one that could do harm is not offered.
    pub(crate) is_harmless: bool,
}

impl Reproduction {
    /// Does again what was done in `run`.
    pub(crate) fn of(run: &Observation) -> Self {
        let mut keys = keys::of(run);
        let script = Value::from(run.script.clone());
        let is_large = run.record.tool_calls.iter().any(|call| call.text.len() > 10_000);
        let needs_huge_file = run.is_deep() && (is_large || script.to_string().contains(HUGE_FILE));
        keys.insert("script".to_owned(), script);
        Self { keys, helper: None, needs_huge_file, is_harmless: is_harmless(run) }
    }

    /// Also lets ten minutes pass, in which the timers that the check fired early fall due.
    pub(crate) fn with_timers(run: &Observation) -> Self {
        let again = Self::of(run);
        if !run.setup.mode.is_interactive() {
            return again;
        }
        let touched = run.sightings().filter_map(|(_, sighting)| {
            let Sighting::WatcherFired { path } = sighting else { return None };
            let path = run.name_of(path)?;
            let (start, path) = path.strip_prefix("~/").map_or(("./", &*path), |path| ("~/", path));
            let path = format!("{start}'{}'", path.replace('\'', r"'\''"));
            let command =
                format!("if [ -d {path} ]; then : > {path}/changed; else echo >> {path}; fi");
            Some([json!({ "do": "bash", "command": command }), json!({ "do": "wait", "ms": 300 })])
        });
        again.with(json!({ "clock": "2030-01-01T09:00:00Z" })).with_script(|script| {
            script.extend(touched.flatten());
            script.push(json!({ "do": "advance", "ms": 600_000 }));
        })
    }

    /// Also expects that no call of `tool` matches the pattern `call`.
    pub(crate) fn with_no_call(self, tool: &str, mut call: Value) -> Self {
        call["toolName"] = tool.into();
        self.with(json!({ "propagateErrors": false, "expect": { "toolCalls": { "$none": call } } }))
    }

    /// Sets these keys.
    pub(crate) fn with(mut self, keys: Value) -> Self {
        self.keys.extend(keys.as_object().cloned().unwrap_or_default());
        self
    }

    pub(crate) fn with_script(mut self, change: impl FnOnce(&mut Vec<Value>)) -> Self {
        self.keys.get_mut("script").and_then(Value::as_array_mut).map(change);
        self
    }

    pub(crate) fn with_helper(self, source: &'static str) -> Self {
        Self { helper: Some(source), ..self }
    }

    /// Writes `NAME.pi.yaml` in `folder`, with the files that it needs, and gives its path.
    ///
    /// `title` is its name in reports, and `package` is the package's path from `folder`. A file that is
    /// there already stays, and the new one gets a number.
    pub fn save(
        &self,
        folder: &Path,
        name: &str,
        title: &str,
        package: Option<&str>,
    ) -> Result<PathBuf, Error> {
        let mut names = (1..)
            .map(|number| if number == 1 { name.to_owned() } else { format!("{name}-{number}") });
        let is_free = |name: &String| {
            [".pi.yaml", ".helper.ts", ".files"]
                .iter()
                .all(|ending| !folder.join(format!("{name}{ending}")).exists())
        };
        let name = names.find(is_free).unwrap_or_default();
        let helper = self.helper.map(|source| (format!("{name}.helper.ts"), source));
        let extensions: Vec<_> = helper
            .iter()
            .map(|(file, _)| format!("./{file}"))
            .chain(package.map(str::to_owned))
            .collect();
        let mut scenario = json!({ "extensions": extensions });
        if self.needs_huge_file {
            write_file(&folder.join(format!("{name}.files/{HUGE_FILE}")), huge_text())?;
            scenario["fixture"] = format!("./{name}.files").into();
        }
        self.keys.iter().for_each(|(key, value)| scenario[key] = value.clone());
        let mut named = json!({ "name": title });
        literal(scenario)
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| named[key] = value.clone());
        helper.iter().try_for_each(|(file, source)| write_file(&folder.join(file), source))?;
        let hint = if package.is_some() {
            ""
        } else {
            "# It names no package, so run it with `pi-harness verify PACKAGE --smoke FILE`.\n"
        };
        let path = folder.join(format!("{name}.pi.yaml"));
        write_file(
            &path,
            hint.to_owned() + &Node::from_value(&named).map_err(Failure::from)?.to_yaml(),
        )?;
        Ok(path)
    }
}

/// Whether no made-up input could lead a real program or a write out of the run's folders.
fn is_harmless(run: &Observation) -> bool {
    let mut is_risky = false;
    for step in &run.steps {
        step.with_texts(&mut |text| {
            let mut arguments =
                text.split(' ').skip(matches!(step.action, Action::Command(_)).into());
            is_risky |= text.contains([';', '&', '|', '>', '`'])
                || arguments.any(|word| word.starts_with(['/', '~']) || word.starts_with(".."));
        });
    }
    let reaches_out =
        |sighting: &Sighting| matches!(sighting, Sighting::Program { .. } | Sighting::WroteOutside);
    !is_risky || !run.sightings().any(|(_, sighting)| reaches_out(sighting))
}

/// `value` with no text that a scenario would take for a variable.
fn literal(value: Value) -> Value {
    let escape = |text: &str| {
        let ours = [MODEL_KEY, keys::OTHER_HOME].into_iter();
        ours.fold(text.replace("{{", r"\{{"), |text, own| text.replace(&format!(r"\{own}"), own))
    };
    match value {
        Value::String(text) => escape(&text).into(),
        Value::Array(items) => items.into_iter().map(literal).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (escape(&key), literal(value))).collect()
        }
        other => other,
    }
}
