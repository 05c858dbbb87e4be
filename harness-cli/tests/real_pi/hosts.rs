//! Warm hosts give what fresh processes give.

use serde_json::{Value, json};

use crate::support::{Project, toolchain};

/// Dependencies of each common shape. Each counts how often it has been used.
const SHAPES: [(&str, &str); 16] = [
    ("esm/package.json", r#"{ "type": "module", "main": "index.js" }"#),
    ("esm/index.js", "let n = 0; export const next = () => ++n;"),
    ("commonjs/index.js", "let n = 0; exports.next = () => ++n;"),
    (
        "dual/package.json",
        r#"{ "exports": { "import": "./index.mjs", "require": "./index.cjs" } }"#,
    ),
    ("dual/index.mjs", "import own from './index.cjs'; export const { next } = own;"),
    ("dual/index.cjs", "let n = 0; module.exports = { next: () => ++n };"),
    ("reexporting/index.js", "module.exports = require('./inner.js');"),
    ("reexporting/inner.js", "let n = 0; exports.next = () => ++n;"),
    (
        "bundled/index.js",
        "(function (make) { make(exports); })(function (into) { let n = 0; into.next = () => ++n; }); 0 && (module.exports = { next });",
    ),
    (
        "json/index.mjs",
        "import data from './data.json' with { type: 'json' }; export const next = () => ++data.n;",
    ),
    ("json/data.json", r#"{ "n": 0 }"#),
    ("json/package.json", r#"{ "main": "index.mjs" }"#),
    ("awaiting/package.json", r#"{ "type": "module", "main": "index.js" }"#),
    ("awaiting/index.js", "let n = await Promise.resolve(0); export const next = () => ++n;"),
    ("circular/package.json", r#"{ "type": "module", "main": "index.js" }"#),
    (
        "circular/index.js",
        "import { next as same } from './index.js'; import './back.js'; let n = 0; export const next = () => (same === next ? ++n : -1);",
    ),
];

fn shape_extensions(project: &Project) -> Vec<String> {
    for (path, text) in SHAPES {
        project.write(&format!("node_modules/{path}"), text);
    }
    project.write("node_modules/circular/back.js", "import './index.js';");
    let mut names: Vec<_> =
        SHAPES.iter().map(|(path, _)| path.split('/').next().unwrap()).collect();
    names.dedup();
    let files = names
        .iter()
        .flat_map(|name| ["ts", "mjs"].map(|ending| (name, format!("{name}.{ending}"))));
    let written = files.map(|(name, file)| {
        project.write(&file, format!("import {{ next }} from '{name}'; export default (pi) => pi.on('agent_end', () => pi.appendEntry('n', next()));"));
        file
    });
    written.collect()
}

fn examples() -> Vec<String> {
    let entries =
        toolchain().pi().example("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = entries
        .filter(|path| {
            path.extension().is_some_and(|ending| ending == "ts") || path.join("index.ts").exists()
        })
        .collect();
    found.sort();
    found.iter().map(|path| path.display().to_string()).collect()
}

/// What each scenario came to, without what differs between any two runs.
fn outcomes(project: &Project, extensions: &[&String], keys: Value, jobs: &str) -> Vec<Value> {
    let call = json!({ "calls": "read", "with": { "path": "a.txt" } });
    let mut file = json!({
        "files": { "a.txt": "text" }, "mockHttp": [], "clock": "2030-01-01T09:00:00Z", "propagateErrors": false,
        "script": [{ "when": "Go", "then": [call, { "says": "Done." }] }],
        "tests": extensions.iter().map(|path| json!({ "extensions": [path] })).collect::<Vec<_>>(),
    });
    keys.as_object().unwrap().iter().for_each(|(key, value)| file[key] = value.clone());
    let report = project
        .write("all.pi.json", file.to_string())
        .run(&["test", "--json", "--jobs", jobs])
        .json();
    let run_folder = regex::Regex::new(r"pi-harness-\w{6}").unwrap();
    let normalised = |result: &Value| {
        let record = &result["record"];
        let requests: Vec<_> = record["requests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|request| [&request["system"], &request["payload"]["tools"]])
            .collect();
        let fields = [
            "toolCalls",
            "ui",
            "messages",
            "entries",
            "tools",
            "commands",
            "extensionErrors",
            "stdout",
        ]
        .map(|field| &record[field]);
        let text = json!([result["failures"][0]["kind"], fields, requests]).to_string();
        Value::from(run_folder.replace_all(&text, "run"))
    };
    report["results"].as_array().unwrap().iter().map(normalised).collect()
}

#[test]
fn each_example_and_each_shape_of_dependency_gives_in_a_warm_host_what_it_gives_in_a_fresh_process()
{
    let project = Project::new();
    let shapes = shape_extensions(&project);
    let all: Vec<_> = shapes.iter().cloned().chain(examples()).collect();
    let fresh =
        outcomes(&project, &all.iter().collect::<Vec<_>>(), json!({ "isolation": "process" }), "2");
    assert!(
        fresh[..shapes.len()]
            .iter()
            .all(|outcome| outcome.as_str().unwrap().contains(r#""data":1}"#)),
        "{:?}",
        &fresh[..shapes.len()]
    );
    let loading: Vec<_> = all
        .iter()
        .zip(&fresh)
        .filter(|(_, outcome)| !outcome.as_str().unwrap().starts_with(r#"["load-error""#))
        .collect();
    assert!(loading.len() > 70, "only {} load", loading.len());
    let mut order = loading.repeat(3);
    fastrand::Rng::with_seed(7).shuffle(&mut order);
    let warm = outcomes(
        &project,
        &order.iter().map(|(path, _)| *path).collect::<Vec<_>>(),
        json!({}),
        "1",
    );
    for ((path, fresh), warm) in order.into_iter().zip(&warm) {
        assert_eq!(warm, fresh, "{path}");
    }
}
