//! Writes a scenario as a test for the project's own test runner.

mod plug_in;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

use harness_process::internal::{Context, RealPath, write_file};
use harness_scenario::document::Document;
use serde_json::{Map, Value};

pub(crate) use self::plug_in::PlugIn;
use self::source::Source;
use super::manifest::manifest;
use super::paths::relative;
use crate::exit::Fatal;

/// The project's test runner, and whether its files are ES modules.
pub(crate) struct Project {
    /// Where its tests are run from.
    folder: PathBuf,
    runner: &'static str,
    is_module: bool,
}

impl Project {
    /// The one in the current folder, from its `package.json` and from those of the workspace around it.
    pub(crate) fn here() -> Result<Self, Fatal> {
        let folder = Path::new(".").real().cannot("find", "the current folder")?;
        let read = |folder: &Path| manifest(folder).ok().filter(|manifest| !manifest.is_null());
        let manifests: Vec<Value> = folder.ancestors().filter_map(read).collect();
        let runner_of = |manifest: &Value| {
            let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
            let has_vitest = ["devDependencies", "dependencies"]
                .iter()
                .any(|list| !manifest[list]["vitest"].is_null());
            match script {
                _ if script.contains("bun test") => Some("bun:test"),
                _ if script.contains("--test") => Some("node:test"),
                _ => (has_vitest || script.contains("vitest")).then_some("vitest"),
            }
        };
        Ok(Self {
            runner: manifests.iter().find_map(runner_of).unwrap_or("node:test"),
            is_module: manifests.first().is_some_and(|manifest| manifest["type"] == "module"),
            folder,
        })
    }

    /// The test's file, without its folder.
    pub(crate) fn file_name(&self, name: &str) -> PathBuf {
        // Node goes by the ending, or else by `type`.
        let ending = if self.runner == "node:test" && !self.is_module { "mts" } else { "ts" };
        format!("{name}.test.{ending}").into()
    }

    /// What runs the tests.
    pub(crate) fn command(&self) -> &'static str {
        match self.runner {
            "vitest" => "npx vitest",
            "bun:test" => "bun test",
            _ => "node --test",
        }
    }

    /// The text of a test that does what the scenario `yaml` would do in `file`, whose folder must exist.
    pub(crate) fn test(&self, yaml: &str, file: &Path) -> Result<String, Fatal> {
        let mut scenario: Map<String, Value> = serde_json::from_value(
            Document::parse(Path::new("a.pi.yaml"), yaml.as_bytes())?.root.to_value(),
        )?;
        let parent = self.folder.join(file).with_file_name("");
        self.move_paths(&mut scenario, &parent.real().cannot("find", &parent)?);
        let stem = file.file_name().unwrap_or_default().to_string_lossy();
        let mut take = |key| scenario.shift_remove(key);
        let name = take("name").unwrap_or_else(|| stem.split('.').next().into());
        let (script, modes) = (take("script").unwrap_or_default(), take("modes"));
        ["$schema", "version", "description"].into_iter().for_each(|key| drop(take(key)));
        // What only the shutdown decides, or what excuses an error, has to be known from the start.
        let is_early = |pattern: &Value| {
            let mut fields = pattern.as_object().into_iter().flatten();
            fields.all(|(field, _)| {
                matches!(field.as_str(), "tools" | "commands" | "toolSequence" | "ui")
            })
        };
        let expect =
            scenario.get("expect").is_some_and(is_early).then(|| scenario.shift_remove("expect"));

        let mut source = Source::default();
        let modes =
            modes.as_ref().and_then(Value::as_array).map_or(&[Value::Null][..], Vec::as_slice);
        let tests = modes.iter().map(|mode| {
            let mode = Some(mode).filter(|mode| !mode.is_null() && *mode != "session");
            let options = mode
                .map(|mode| ("mode".to_owned(), mode.clone()))
                .into_iter()
                .chain(scenario.clone());
            let mut body = vec![format!(
                "await using pi = await startPi({});",
                source.value(&options.collect())
            )];
            let entries = script.as_array().into_iter().flatten();
            body.extend(entries.map(|entry| format!("await pi.run({});", source.entry(entry))));
            body.extend(
                expect
                    .iter()
                    .flatten()
                    .map(|pattern| format!("pi.expect({});", source.value(pattern))),
            );
            let name = match mode.and_then(Value::as_str).filter(|_| modes.len() > 1) {
                Some(mode) => format!("{} ({mode})", name.as_str().unwrap_or_default()).into(),
                None => name.clone(),
            };
            // The first run may have to install Pi, and to compile the extension.
            let limit = if self.runner == "node:test" { "" } else { ", 120_000" };
            format!("\ntest({name}, async () => {{\n  {}\n}}{limit});\n", body.join("\n  "))
        });
        let tests: String = tests.collect();
        Ok(format!(
            "{}import {{ test }} from {:?};\nimport {{ {} }} from \"pi-harness\";\n{tests}",
            opening_comment(yaml),
            self.runner,
            source.imports()
        ))
    }

    /// Turns scenario files that were just written into tests, and gives their paths.
    pub(crate) fn replace_scenarios(
        &self,
        files: Vec<String>,
        name_their_package: bool,
    ) -> Result<Vec<String>, Fatal> {
        if !name_their_package && !files.is_empty() {
            eprintln!(
                "note: a TypeScript test needs the package in a folder, so these are scenario files"
            );
            return Ok(files);
        }
        let replace = |file: &String| {
            let stem = file.trim_end_matches(".pi.yaml");
            let numbered = (2..).map(|number| format!("{stem}-{number}"));
            let mut paths =
                [stem.to_owned()].into_iter().chain(numbered).map(|name| self.file_name(&name));
            let path = paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
            write_file(&path, self.test(&fs::read_to_string(file).cannot("read", file)?, &path)?)?;
            fs::remove_file(file).cannot("remove", file)?;
            Ok(harness_core::internal::slashed(path))
        };
        files.iter().map(replace).collect()
    }

    /// A scenario's paths start from its own folder, and a test's from the project's.
    fn move_paths(&self, scenario: &mut Map<String, Value>, from: &Path) {
        for (_, value) in scenario
            .iter_mut()
            .filter(|(key, _)| matches!(key.as_str(), "extensions" | "skills" | "fixture"))
        {
            let paths = match value {
                Value::Array(paths) => paths.as_mut_slice(),
                path => std::slice::from_mut(path),
            };
            for path in paths {
                let written = path.as_str().unwrap_or_default().replace(r"\{{", "{{");
                if let Ok(real) =
                    from.join(&written).real().map(|real| relative(&real, &self.folder))
                    && Path::new(&written).is_relative()
                {
                    *path = real.replace("{{", r"\{{").into();
                }
            }
        }
    }
}

/// The comment at the top of a scenario, without the line that is for YAML editors.
fn opening_comment(yaml: &str) -> String {
    let lines = yaml.lines().map_while(|line| line.strip_prefix('#'));
    let lines = lines.filter(|line| !line.contains("yaml-language-server"));
    // JavaScript ends a comment at these too.
    lines.map(|line| format!("//{}\n", line.replace(['\r', '\u{2028}', '\u{2029}'], " "))).collect()
}
