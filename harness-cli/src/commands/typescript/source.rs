//! A scenario's values as TypeScript, in the short forms where there are any.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// What fits after the longest start of a statement, in a line of 120.
const WIDTH: usize = 84;

/// Notes which of the package's functions it has used.
#[derive(Default)]
pub(super) struct Source(BTreeSet<&'static str>);

impl Source {
    pub(super) fn imports(mut self) -> String {
        self.0.insert("startPi");
        Vec::from_iter(self.0).join(", ")
    }

    pub(super) fn value(&self, value: &Value) -> String {
        literal(value, 1)
    }

    pub(super) fn entry(&mut self, entry: &Value) -> String {
        let mut keys = entry.as_object().cloned().unwrap_or_default();
        let short = match (entry["do"].as_str(), keys.len()) {
            (Some("press"), 2) => Some(("press", &entry["keys"])),
            (Some("type"), 2) => Some(("typeText", &entry["text"])),
            (Some("advance"), 2) => Some(("advance", &entry["ms"])),
            _ => None,
        };
        if let Some((name, given)) = short {
            let arguments = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
            return self.call(
                name,
                arguments.iter().map(Value::to_string).collect(),
                Map::new(),
                1,
            );
        }
        let Some(prompt @ Value::String(_)) = keys.shift_remove("when") else {
            return literal(entry, 1);
        };
        let replies = keys.shift_remove("then").unwrap_or_default();
        let replies: Vec<_> =
            replies.as_array().into_iter().flatten().map(|reply| self.reply(reply)).collect();
        let replies =
            (!replies.is_empty() || !keys.is_empty()).then(|| enclosed(("[", "]"), &replies, 1));
        self.call("when", [prompt.to_string()].into_iter().chain(replies).collect(), keys, 1)
    }

    fn reply(&mut self, reply: &Value) -> String {
        let mut keys = reply.as_object().cloned().unwrap_or_default();
        if let Some(tool @ Value::String(_)) = keys.shift_remove("calls") {
            let input = keys.shift_remove("with").or((!keys.is_empty()).then(|| Map::new().into()));
            let arguments = [tool].into_iter().chain(input).map(|argument| literal(&argument, 2));
            self.call("calls", arguments.collect(), keys, 2)
        } else if let Some(text @ Value::String(_)) = keys.shift_remove("says") {
            self.call("says", vec![text.to_string()], keys, 2)
        } else {
            literal(reply, 2)
        }
    }

    fn call(
        &mut self,
        name: &'static str,
        mut arguments: Vec<String>,
        more: Map<String, Value>,
        depth: usize,
    ) -> String {
        self.0.insert(name);
        arguments.extend((!more.is_empty()).then(|| literal(&more.into(), depth)));
        format!("{name}({})", arguments.join(", "))
    }
}

fn literal(value: &Value, depth: usize) -> String {
    let field =
        |(name, value): (&String, &Value)| format!("{}: {}", key(name), literal(value, depth + 1));
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| literal(item, depth + 1)).collect();
            enclosed(("[", "]"), &items, depth)
        }
        Value::Object(fields) if !fields.is_empty() => {
            enclosed(("{ ", " }"), &fields.iter().map(field).collect::<Vec<_>>(), depth)
        }
        plain => plain.to_string(),
    }
}

fn key(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphabetic() || character == '$';
    match name {
        // Written in any other way, it would set the object's prototype.
        "__proto__" => format!("[{name:?}]"),
        _ if !name.is_empty() && name.chars().all(is_plain) => name.to_owned(),
        _ => Value::from(name).to_string(),
    }
}

/// On one line if it fits.
fn enclosed((open, close): (&str, &str), parts: &[String], depth: usize) -> String {
    let line = format!("{open}{}{close}", parts.join(", "));
    if !line.contains('\n') && 2 * depth + line.len() < WIDTH {
        return line;
    }
    let indent = "  ".repeat(depth);
    let lines: String = parts.iter().map(|part| format!("{indent}  {part},\n")).collect();
    format!("{}\n{lines}{indent}{}", open.trim(), close.trim())
}
