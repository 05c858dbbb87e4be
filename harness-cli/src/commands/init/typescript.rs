//! A first test in TypeScript, made from a scenario that has passed.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

const LINE_WIDTH: usize = 100;

/// The project's test runner, and whether its files are ES modules.
pub(super) struct Project {
    runner: &'static str,
    is_module: bool,
}

impl Project {
    /// From its `package.json`, and from those of the workspace around it.
    pub(super) fn at(folder: &Path) -> Self {
        let read = |folder: &Path| {
            super::find::manifest(folder).ok().filter(|manifest| !manifest.is_null())
        };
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
        Self {
            runner: manifests.iter().find_map(runner_of).unwrap_or("node:test"),
            is_module: manifests.first().is_some_and(|manifest| manifest["type"] == "module"),
        }
    }

    /// The test's file, without its folder.
    pub(super) fn file_name(&self, name: &str) -> PathBuf {
        // Node goes by the ending, or else by `type`.
        let ending = if self.runner == "node:test" && !self.is_module { "mts" } else { "ts" };
        format!("{name}.test.{ending}").into()
    }

    /// What runs the tests.
    pub(super) fn command(&self) -> &'static str {
        match self.runner {
            "vitest" => "npx vitest",
            "bun:test" => "bun test",
            _ => "node --test",
        }
    }

    /// The text of a test that does what `scenario` does, with the extension at this path from the project.
    pub(super) fn test(&self, mut scenario: Map<String, Value>, extension: &str) -> String {
        let mut take = |key| scenario.shift_remove(key).unwrap_or_default();
        let (name, script, expect) = (take("name"), take("script"), take("expect"));
        scenario["extensions"] = [extension.replace("{{", r"\{{")].into();
        let mut body = vec![format!("const pi = await startPi({});", literal(&scenario.into(), 1))];
        body.extend(
            script
                .as_array()
                .into_iter()
                .flatten()
                .map(|entry| format!("await pi.run({});", literal(entry, 1))),
        );
        body.extend([
            "await pi.close();".to_owned(),
            format!("pi.expect({});", literal(&expect, 1)),
        ]);
        // The first run may have to install Pi, and to compile the extension.
        let limit = if self.runner == "node:test" { "" } else { ", 120_000" };
        format!(
            "import {{ test }} from {:?};\nimport {{ startPi }} from \"pi-harness\";\n\ntest({name}, async () => {{\n  {}\n}}{limit});\n",
            self.runner,
            body.join("\n  ")
        )
    }
}

/// `value` as source, on one line if it fits.
fn literal(value: &Value, depth: usize) -> String {
    let key = |key: &str| {
        let is_plain =
            key.chars().all(|character| character.is_ascii_alphabetic() || character == '$');
        if is_plain { key.to_owned() } else { Value::from(key).to_string() }
    };
    let (open, parts, close): (_, Vec<_>, _) = match value {
        Value::Array(items) => {
            ("[", items.iter().map(|item| literal(item, depth + 1)).collect(), "]")
        }
        Value::Object(fields) => (
            "{ ",
            fields
                .iter()
                .map(|(name, value)| format!("{}: {}", key(name), literal(value, depth + 1)))
                .collect(),
            " }",
        ),
        scalar => return scalar.to_string(),
    };
    let line = format!("{open}{}{close}", parts.join(", "));
    if !line.contains('\n')
        && 2 * depth + line.len() < LINE_WIDTH - "const pi = await startPi();".len()
    {
        return line;
    }
    let indent = "  ".repeat(depth);
    let lines: String = parts.iter().map(|part| format!("{indent}  {part},\n")).collect();
    format!("{}\n{lines}{indent}{}", open.trim(), close.trim())
}
