//! Writes the same tests in each of the forms that are compared.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use harness_process::Toolchain;
use harness_process::internal::link;
use harness_process::internal::write_file;
use serde_json::json;

use crate::lint::npm_tools;
use crate::shell::root;

const FILES: usize = 10;

pub(super) fn scenario(name: &str) -> serde_json::Value {
    json!({
        "name": name,
        "extensions": ["{{pi}}/examples/extensions/todo.ts", "{{pi}}/examples/extensions/permission-gate.ts"],
        "mockTools": { "bash": "ran {{input.command}}" },
        "script": [{ "when": "Go", "then": [
            { "calls": "todo", "with": { "action": "add", "text": name } },
            { "calls": "bash", "with": { "command": "ls" } },
            { "says": "Done." },
        ] }],
        "expect": { "toolCalls": [{ "text": format!("Added todo #1: {name}") }, { "text": "ran ls" }] },
    })
}

pub(super) fn scenarios(parent: &Path, tests: usize) -> Result<PathBuf> {
    let folder = parent.join(format!("scenarios-{tests}"));
    for file in 0..FILES {
        let tests: Vec<_> =
            (0..tests / FILES).map(|test| scenario(&format!("item {file}.{test}"))).collect();
        write_file(&folder.join(format!("{file}.pi.json")), json!({ "tests": tests }).to_string())?;
    }
    Ok(folder)
}

/// A project with vitest, Pi and the baseline's helper, and no test yet.
pub(super) fn vitest_project(folder: PathBuf, toolchain: &Toolchain) -> Result<PathBuf> {
    write_file(&folder.join("package.json"), r#"{ "type": "module" }"#)?;
    fs::copy(root().join("xtask/bench/session.mjs"), folder.join("session.mjs"))?;
    fs::create_dir(folder.join("node_modules"))?;
    link(npm_tools()?.join("vitest"), folder.join("node_modules/vitest"))?;
    crate::client::use_pi(&folder, toolchain)?;
    Ok(folder)
}

pub(super) fn vitest(parent: &Path, toolchain: &Toolchain) -> Result<PathBuf> {
    let folder = vitest_project(parent.join("vitest"), toolchain)?;
    let test = r#"import { expect, test } from "vitest";
import { runWorkload } from "./session.mjs";
test.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])("item %i", async (item) => {
  expect(await runWorkload(`${item}`)).toEqual([`Added todo #1: ${item}`, "ran ls"]);
}, 60_000);
"#;
    (0..FILES).try_for_each(|file| write_file(&folder.join(format!("{file}.test.mjs")), test))?;
    // The floor: the same sessions on Pi's quickest entry, with no test runner and no isolation.
    let helper = fs::read_to_string(folder.join("session.mjs"))?
        .replace(r#""@earendil-works/pi-coding-agent""#, &json!(toolchain.pi().sdk()).to_string())
        .replace(
            r#""@earendil-works/pi-ai""#,
            r#""./node_modules/@earendil-works/pi-ai/dist/utils/event-stream.js""#,
        );
    let repeat = r#"for (let n = 0; n < 50; n++) if ((await runWorkload("a"))[1] !== "ran ls") process.exit(1);"#;
    write_file(&folder.join("bare.mjs"), helper + repeat)?;
    Ok(folder)
}

/// A project with the packages installed, and the workload for each of the client's two entry points.
pub(super) fn client(folder: PathBuf, binary: &Path, toolchain: &Toolchain) -> Result<PathBuf> {
    crate::client::make_project(&folder, binary)?;
    crate::client::use_pi(&folder, toolchain)?;
    let config = r#"import { piHarness } from "pi-harness/vitest"; export default { plugins: [piHarness()] };"#;
    write_file(&folder.join("shared.config.mjs"), config)?;
    let extensions =
        json!(["todo.ts", "permission-gate.ts"].map(|name| toolchain.pi().example(name)));
    for (kind, start, results) in [
        ("isolated", "startPi", "(await pi.close()).toolCalls"),
        ("in-process", "createTestSession", "(pi.dispose(), pi.events.toolResults)"),
    ] {
        let test = format!(
            r#"import {{ expect, test }} from "vitest";
import {{ calls, says, {start}, when }} from "pi-harness";
test.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])("item %i", async (item) => {{
  const pi = await {start}({{ extensions: {extensions}, mockTools: {{ bash: ({{ command }}) => `ran ${{command}}` }} }});
  await pi.run(when("Go", [calls("todo", {{ action: "add", text: `${{item}}` }}), calls("bash", {{ command: "ls" }}), says("Done.")]));
  expect({results}.map(({{ text }}) => text)).toEqual([`Added todo #1: ${{item}}`, "ran ls"]);
}}, 60_000);
"#
        );
        (0..FILES).try_for_each(|file| {
            write_file(&folder.join(format!("{kind}-{file}.test.mjs")), &test)
        })?;
    }
    let empty = r#"import { test } from "vitest";
