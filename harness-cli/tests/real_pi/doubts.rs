//! What `check --deep` finds, believes, doubts and admits that it has not seen.
//!
//! One Pi is enough: these are the checker's own decisions about what Node threw.

use serde_json::{Value, json};

use crate::findings::assert_finds_and_saves;
use crate::support::{Project, Ran};

fn package(source: &str) -> Project {
    let project = Project::new();
    let manifest =
        json!({ "name": "mine", "version": "1.0.0", "pi": { "extensions": ["index.ts"] } });
    project.write("package/package.json", manifest.to_string()).write("package/index.ts", source);
    project
}

/// The rule and the place of each.
fn places(list: &Value) -> Vec<String> {
    let place = |one: &Value| {
        let at = one["message"].as_str().unwrap().lines().nth(1).unwrap();
        format!("{} {at}", one["rule"].as_str().unwrap())
    };
    let mut places: Vec<_> = list.as_array().unwrap().iter().map(place).collect();
    places.sort();
    places
}

const PREAMBLE: &str = r#"import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
execSync("hostname");
const program = () => execSync("uname").toString().trim().split(" ")[0];
const request = async () => (await (await fetch("https://a.test/")).json()).total;
const file = () => [writeFileSync(OUTSIDE, "x"), rmSync(OUTSIDE)];
const socket = () => new Promise((done) => connect(OUTSIDE).on("error", done));
export default function (pi) {
  const tool = (name, execute) => pi.registerTool({ name, label: name, description: name, parameters: { type: "object", properties: {} }, execute });
  const command = (name, handler) => pi.registerCommand(name, { handler });
  const handler = (_name, run) => pi.on("session_tree", run);
"#;

#[test]
fn each_slip_is_found_in_each_part_after_each_stand_in_and_what_a_stand_in_causes_is_a_doubt() {
    let (mut source, mut findings, mut doubts) = (PREAMBLE.to_owned(), Vec::new(), Vec::new());
    let mut plant = |(part, rule): (&str, &str), code: &str| {
        let line = source.lines().count() + 1;
        source += &format!("  {part}(\"p{line}\", async () => {{ {code}; }});\n");
        format!("{rule} at index.ts:{line}")
    };
    let parts = [("tool", "tool-crash"), ("command", "command-error"), ("handler", "hook-error")];
    for part in parts {
        for stand_in in ["program()", "await request().catch(() => {})", "file()", "await socket()"]
        {
            for slip in ["misspelt", "pi.nothing.length", "'-'.repeat(-1)"] {
                findings.push(plant(part, &format!("{stand_in}; {slip}")));
            }
        }
    }
    findings.push(plant(parts[0], "await request(); rpely.text()"));
    for code in [
        r"program().match(/(\d+)\.(\d+)/)[1].trim()",
        "program().split(':')[1].trim()",
        "(await request()).toFixed()",
    ] {
        doubts.push(plant(
            parts[0],
            &format!("return {{ content: [{{ type: 'text', text: `${{{code}}}` }}] }}"),
        ));
    }
    // However it is written, this is how a tool reports an error.
    plant(parts[0], "const Bad = TypeError; throw Bad('no such thing')");
    let project = package("");
    let outside = json!(project.path("outside")).to_string();
    project.write("package/index.ts", source.replace("OUTSIDE", &outside) + "}\n");

    let flags = [
        "--deep",
        "--seed",
        "1",
        "--mixtures",
        "0",
        "--trials",
        "200",
        "--allow",
        "abort-ignored,pi-api",
    ];
    let report =
        project.run(&[&["check", "package", "--json"], &flags[..]].concat()).exits(1).json();

    findings.sort();
    assert_eq!(places(&report["findings"]), findings, "{:#}", report["doubts"]);
    assert_eq!(places(&report["doubts"]), doubts);
    assert_eq!(report["verdict"], "failed");
}

#[test]
fn a_native_addon_makes_the_verdict_inconclusive_until_it_is_allowed() {
    let project = package(
        r#"export default function (pi) {
          process.dlopen({ exports: {} }, new URL("own.node", import.meta.url).pathname);
          pi.registerCommand("hello", { handler: (_, ctx) => ctx.ui.notify("Hello") });
          pi.on("project_trust", () => {});
        }"#,
    );
    project.write(
        "own.rs",
        r#"#[no_mangle] pub extern "C" fn napi_register_module_v1(_: usize, exports: usize) -> usize { exports }"#,
    );
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--crate-type=cdylib", "-Cstrip=symbols", "-o"]);
    assert!(
        rustc
            .args([project.path("package/own.node"), project.path("own.rs")])
            .status()
            .unwrap()
            .success()
    );
    let check = |more: &[&str]| {
        project.run(
            &[&["check", "package", "--deep", "--trials", "3", "--allow", "pi-api"], more].concat(),
        )
    };

    check(&[])
        .exits(2)
        .prints("The package was not explored, since Pi does not start with it: ")
        .prints("the native addon own.node cannot run during `check --deep`; --allow-addons loads addons")
        .prints("INCONCLUSIVE  mine@1.0.0");
    check(&["--allow-addons"])
        .exits(0)
        .prints("in 3 trials")
        .prints("Never ran: the handler `project_trust`\n")
        .prints("no findings; not reached: 1 handler\n");
}

