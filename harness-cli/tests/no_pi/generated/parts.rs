//! Tells the TypeScript client what kind of value each key of a scenario takes.

use std::collections::{BTreeMap, BTreeSet};

use schemars::Schema;
use serde_json::{Value, json};

pub(super) fn constants(scenario: &Schema) -> String {
    let root = scenario.as_value();
    let structs =
        root["$defs"].as_object().into_iter().flatten().map(|(_, form)| form).chain([root]);
    let mut parts = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (key, form) in structs.flat_map(|form| form["properties"].as_object()).flatten() {
        parts.entry(part_of(form)).or_default().insert(key);
    }
    parts.remove("keys");
    let all: Vec<_> = parts.values().flatten().collect();
    assert_eq!(all.len(), BTreeSet::from_iter(&all).len(), "a key has two meanings: {parts:?}");
    format!(
        "\n/** The keys that take something other than further keys. */\nexport const PARTS = {:#};\n\
         \n/** The settings that `createTestSession` takes. */\nexport type GuestKey = {};\n",
        json!(parts),
        harness_scenario::internal::guest_keys()
            .iter()
            .map(|key| format!("{key:?}"))
            .collect::<Vec<_>>()
            .join(" | ")
    )
}

pub(super) fn entry_keys() -> String {
    let rows = harness_scenario::internal::entry_keys().into_iter().map(|(operation, keys)| {
        let keys: Vec<_> = keys.iter().map(|key| format!("{key:?}")).collect();
        format!("  {}: {};\n", operation.as_deref().unwrap_or("when"), keys.join(" | "))
    });
    format!(
        "\n/** The keys that go with a turn, and with each operation. */\nexport type EntryKeys = {{\n{}}};\n",
        rows.collect::<String>()
    )
}

fn part_of(form: &Value) -> &'static str {
    let is_typed = ["type", "anyOf", "enum", "$ref"].iter().any(|key| form.get(key).is_some());
    match form.get("additionalProperties") {
        _ if form["x-pattern"] == true => "pattern",
        Some(values) if values.to_string().contains("$ref") => "names",
        Some(_) => "data",
        None if form["type"] == "array" && form["items"] == true => "data",
        None if is_typed => "keys",
        None => "data",
    }
}
