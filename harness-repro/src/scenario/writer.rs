//! Writes a scenario as YAML that works from any folder.

use std::path::{Path, PathBuf};

use harness_document::{Kind, Node};
use harness_scenario::Scenario;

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
            (Self::Root, "extensions" | "skills" | "fixture") | (Self::Text, "images") => {
                Self::Path
            }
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
    relocated(scenario.node(), Role::Root, &scenario.folder()).to_yaml()
}

/// The extensions that are single files, as far as can be told before a run.
pub(super) fn extension_files(scenario: &Scenario) -> Vec<PathBuf> {
    let listed = scenario.node().field("extensions").into_iter().flat_map(|(_, list)| list.items());
    let folder = scenario.folder();
    let locate = |path: &str| folder.join(path.strip_prefix("{{dir}}/").unwrap_or(path));
    listed.filter_map(Node::as_text).map(locate).filter(|path| path.is_file()).collect()
}

fn relocated(node: &Node, role: Role, folder: &Path) -> Node {
    let field = |(key, value): &(Node, Node)| {
        let inner = role.of_field(key.as_text().unwrap_or_default());
        (relocated(key, Role::Text, folder), relocated(value, inner, folder))
    };
    let kind = match node.kind() {
        Kind::List(items) => {
            Kind::List(items.iter().map(|item| relocated(item, role, folder)).collect())
        }
        Kind::Object(fields) => Kind::Object(fields.iter().map(field).collect()),
        Kind::Null => Kind::Null,
        Kind::Bool(..) | Kind::Number(..) if role != Role::Path => return node.clone(),
        _ => Kind::Text(moved(node.as_text().unwrap_or_default(), role, folder)),
    };
    // Longer paths can take it over a limit, or make two keys one. Reading the result then says so.
    Node::new(node.span(), kind).unwrap_or_else(|_| node.clone())
}

/// `text` with whatever it took from its file's folder made absolute.
fn moved(text: &str, role: Role, folder: &Path) -> String {
    const DIR: &str = "{{dir}}";
    let folder = harness_core::internal::slashed(folder);
    let folder = if role == Role::Expression {
        regex::escape(&folder)
    } else {
        folder.replace("{{", r"\{{")
    };
    let is_anchored = ["/", "~/", "builtin:", DIR, "{{pi}}", "{{cwd}}", "{{home}}"]
        .iter()
        .any(|start| text.starts_with(start))
        || Path::new(text).is_absolute();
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
    #[cfg_attr(windows, ignore = "its paths have no drive")]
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
