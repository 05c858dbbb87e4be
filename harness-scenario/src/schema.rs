//! The JSON Schema of scenario files.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Deserialize;
use serde_json::Value;

use crate::format::{Operation, ScenarioKeys};
use crate::lower::own_keys;

/// The JSON Schema of scenario files, as text.
pub fn schema() -> String {
    let unmarked = RecursiveTransform(|schema: &mut Schema| {
        schema
            .as_object_mut()
            .into_iter()
            .for_each(|keys| keys.retain(|key, _| !key.starts_with("x-")));
    });
    format!("{:#}\n", schema_with(SchemaSettings::draft07().with_transform(unmarked)).as_value())
}

/// For a turn and for each operation, by its name, the keys that go with it.
pub fn entry_keys() -> Vec<(Option<String>, &'static [&'static str])> {
    let schema = schemars::schema_for!(Operation);
    let names = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
    let operations = names.filter_map(|name| {
        Some((
            name.as_str().map(str::to_owned),
            own_keys(Some(&Operation::deserialize(name).ok()?)),
        ))
    });
    [(None, own_keys(None))].into_iter().chain(operations).collect()
}

/// The settings that a session in the test's own process takes.
pub fn guest_keys() -> Vec<String> {
    let schema = schemars::schema_for!(ScenarioKeys);
    let keys = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    keys.filter(|(_, form)| form["x-guest"] == true).map(|(key, _)| key.clone()).collect()
}

/// The schema in another dialect.
pub fn schema_with(settings: SchemaSettings) -> Schema {
    settings
        .with_transform(RecursiveTransform(forbid_null))
        .into_generator()
        .into_root_schema_for::<ScenarioKeys>()
}

/// An optional key may be left out, but the reader refuses one with nothing after it.
fn forbid_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(forms)) = schema.get_mut("anyOf") {
        forms.retain(|form| form["type"] != "null");
    }
    schema.remove("format");
    schema.remove("default");
}
