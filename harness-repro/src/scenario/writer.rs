//! Writes a scenario as YAML that works from any folder.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use harness_scenario::Scenario;
use harness_scenario::document::{Kind, Node};

/// What a string stands for, which decides how it is moved.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Root,
    Text,
    Path,
    Expression,
    /// Text below keys that the user chose, which mean nothing to the format.
    Data,
}

impl Role {
    fn of_field(self, key: &str) -> Self {
        match (self, key) {
            (Self::Root, "extensions" | "skills" | "fixture") => Self::Path,
            (Self::Root, "env" | "files" | "flags" | "settings") => Self::Data,
            (Self::Data, _) | (Self::Text, "with" | "data" | "$equals") => Self::Data,
            (Self::Expression, _) | (_, "$matches" | "capture" | "captureRequest") => {
                Self::Expression
            }
            _ => Self::Text,
        }
    }
}

pub(super) fn yaml(scenario: &Scenario) -> String {
    let mut writer = Writer { folder: scenario.folder(), text: String::new() };
    writer.block(scenario.node(), Role::Root, 0);
    writer.text
}

/// The extensions that are single files, as far as can be told before a run.
pub(super) fn extension_files(scenario: &Scenario) -> Vec<PathBuf> {
    let listed = scenario.node().field("extensions").into_iter().flat_map(|(_, list)| list.items());
    let folder = scenario.folder();
    let locate = |path: &str| folder.join(path.strip_prefix("{{dir}}/").unwrap_or(path));
    listed.filter_map(Node::as_text).map(locate).filter(|path| path.is_file()).collect()
}

struct Writer {
    folder: PathBuf,
    text: String,
}

impl Writer {
    /// Writes `node` from where the line stands; its later lines get `indent`.
    fn block(&mut self, node: &Node, role: Role, indent: usize) {
        let margin = |index: usize| " ".repeat(if index == 0 { 0 } else { indent });
        match node.kind() {
            Kind::List(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    self.text += &(margin(index) + "- ");
                    self.block(item, role, indent + 2);
                }
            }
            Kind::Object(fields) if !fields.is_empty() => {
                for (index, (key, value)) in fields.iter().enumerate() {
                    let key_text = self.scalar(key, Role::Text);
                    let gap = match value.kind() {
                        Kind::List(items) if !items.is_empty() => "\n",
                        _ if !value.fields().is_empty() => "\n",
                        _ => " ",
                    };
                    let inner = if gap == "\n" { indent + 2 } else { 0 };
                    let _ = write!(self.text, "{}{key_text}:{gap}{:inner$}", margin(index), "");
                    self.block(value, role.of_field(key.as_text().unwrap_or_default()), indent + 2);
                }
            }
            _ => self.text += &(self.scalar(node, role) + "\n"),
        }
    }

    fn scalar(&self, node: &Node, role: Role) -> String {
        match node.kind() {
            Kind::Null => "null".to_owned(),
            Kind::List(_) => "[]".to_owned(),
            Kind::Object(_) => "{}".to_owned(),
            Kind::Bool(_, typed) | Kind::Number(_, typed) if role != Role::Path => typed.clone(),
            _ => quoted(&moved(node.as_text().unwrap_or_default(), role, &self.folder)),
        }
    }
}

/// `text` with whatever it took from its file's folder made absolute.
fn moved(text: &str, role: Role, folder: &Path) -> String {
    const DIR: &str = "{{dir}}";
    let folder = folder.to_string_lossy();
    let folder = if role == Role::Expression {
        regex::escape(&folder)
    } else {
        folder.replace("{{", r"\{{")
    };
    let is_anchored = ["/", "~/", DIR, "{{pi}}", "{{cwd}}", "{{home}}"]
        .iter()
        .any(|start| text.starts_with(start));
    let mut moved =
        if role == Role::Path && !is_anchored { format!("{folder}/") } else { String::new() };
    for piece in text.split_inclusive(DIR) {
        match piece.strip_suffix(DIR).filter(|before| !before.ends_with('\\')) {
            Some(before) => moved.extend([before, &folder]),
            None => moved += piece,
        }
    }
    moved
}

fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || "/$".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _-./$".contains(c))
        && !text.ends_with(' ')
        && !["null", "true", "false", "yes", "no", "on", "off"].contains(&&*text.to_lowercase());
    if is_plain {
        return text.to_owned();
    }
    // JSON's escapes are YAML's too, but YAML needs more of them.
    let escaped = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    serde_json::Value::from(text).to_string().chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn rewritten(path: &str, text: &str) -> (String, Value) {
        let yaml = yaml(&Scenario::parse(path.as_ref(), text.as_bytes()).unwrap()[0]);
        let read = Scenario::parse("/out/r.pi.yaml".as_ref(), yaml.as_bytes());
        let value = read.unwrap_or_else(|error| panic!("{error}\n{yaml}"))[0].node().to_value();
        (yaml, value)
    }

    #[test]
    fn paths_and_the_folder_variable_still_lead_to_the_old_folder() {
        let (yaml, value) = rewritten(
            "/no such/a.b/x.pi.yaml",
            r#"
            extensions: [e.ts, "{{dir}}/f.ts", "{{pi}}/g.ts", ~/h.ts, /i.ts]
            env: { VERSION: 1.10, capture: '{{dir}} \{{dir}}' }
            expect: { ui: { $contains: { method: { $matches: "^{{dir}}" } } } }"#,
        );
        let extensions =
            ["/no such/a.b/e.ts", "/no such/a.b/f.ts", "{{pi}}/g.ts", "~/h.ts", "/i.ts"];
        assert_eq!(value["extensions"], json!(extensions));
        assert_eq!(value["env"]["capture"], r"/no such/a.b \{{dir}}");
        assert_eq!(value["expect"]["ui"]["$contains"]["method"]["$matches"], r"^/no such/a\.b");
        assert!(yaml.contains("\n  VERSION: 1.10\n"), "{yaml}");
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let text = || prop_oneof!["[^{]{0,8}", "[-a-zA-Z0-9 .:#$/]{0,6}", "true|Null|1e3|0x1|~"];
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_value_reads_back_as_it_was(data in any_value()) {
            let scenario = json!({ "script": [{ "do": "emit", "channel": "c", "data": data }] });
            prop_assert_eq!(rewritten("/in/x.pi.json", &scenario.to_string()).1, scenario);
        }
    }
}
