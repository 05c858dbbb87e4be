//! Writes YAML that a person can read, and that any YAML parser reads back exactly.

use crate::node::{Kind, Node};

/// Some parser takes each of these for something other than text.
const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
/// YAML looks no further than 1024 characters for a key's colon.
const LONGEST_BARE_KEY: usize = 1000;

impl Node {
    /// The text of a YAML file that holds this value. A number or a boolean is written as it was typed.
    pub fn to_yaml(&self) -> String {
        let mut yaml = String::new();
        value(&mut yaml, self, 0);
        yaml + "\n"
    }
}

fn new_line(yaml: &mut String, indent: usize) {
    yaml.push('\n');
    yaml.extend(std::iter::repeat_n(' ', indent));
}

fn object(yaml: &mut String, fields: &[(Node, Node)], indent: usize) {
    for (index, (key, field)) in fields.iter().enumerate() {
        if index > 0 {
            new_line(yaml, indent);
        }
        let key = one_line(key.as_text().unwrap_or_default());
        if key.len() > LONGEST_BARE_KEY {
            *yaml += &format!("? {key}");
            new_line(yaml, indent);
        } else {
            *yaml += &key;
        }
        yaml.push(':');
        match field.kind() {
            Kind::Object(inner) if !inner.is_empty() => new_line(yaml, indent + 2),
            Kind::List(items) if !items.is_empty() => new_line(yaml, indent + 2),
            _ => yaml.push(' '),
        }
        value(yaml, field, indent + 2);
    }
}

fn value(yaml: &mut String, written: &Node, indent: usize) {
    match written.kind() {
        Kind::Object(fields) if !fields.is_empty() => object(yaml, fields, indent),
        Kind::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    new_line(yaml, indent);
                }
                *yaml += "- ";
                value(yaml, item, indent + 2);
            }
        }
        Kind::Text(text) if fits_a_block(text) => {
            *yaml += if text.ends_with('\n') { "|" } else { "|-" };
            for line in text.lines() {
                new_line(yaml, if line.is_empty() { 0 } else { indent });
                *yaml += line;
            }
        }
        Kind::Text(text) => *yaml += &one_line(text),
        Kind::Bool(_, typed) | Kind::Number(_, typed) => *yaml += typed,
        _ => *yaml += &written.to_value().to_string(),
    }
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}')
}

/// Blanks at the ends of lines would not survive an editor, so such text is quoted.
fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.contains(|character| needs_escape(character) && !"\n\t".contains(character))
        && !text.lines().any(|line| line.ends_with([' ', '\t']))
}

fn one_line(text: &str) -> String {
    let is_plain = (text.starts_with(|first: char| first.is_alphabetic() || "$/".contains(first))
        || text.starts_with("./")
        || text.starts_with("../"))
        && text.chars().all(|each| each.is_alphanumeric() || " $./_-,'?!()".contains(each))
        && !text.ends_with(' ')
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' | '\t' | '\r' => quoted.extend(character.escape_default()),
            _ if needs_escape(character) => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
