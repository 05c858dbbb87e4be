//! Tools that a strict provider refuses. It refuses the whole request, so every turn fails.

use serde_json::Value;

use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;

pub(super) const RULE: Rule = Rule::warning("tool-schema", find).not_explored();

const LONGEST_NAME: usize = 64;
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// What is wrong, and how to fix it.
type Flaw = (String, &'static str);

fn find(evidence: &Evidence) -> Vec<Fault> {
    let tools = evidence.runs.iter().flat_map(|run| &run.tools);
    let faults = tools.flat_map(|tool| {
        flaws(&tool.name, &tool.parameters).into_iter().map(|(flaw, fix)| {
            let what = format!("strict providers refuse the tool `{}`: {flaw}", tool.name);
            Fault::new(what, fix).at(tool.extension.as_ref().map(|path| evidence.file(path)))
        })
    });
    faults.collect()
}

fn flaws(name: &str, parameters: &Value) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(is_allowed) {
        flaws.push((
            "its name is not valid".into(),
            "use 1 to 64 ASCII letters, digits, `_` and `-`",
        ));
    }
    let one_object = "make `parameters` one `Type.Object({ … })`, with any alternatives inside it";
    match UNIONS.into_iter().find(|union| parameters.get(union).is_some()) {
        Some(union) => flaws.push((format!("`parameters` has `{union}` at its top"), one_object)),
        None if parameters["type"] != "object" => {
            flaws.push(("`parameters` is not of type `object`".into(), one_object));
        }
        None => {}
    }
    walk(parameters, "parameters", false, &mut flaws);
    flaws
}

/// `typed` says that the schema is one branch of a union whose parent gives the type.
fn walk(schema: &Value, path: &str, typed: bool, flaws: &mut Vec<Flaw>) {
    let types = match &schema["type"] {
        Value::Null => &[],
        Value::Array(types) => types.as_slice(),
        one => std::slice::from_ref(one),
    };
    let has = |key: &str| schema.get(key).is_some();
    let mut flaw = |what: String, fix| flaws.push((format!("`{path}` {what}"), fix));
    if has("enum") && types.is_empty() && !typed {
        flaw(
            "has an `enum` and no `type`".into(),
            "add the `type`, or use `StringEnum` from @earendil-works/pi-ai",
        );
    }
    if types.iter().any(|kind| kind == "array")
        && !has("items")
        && !has("prefixItems")
        && !UNIONS.into_iter().any(has)
    {
        flaw(
            "is an array with no `items`".into(),
            "say what it holds, as in `Type.Array(Type.String())`",
        );
    }
    for kind in types.iter().filter(|kind| !TYPES.iter().any(|known| kind == known)) {
        flaw(
            format!("has the type {kind}, which JSON Schema lacks"),
            "use string, number, integer, boolean, object, array or null",
        );
    }
    match &schema["required"] {
        Value::Null => {}
        Value::Array(names) => {
            let is_unknown = |name: &&str| {
                schema["properties"].as_object().is_some_and(|known| !known.contains_key(*name))
            };
            for name in names.iter().filter_map(Value::as_str).filter(is_unknown).filter(|_| !typed)
            {
                flaw(
                    format!("requires `{name}`, which is not among its `properties`"),
                    "define it, or take it out of `required`",
                );
            }
        }
        _ => flaw(
            "has a `required` that is not a list".into(),
            "list the required names on the enclosing object",
        ),
    }

    for key in ["properties", "patternProperties", "$defs", "definitions"] {
        for (name, inner) in schema[key].as_object().into_iter().flatten() {
            walk(inner, &format!("{path}.{key}.{name}"), false, flaws);
        }
    }
    for key in ["items", "prefixItems", "additionalProperties"].into_iter().chain(UNIONS) {
        let typed = UNIONS.contains(&key) && (typed || !types.is_empty());
        match &schema[key] {
            Value::Array(list) => {
                for (index, inner) in list.iter().enumerate() {
                    walk(inner, &format!("{path}.{key}[{index}]"), typed, flaws);
                }
            }
            inner @ Value::Object(_) => walk(inner, &format!("{path}.{key}"), typed, flaws),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn found(name: &str, parameters: Value) -> Vec<String> {
        flaws(name, &parameters).into_iter().map(|(flaw, _)| flaw).collect()
    }

    fn with(property: Value) -> Value {
        json!({ "type": "object", "properties": { "p": property } })
    }

    #[test]
    fn ordinary_schemas_have_no_flaw() {
        for property in [
            json!({ "type": "string", "enum": ["a"] }),
            json!({ "anyOf": [{ "type": "string", "const": "a" }, { "type": "null" }] }),
            json!({ "type": "string", "anyOf": [{ "enum": ["a"] }] }),
            json!({ "type": ["array", "null"], "items": {} }),
            json!({ "type": "object", "properties": { "enum": {}, "type": {}, "required": {} } }),
            json!({ "type": "object", "default": { "enum": [], "type": "any" } }),
            json!(true),
        ] {
            assert_eq!(found("a-b_9", with(property)), [""; 0]);
        }
    }

    #[test]
    fn a_flaw_is_found_at_any_depth_and_named_by_its_path() {
        for (property, expected) in [
            (
                json!({ "type": "array", "items": { "enum": [1] } }),
                ".items` has an `enum` and no `type`",
            ),
            (
                json!({ "oneOf": [{}, { "type": "array" }] }),
                ".oneOf[1]` is an array with no `items`",
            ),
            (
                json!({ "type": "undefined" }),
                "` has the type \"undefined\", which JSON Schema lacks",
            ),
            (
                json!({ "type": "string", "required": true }),
                "` has a `required` that is not a list",
            ),
            (
                json!({ "properties": {}, "required": ["q"] }),
                "` requires `q`, which is not among its `properties`",
            ),
        ] {
            assert_eq!(found("t", with(property)), [format!("`parameters.properties.p{expected}")]);
        }
    }

    #[test]
    fn the_name_must_be_plain_and_the_top_one_object() {
        for name in ["", "a.b", "a b", "é", &"x".repeat(65)] {
            assert_eq!(found(name, with(json!({}))), ["its name is not valid"], "{name}");
        }
        assert_eq!(found("t", json!({ "anyOf": [] })), ["`parameters` has `anyOf` at its top"]);
        assert_eq!(found("t", json!(null)), ["`parameters` is not of type `object`"]);
    }
}