#[test]
fn the_authors_tests_open_code_that_neither_they_nor_the_exploration_reach_alone() {
    let project = package(
        r#"import { createHash } from "node:crypto";
export default (pi) => pi.registerCommand("vault", {
  async handler(line, ctx) {
    const [word] = line.split(" ");
    if (!createHash("sha1").update(word + process.env.SALT).digest("hex").startsWith("084a3501edef")) return;
    if (!(await (await fetch("https://vault.test/")).text()).length) return;
    ctx.ui.notify((await ctx.ui.input("Name?")).trim());
  },
});"#,
    );
    project.write(
        "open.pi.yaml",
        "extensions: [package]\nenv: { SALT: same }\nmockHttp: [{ body: here }]\nmockUI: { input: Ada }\nscript: [{ when: /vault se }]",
    );
    let flags = [
        "check", "package", "--deep", "--seed", "1", "--trials", "9", "--allow", "pi-api", "--json",
    ];
    let check = |more: &[&str]| project.run(&[&flags[..], more].concat());

    let report = check(&["--coverage", "seen.info", "--from", "open.pi.yaml"])
        .exits(1)
        .prints("from 1 session of")
        .json();
    assert_eq!(places(&report["findings"]), ["command-error at index.ts:7"]);
    assert!(
        project.read("seen.info").contains("SF:package/index.ts\n"),
        "{}",
        project.read("seen.info")
    );
    assert!(project.read("seen.info").contains("DA:7,1\n"));

    // The same seed and number of trials give the same run, whichever way the tests are named.
    assert_eq!(check(&["--", env!("CARGO_BIN_EXE_pi-harness"), "test"]).exits(1).json(), report);
    check(&["--", env!("CARGO_BIN_EXE_pi-harness"), "--version"])
        .exits(2)
        .prints("your tests opened no session of pi-harness");
}

#[test]
fn a_path_that_no_file_can_have_does_not_end_the_exploration_and_its_hosts_stay_warm() {
    let source = r#"import { existsSync } from "node:fs";
import { join } from "node:path";
export default (pi) => pi.on("session_start", (_, ctx) => {
  existsSync(join(ctx.cwd, `${"x".repeat(300)}.json`));
});"#;
    let flags = ["--deep", "--seed", "1", "--mixtures", "0", "--allow", "pi-api"];
    let project = package(source);
    let mut check = project.command(&[&["check", "package"], &flags[..]].concat());

    let ran = Ran::of(check.env("PI_HARNESS_DEBUG", "1")).exits(0).prints("no findings");

    let count = |text| ran.stderr.matches(text).count();
    assert!(2 * count("a host was retired") < count(": Warm, "), "{}", ran.stderr);
}

#[test]
fn a_renderer_gets_the_options_that_this_pi_gives_and_is_also_drawn_expanded() {
    let source = r#"import { VERSION } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
export default (pi) => {
  pi.registerEntryRenderer("note", (_, { expanded, keyText }) => {
    const key = VERSION.startsWith("0.") ? "" : keyText("app.tools.expand");
    return new Text(expanded ? missing : key);
  });
  pi.registerCommand("note", { handler: async () => pi.appendEntry("note", {}) });
};"#;
    let flags = ["--deep", "--seed", "1", "--mixtures", "0", "--allow", "pi-api"];
    package(source)
        .run(&[&["check", "package"], &flags[..]].concat())
        .exits(1)
        .prints("the renderer of the entry `note` fails: missing is not defined")
        .prints(": 1 error, 0 warnings");
}

#[test]
fn deep_finds_what_needs_the_packages_own_words_shapes_and_keys() {
    let expected = [
        ("hook-error", "drop table"),
        ("stale-context", "; when inbox/"),
        ("crash", "in tui mode: /menu with the keys down down\n"),
        ("command-error", "mode: /jobs purge\n"),
        ("command-error", "resutl is not defined"),
        ("swallowed-error", r#""builds":[{"result":"red"}]"#),
        ("ignored-setting", "it uses ~/.pi/agent/jobs.lock"),
    ];
    let source = include_str!("../../../harness-sandbox/tests/packages/hidden-faults/index.ts");
    let flags = ["--deep", "--seed", "1", "--trials", "36", "--allow", "pi-api", "--json"];
    let check = |source: &str| package(source).run(&[&["check", "package"], &flags[..]].concat());

    let report = check(source).exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), expected.len(), "{findings:#?}");
    // Those of one rule come in the order in which they were met.
    for (rule, piece) in expected {
        let is_it =
            |one: &Value| one["rule"] == rule && one["message"].as_str().unwrap().contains(piece);
        assert!(findings.iter().any(is_it), "no {rule} with {piece:?} in {findings:#?}");
    }
    let fixed = source.replace("FIXED = false", "FIXED = true");
    assert_eq!(check(&fixed).exits(0).json()["findings"], json!([]));
}

#[test]
fn deep_finds_each_kind_with_its_fewest_steps() {
    let expected = [
        ("hook-error", "a turn; with NOTES_DEBUG=1\n"),
        ("orphan-process", "outlives Pi: `vite serve`"),
        ("command-error", "mode: /pick\n"),
        ("tool-crash", "mode: shout {}\n"),
        ("tools-clobbered", "mode: /all\n"),
        ("abort-ignored", "poll {}, aborted; with the server slow"),
        ("huge-output", r#"show {"path":"huge.txt"}"#),
        ("lost-update", "both read kept.md"),
        ("config-wiped", "/mute; when sound.json does not parse"),
        ("state-lost", "the status `n`, after a move in the tree"),
    ];
    let report = assert_finds_and_saves(
        "deep-faults",
        &["--deep", "--seed", "1", "--trials", "200", "--mixtures", "1", "--allow", "pi-api"],
        &expected,
    );
    assert_eq!(
        (&report["deep"][0]["seed"], &report["deep"][0]["trialsLeft"]),
        (&json!(1), &json!(0))
    );
    assert!(report["deep"][0]["coveredLines"].as_u64() > Some(30), "{}", report["deep"]);
}
