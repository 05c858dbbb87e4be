//! Makes a tool's arguments from its JSON Schema. What the schema does not allow after all, Pi rejects.

use serde_json::{Map, Value, json};

pub(crate) const ORDINARY_FILE: &str = "notes.txt";
pub(crate) const HUGE_FILE: &str = "huge.txt";
pub(crate) const HUGE_PAGE: &str = "https://example.com/huge";

/// Plain text is made of these, and so are the files, so that a search or a replacement finds something.
pub(crate) const WORDS: [&str; 8] =
    ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"];
const DEEPEST: usize = 5;
const MOST_CHOICES: usize = 12;

pub(crate) fn ordinary_text() -> String {
    WORDS.map(|word| format!("A note on {word}.\n")).concat()
}

/// It has both long lines and many lines, since a tool may limit only one of the two.
pub(crate) fn huge_text() -> String {
    let line = WORDS.join(" ");
    format!("{}\n", [&*line; 24].join(" ")).repeat(120) + &format!("{line}\n").repeat(2500)
}

/// Which values are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Values {
    Plain,
    /// Plain too, but with other words and the same paths.
    Other,
    /// Empty text and lists, and zero.
    Empty,
    /// Awkward text, negative numbers, and paths to nothing.
    Odd,
    /// Paths to a huge file, and large numbers.
    Huge,
}

/// One way to fill a schema.
#[derive(Clone, Copy)]
pub(crate) struct Filling {
    pub(crate) values: Values,
    pub(crate) has_optional: bool,
    /// Which of a key's constants or forms is taken.
    pub(crate) choice: usize,
}

impl Filling {
    pub(crate) const LEAST: Self = Self { values: Values::Plain, has_optional: false, choice: 0 };
    pub(crate) const FULLEST: Self = Self { has_optional: true, ..Self::LEAST };

    /// The fillings that are worth trying on `schema`, the plainest first.
    pub(crate) fn all_for(schema: &Value) -> Vec<Self> {
        let kinds = [Values::Plain, Values::Huge, Values::Empty, Values::Odd].into_iter();
        let choices = kinds.flat_map(|values| {
            (0..choices_in(schema).min(MOST_CHOICES)).map(move |choice| (values, choice))
        });
        choices
            .flat_map(|(values, choice)| {
                [false, true].map(|has_optional| Self { values, has_optional, choice })
            })
            .collect()
    }

    /// A value for one property of `root`.
    pub(crate) fn fill_property(self, root: &Value, name: &str, schema: &Value) -> Value {
        Filler { filling: self, root, words: 0 }.value(name, schema, 1)
    }

    pub(crate) fn fill(self, schema: &Value) -> Value {
        let mut filler = Filler {
            filling: self,
            root: schema,
            words: if self.values == Values::Other { 4 } else { 0 },
        };
        Some(filler.value("", schema, 0)).filter(Value::is_object).unwrap_or_else(|| json!({}))
    }
}

/// A plain value that suits a property of which only the name is known.
pub(crate) fn value_named(name: &str) -> Value {
    let lower = name.to_lowercase();
    let is_switch = ["is", "has", "use", "show", "allow", "auto"].iter().any(|start| {
        name.strip_prefix(start)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_uppercase() || c == '_'))
    });
    let kind = match () {
        () if is_switch || ["enabled", "ok", "success"].iter().any(|end| lower.ends_with(end)) => {
            "boolean"
        }
        () if ["ms", "count", "total", "size", "limit", "tokens", "seconds"]
            .iter()
            .any(|end| lower.ends_with(end) && lower != "items") =>
        {
            "number"
        }
        () => "string",
    };
    Filling::LEAST.fill_property(&Value::Null, name, &json!({ "type": kind }))
}

/// The only values that `schema` allows, if it lists them.
pub(crate) fn constants_of(schema: &Value) -> Vec<Value> {
    let inner = ["anyOf", "oneOf"]
        .iter()
        .filter_map(|key| schema[key].as_array())
        .flatten()
        .flat_map(constants_of);
    schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"))
        .cloned()
        .chain(inner)
        .collect()
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    ["enum", "anyOf", "oneOf"]
        .iter()
        .find_map(|key| schema[key].as_array())
        .filter(|list| !list.is_empty())
}

fn choices_in(schema: &Value) -> usize {
    let fields = schema["properties"].as_object().into_iter().flat_map(Map::values);
    let flag = if schema["type"] == "boolean" { 2 } else { 1 };
    fields
        .chain(schema.get("items"))
        .map(choices_in)
        .chain([alternatives(schema).map_or(flag, Vec::len)])
        .max()
        .unwrap_or(1)
}

struct Filler<'a> {
    filling: Filling,
    root: &'a Value,
    /// How many words have been used.
    words: usize,
}