test.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])("item %i", () => {});
"#;
    (0..FILES)
        .try_for_each(|file| write_file(&folder.join(format!("empty-{file}.test.mjs")), empty))?;
    Ok(folder)
}

/// A crate of a user's, with Cargo's default profile.
pub(super) fn rust_crate(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("rust");
    let manifest = format!(
        "[package]\nname = \"workload\"\nedition = \"2024\"\n\n[dev-dependencies]\nharness-session.path = {:?}\n\
         tokio = {{ version = \"1\", features = [\"macros\", \"rt\"] }}\n\n[workspace]\n",
        root().join("harness-session")
    );
    write_file(&folder.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let shared = r#"use harness_session::*;

async fn workload(item: &str) -> Result<(), Error> {
    let builder = TestSession::builder().example("todo.ts").example("permission-gate.ts");
    let mut pi = builder.mock_tool_result("bash", "ran ls").start().await?;
    let add = calls("todo", json!({ "action": "add", "text": item }));
    pi.run([when("Go", [add, calls("bash", json!({ "command": "ls" })), says("Done.")])]).await?;
    let results = json!([{ "text": format!("Added todo #1: {item}") }, { "text": "ran ls" }]);
    pi.close().await?.expect(json!({ "toolCalls": results }))
}
"#;
    let test = |n| {
        format!(
            "#[tokio::test]\nasync fn item_{n}() -> Result<(), Error> {{ workload(\"{n}\").await }}\n"
        )
    };
    write_file(
        &folder.join("tests/workload.rs"),
        shared.to_owned() + &(0..100).map(test).collect::<String>(),
    )?;
    Ok(folder)
}

pub(super) fn long_script(parent: &Path, turns: usize) -> Result<PathBuf> {
    let script: Vec<_> = (0..turns)
        .map(|turn| json!({ "when": format!("Turn {turn}"), "then": [{ "says": "Yes." }] }))
        .collect();
    single(
        parent,
        &format!("turns-{turns}"),
        json!({ "script": script, "expect": { "messages": { "$len": 2 * turns } } }),
    )
}

pub(super) fn large_result(parent: &Path, megabytes: usize) -> Result<PathBuf> {
    let length = megabytes * 1_000_000;
    let call = json!({ "calls": "bash", "with": { "command": "cat" }, "expect": { "text": { "$len": length } } });
    let scenario = json!({ "mockTools": { "bash": "x".repeat(length) }, "script": [{ "when": "Go", "then": [call, { "says": "Done." }] }] });
    single(parent, &format!("result-{megabytes}"), scenario)
}

fn single(parent: &Path, name: &str, mut scenario: serde_json::Value) -> Result<PathBuf> {
    scenario["timeoutMs"] = 600_000.into();
    scenario["model"] = json!({ "contextWindow": 100_000_000 });
    let path = parent.join(format!("{name}.pi.json"));
    write_file(&path, scenario.to_string())?;
    Ok(path)
}

pub(super) fn package(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("package");
    let manifest = json!({ "name": "sound", "version": "1.0.0", "type": "module", "pi": { "extensions": ["./gate.ts"] } });
    write_file(&folder.join("package.json"), manifest.to_string())?;
    fs::copy(root().join("examples/gate/gate.ts"), folder.join("gate.ts"))?;
    Ok(folder)
}
