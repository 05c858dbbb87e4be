//! Freezes a release's TypeScript API: its declarations, a program that compares each export with today's, and the
//! examples of its manual. `npm/tests/released.test.mjs` compiles and runs them.

use std::fs;
use std::path::Path;

use anyhow::Result;
use harness_process::internal::link;
use harness_process::internal::write_file;
use serde_json::Value;

use crate::lint::npm_tools;
use crate::shell::{command, run};

pub(super) fn freeze(checkout: &Path, header: &str, out: &Path) -> Result<()> {
    // The first release had no client.
    if !checkout.join("npm/tsconfig.json").exists() {
        return Ok(());
    }
    link(npm_tools()?, checkout.join("xtask/js/node_modules"))?;
    let options =
        ["--project", "npm/tsconfig.json", "--emitDeclarationOnly", "--removeComments", "--outDir"];
    let compiled = checkout.join("npm/lib");
    run(command(npm_tools()?.join(".bin/tsc"), &options).arg(&compiled).current_dir(checkout))?;

    let manifest: Value = serde_json::from_slice(&fs::read(checkout.join("npm/package.json"))?)?;
    let mut program = format!("{header}import type {{ Expect, Lost }} from \"../lost.js\";\n");
    for (index, (entry, files)) in manifest["exports"].as_object().into_iter().flatten().enumerate()
    {
        let Some(file) = files["types"].as_str().and_then(|file| file.strip_prefix("./lib/"))
        else {
            continue;
        };
        let declarations = keep_with_imports(&compiled, Path::new(file), &out.join("lib"))?;
        let (old, new) = (format!("Old{index}"), format!("New{index}"));
        program += &format!(
            "import type * as {old} from \"./lib/{}\";\nimport type * as {new} from \"pi-harness{}\";\n\
             export type Values{index} = Expect<Lost<typeof {old}, typeof {new}>>;\n",
            file.replace(".d.ts", ".js"),
            &entry[1..]
        );
        for name in type_names(&declarations) {
            // The generic ones are patterns, of which any instance shows the operators.
            let argument = if name == "Pattern" { "<{ a: string[]; b: number }>" } else { "" };
            program += &format!(
                "export type {name}{index} = Expect<Lost<{old}.{name}{argument}, {new}.{name}{argument}>>;\n"
            );
        }
    }
    write_file(&out.join("uses.ts"), program)?;
    write_file(&out.join("lib/package.json"), "{ \"type\": \"commonjs\" }\n")?;
    examples(checkout, &out.join("examples"))
}

/// Copies a file of declarations and those that it imports, and gives its text.
fn keep_with_imports(from: &Path, file: &Path, to: &Path) -> Result<String> {
    let text = fs::read_to_string(from.join(file))?;
    if !to.join(file).exists() {
        write_file(&to.join(file), &text)?;
        let imports = text.split('"').filter(|part| part.starts_with('.'));
        for import in imports.filter_map(|import| import.strip_suffix(".js")) {
            keep_with_imports(from, &file.with_file_name(format!("{import}.d.ts")), to)?;
        }
    }
    Ok(text)
}

/// The names that an entry point exports as types alone.
fn type_names(declarations: &str) -> Vec<&str> {
    let names =
        declarations.lines().filter_map(|line| line.strip_prefix("export ")).flat_map(|line| {
            let listed = line.split_once('{').and_then(|(_, rest)| rest.split_once("} from"));
            match (listed, line.strip_prefix("interface ").or(line.strip_prefix("type "))) {
                (Some((names, _)), all_are_types) => (names.split(',').map(str::trim))
                    .filter(|name| all_are_types.is_some() || name.starts_with("type "))
                    .filter_map(|name| name.rsplit(' ').next())
                    .collect(),
                (None, declared) => {
                    Vec::from_iter(declared.and_then(|rest| rest.split(' ').next()))
                }
            }
        });
    names.filter(|name| !name.is_empty()).collect()
}

/// Each TypeScript block of the manual that starts with a file's name.
fn examples(checkout: &Path, out: &Path) -> Result<()> {
    for page in super::pages(checkout)?.into_iter().chain([checkout.join("README.md")]) {
        for rest in fs::read_to_string(page)?.split("```ts\n// ").skip(1) {
            let block = rest.split("```").next().unwrap_or_default();
            let (name, code) = block.split_once('\n').unwrap_or_default();
            write_file(&out.join(name), code)?;
        }
    }
    Ok(())
}