impl Filler<'_> {
    fn value(&mut self, name: &str, schema: &Value, depth: usize) -> Value {
        let Filling { values, choice, .. } = self.filling;
        let referred =
            schema["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?));
        if depth > 2 * DEEPEST {
            return Value::Null;
        } else if let Some(constant) = schema.get("const") {
            return constant.clone();
        } else if let Some(other) = referred.or(schema["allOf"].get(0)) {
            return self.value(name, other, depth + 1);
        } else if let Some(list) =
            alternatives(schema).filter(|_| schema.get("properties").is_none())
        {
            let chosen = &list[choice % list.len()];
            return if schema["enum"].is_array() {
                chosen.clone()
            } else {
                self.value(name, chosen, depth + 1)
            };
        }
        let types =
            schema["type"].as_array().and_then(|types| types.get(choice % types.len().max(1)));
        match types.unwrap_or(&schema["type"]).as_str() {
            Some("object") => self.object(schema, depth),
            None if schema.get("properties").is_some() => self.object(schema, depth),
            Some("array") => {
                let wanted = if values == Values::Empty || depth > DEEPEST {
                    0
                } else {
                    1 + u64::from(self.filling.has_optional)
                };
                let length = bounded(wanted, schema, "minItems", "maxItems");
                (0..length).map(|_| self.value(name, &schema["items"], depth + 1)).collect()
            }
            Some("integer" | "number") => number(values, schema),
            Some("boolean") => (choice % 2 == 0).into(),
            Some("null") => Value::Null,
            _ => self.text(name, schema).into(),
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let is_required = |key: &str| {
            schema["required"].as_array().is_some_and(|keys| keys.iter().any(|one| one == key))
        };
        let takes_all = self.filling.has_optional && depth <= DEEPEST;
        let fields = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| takes_all || is_required(key));
        Value::Object(
            fields.map(|(key, field)| (key.clone(), self.value(key, field, depth + 1))).collect(),
        )
    }

    fn text(&mut self, name: &str, schema: &Value) -> String {
        let name =
            format!("{name} {}", schema["format"].as_str().unwrap_or_default()).to_lowercase();
        let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let description = schema["description"].as_str().unwrap_or_default().to_lowercase();
        let is_file = is_named(&["path", "file"])
            || description.starts_with("path")
            || description.starts_with("file");
        let text = match self.filling.values {
            Values::Empty => "",
            Values::Huge if is_named(&["url", "uri", "link"]) => HUGE_PAGE,
            _ if is_named(&["url", "uri", "link"]) => "https://example.com/page",
            _ if is_named(&["date"]) => "2030-01-01T09:00:00Z",
            _ if is_named(&["dir", "folder", "cwd"]) => ".",
            Values::Huge if is_file => HUGE_FILE,
            Values::Odd if is_file => "no such folder/é.txt",
            _ if is_file => ORDINARY_FILE,
            Values::Odd => "it's \"é\" 🎉 (a\nsecond line",
            _ => {
                self.words += 1;
                WORDS[(self.words - 1) % WORDS.len()]
            }
        };
        let length = bounded(text.chars().count() as u64, schema, "minLength", "maxLength");
        text.chars().chain(std::iter::repeat('a')).take(length as usize).collect()
    }
}

fn bounded(wanted: u64, schema: &Value, least: &str, most: &str) -> u64 {
    const LONGEST: u64 = 1000;
    wanted
        .max(schema[least].as_u64().unwrap_or(0))
        .min(schema[most].as_u64().unwrap_or(LONGEST).min(LONGEST))
}

fn number(values: Values, schema: &Value) -> Value {
    let wanted: f64 = match values {
        Values::Plain => 1.0,
        Values::Other => 2.0,
        Values::Empty => 0.0,
        Values::Odd => -1.0,
        Values::Huge => 100_000.0,
    };
    let bound = |key: &str, exclusive: &str, step: f64| {
        schema[key].as_f64().or(schema[exclusive].as_f64().map(|bound| bound + step))
    };
    let number =
        bound("minimum", "exclusiveMinimum", 1.0).map_or(wanted, |least| wanted.max(least));
    let number = bound("maximum", "exclusiveMaximum", -1.0).map_or(number, |most| number.min(most));
    if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fillings_follow_names_bounds_choices_and_references() {
        let schema = json!({ "type": "object", "required": ["action", "path"], "properties": {
            "action": { "anyOf": [{ "const": "add" }, { "const": "list" }, { "const": "drop" }] },
            "path": { "type": "string" },
            "limit": { "type": "integer", "minimum": 5, "maximum": 9 },
            "tags": { "type": "array", "maxItems": 1, "items": { "type": "string", "minLength": 7 } },
            "next": { "$ref": "#" },
        } });
        let all: Vec<_> =
            Filling::all_for(&schema).into_iter().map(|filling| filling.fill(&schema)).collect();
        assert_eq!(all[0], json!({ "action": "add", "path": ORDINARY_FILE }));
        assert_eq!(
            (&all[1]["limit"], &all[1]["tags"], &all[1]["next"]["action"]),
            (&json!(5), &json!(["alphaaa"]), &json!("add"))
        );
        assert!(all.contains(&json!({ "action": "drop", "path": HUGE_FILE })));
        assert!(
            all.iter().any(|input| input["limit"] == 9)
                && all.iter().any(|input| input["tags"] == json!([]))
        );
    }
}
