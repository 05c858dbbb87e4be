//! What Pi loads from an installed copy, and playbooks on it.

use harness_sandbox::*;

use crate::package;

const EXTENSION: &str = r#"
import { fileURLToPath } from "node:url";
export default function (pi) {
  const tool = (name) => pi.registerTool({
    name, label: name, description: name, parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [{ type: "text", text: import.meta.url }], details: {} }),
  });
  tool("where");
  pi.on("before_agent_start", () => tool("late"));
  pi.on("session_start", () => pi.registerCommand("hello", { handler: async () => {} }));
  pi.on("resources_discover", () => ({ skillPaths: [fileURLToPath(new URL("../extra", import.meta.url))] }));
}"#;

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Helps\n---\nHelp.\n")
}

#[tokio::test]
async fn all_that_a_package_brings_is_reported_with_every_mismatch_and_can_be_run() {
    let files = [
        ("extensions/a.ts", EXTENSION),
        ("skills/one/SKILL.md", &skill("one")),
        ("extra/two/SKILL.md", &skill("two")),
        ("prompts/review.md", "Review it."),
    ];
    let folder = package(json!({ "type": "module" }), &files);
    let installed = Package::new(folder.path()).install().await.unwrap();

    let expect = Expect::new().extensions(2).tool("late").tool("wher").skills(1);
    let verification = installed.verify(&expect).await.unwrap();
    let loaded = json!({
        "extensions": 1, "extensionErrors": [], "tools": ["where", "late"], "commands": ["hello"],
        "skills": 2, "prompts": 1, "themes": 0,
    });
    assert_eq!(json!(verification.loaded), loaded);
    let expected = "expectation: expected 2 extensions, but Pi loaded 1
expectation: expected the tool `wher`: did you mean `where`?
expectation: expected 1 skill, but Pi loaded 2";
    assert_eq!(verification.into_result().unwrap_err().to_string(), expected);

    let script = [when("Where?", [calls("where", json!({})), says("There.")])];
    let events = installed.smoke(TestCli::print(), script).await.unwrap();
    assert!(events.tool_calls[0].text.ends_with("/node_modules/@test/made/extensions/a.ts"));
}

#[tokio::test]
async fn a_package_of_one_theme_passes() {
    let toolchain = harness_process::Toolchain::resolve(&Default::default()).await.unwrap();
    let dark = toolchain.pi().dir.join("dist/modes/interactive/theme/dark.json");
    let mut theme: Value = serde_json::from_slice(&std::fs::read(dark).unwrap()).unwrap();
    theme["name"] = json!("dusk");
    let folder = package(json!({}), &[("themes/dusk.json", &theme.to_string())]);
    let installed = Package::new(folder.path()).install().await.unwrap();
    assert_eq!(installed.verify(&Expect::new()).await.unwrap().into_result().unwrap().themes, 1);
}

#[tokio::test]
async fn a_missing_entry_and_each_load_error_fail_together() {
    let manifest =
        json!({ "files": ["a.ts", "b.ts"], "pi": { "extensions": ["a.ts", "b.ts", "c.ts"] } });
    let files = [
        ("a.ts", "export default () => { throw new Error('no key'); };"),
        ("b.ts", "export {};"),
        ("c.ts", ""),
    ];
    let folder = package(manifest, &files);
    let installed = Package::new(folder.path()).install().await.unwrap();
    let Verification { loaded, failures, .. } = installed.verify(&Expect::new()).await.unwrap();
    assert_eq!(loaded.extension_errors.len(), 2, "{loaded:?}");
    assert!(loaded.extension_errors[0].ends_with("no key\nin a.ts"), "{loaded:?}");
    assert_eq!(
        failures.iter().map(|failure| failure.kind).collect::<Vec<_>>(),
        [FailureKind::LoadError; 3]
    );
    assert!(failures[0].message.contains("`files` left it out"), "{failures:?}");
}
