//! Prints JSON Schemas as TypeScript declarations.

use std::collections::BTreeMap;

use schemars::Schema;
use serde_json::Value;

/// A type for each schema's title, and for each definition. Of two with one name, the first counts.
pub(super) fn declarations(schemas: &[Schema]) -> String {
    let mut named = BTreeMap::new();
    for schema in schemas.iter().map(Schema::as_value) {
        let title = schema["title"].as_str().unwrap();
        let definitions = schema["$defs"].as_object().into_iter().flatten();
        for (name, definition) in
            definitions.map(|(name, value)| (name.as_str(), value)).chain([(title, schema)])
        {
            let declaration = format!(
                "{}export type {name} = {};\n",
                comment(definition, 0),
                type_of(definition, title, 0)
            );
            named.entry(name).or_insert(declaration);
        }
    }
    let header = "// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.\n";
    [header.to_owned()].into_iter().chain(named.into_values()).collect::<Vec<_>>().join("\n")
}

fn comment(schema: &Value, depth: usize) -> String {
    let Some(text) = schema["description"].as_str() else { return String::new() };
    let text = text.split("\n\n").next().unwrap().replace('\n', " ").replace("*/", "*\\/");
    format!("{}/** {text} */\n", "  ".repeat(depth))
}

fn type_of(schema: &Value, root: &str, depth: usize) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.strip_prefix("#/$defs/").unwrap_or(root).to_owned();
    }
    let mut members: Vec<String> = if let Some(constant) = schema.get("const") {
        vec![constant.to_string()]
    } else if let Some(values) = schema["enum"].as_array() {
        values.iter().map(Value::to_string).collect()
    } else if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        choices.iter().map(|choice| type_of(choice, root, depth)).collect()
    } else {
        let kinds =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let member = |kind: &Value| match kind.as_str() {
            Some("object") => object(schema, root, depth),
            Some("array") => format!("Array<{}>", type_of(&schema["items"], root, depth)),
            Some("integer") => "number".to_owned(),
            Some(primitive) => primitive.to_owned(),
            None if *schema == false => "never".to_owned(),
            None => "unknown".to_owned(),
        };
        kinds.iter().map(member).collect()
    };
    members.dedup();
    members.join(" | ")
}

fn object(schema: &Value, root: &str, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let is_required = |key: &str| {
        schema["required"].as_array().is_some_and(|keys| keys.iter().any(|one| one == key))
    };
    let mut lines = String::new();
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_plain =
            key.chars().all(|character| character.is_ascii_alphanumeric() || character == '$');
        let name = if is_plain { key.clone() } else { Value::from(key.as_str()).to_string() };
        let optional = if is_required(key) { "" } else { "?" };
        lines += &format!(
            "{}{indent}  {name}{optional}: {};\n",
            comment(field, depth + 1),
            type_of(field, root, depth + 1)
        );
    }
    if let Some(others) = schema.get("additionalProperties").filter(|others| **others != false) {
        lines += &format!("{indent}  [key: string]: {};\n", type_of(others, root, depth + 1));
    }
    if lines.is_empty() {
        "Record<string, never>".to_owned()
    } else {
        format!("{{\n{lines}{indent}}}")
    }
}
