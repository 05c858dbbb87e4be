//! `--junit` and `--html`.
//!
//! One Pi is enough: this is about how a result is written.

use serde_json::json;

use crate::support::Project;

#[test]
fn users_text_stays_text_in_every_report() {
    const FILE: &str = if cfg!(windows) { "&lt;.pi.json" } else { "<i>.pi.json" };
    const TEXT: &str = "<script>a&b</script>]]>\"\u{1b}[31m\u{0}\u{8}\u{202e}\u{ffff}é";
    const SHOWN: &str = r#"<script>a&b</script>]]>"\u{1b}[31m\u{0}\u{8}\u{202e}\u{ffff}é"#;
    let project = Project::new();
    let replies = json!([{ "calls": "bash", "with": { "command": TEXT } }, { "says": TEXT }]);
    let tests = json!([{ "name": "fine" }, { "name": format!("{TEXT}\n\t"), "expect": { "toolSequence": [TEXT] } }]);
    let file = json!({ "mockTools": { "bash": TEXT }, "script": [{ "when": TEXT, "then": replies }], "tests": tests });
    project.write(FILE, format!("{file:#}")).write("bad.pi.yaml", "\"<b>\\e\": 1");
    let ran = project.run(&["test", "--jobs=1", "--junit=r.xml", "--html=r.html"]).exits(2);
    let [xml, html] = ["r.xml", "r.html"].map(|path| project.read(path));
    for report in [&ran.stdout, &xml, &html] {
        assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report:?}");
    }

    let xml = roxmltree::Document::parse(&xml).unwrap();
    let totals =
        ["tests", "failures", "errors"].map(|name| xml.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["3", "1", "1"]);
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    let case = failure.parent().unwrap();
    assert_eq!(failure.attribute("type"), Some("expectation"));
    assert_eq!(case.attribute("classname"), Some(FILE));
    assert!(case.attribute("name").unwrap().starts_with(&format!(r"{SHOWN}\n\t (session, Pi ")));
    assert!(failure.text().unwrap().contains(&format!("model  {SHOWN}")));

    for markup in ["<script", "<i>", "<b>\\", "\u{202e}", " src=", " href="] {
        assert!(!html.contains(markup), "{markup}");
    }
    assert!(
        html.contains(r"<p>&#60;script&#62;a&#38;b&#60;/script&#62;]]&#62;&#34;\u{1b}[31m\u{0}"),
        "{html}"
    );
    assert!(html.find(">FAIL<").unwrap() < html.find(">PASS<").unwrap());
}

#[test]
fn the_page_has_each_step_in_order_and_screens_in_colour() {
    let project = Project::new();
    project.write("a.ts", "export default (pi) => pi.on('session_start', (_, ctx) => ctx.ui.setWidget('w', ['\\x1b[38;2;1;2;3m<ink>']));");
    project.write(
        "a.pi.yaml",
        "modes: [tui]\nextensions: [a.ts]\nsystemPrompt: Be brief.\nmockTools: { bash: listed }\nscript:
            - when: Clean up
              then: [{ calls: bash, with: { command: ls } }, { says: Stopped. }]
              expect: { retries: 7 }",
    );
    project.run(&["test", "--html=r.html"]).exits(1);
    let html = project.read("r.html");
    let mut rest = html.as_str();
    for part in [
        "8 |               expect: { retries: 7 }",
        "<p>setWidget ",
        "<p>Clean up</p>",
        "the model saw 1 message",
        "<pre>Be brief.",
        "ok, mocked</b></p><pre>listed</pre>",
        "the model saw 3 messages",
        "<p>Stopped.</p>",
        "<span style=\"color:#010203;\">&#60;ink&#62;",
        "pi-harness test a.pi.yaml --filter a --mode tui",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in\n{rest}")).1;
    }
}

#[test]
fn the_page_grows_with_a_script_and_not_with_its_square() {
    let project = Project::new();
    // No request then starts like the one before it.
    let rewrites = "let n = 0; export default (pi) => pi.on('context', ({ messages }) => ({ messages: [{ role: 'user', content: `${n++}`, timestamp: 0 }, ...messages] }));";
    let turns = "- { when: Again, then: [{ says: Echo. }] }\n".repeat(30);
    project.write("a.ts", rewrites);
    project
        .write("a.pi.yaml", format!("tests: [{{}}, {{ extensions: [a.ts] }}]\nscript:\n{turns}"));
    project.run(&["test", "--jobs=1", "--html=r.html"]).exits(0);
    let html = project.read("r.html");
    let echoes: Vec<_> =
        html.split(">PASS<").skip(1).map(|case| case.matches("Echo.").count()).collect();
    assert!(matches!(echoes[..], [59, 59..=150]), "{echoes:?}");
}

#[test]
fn junit_names_each_repeat_apart_and_gives_its_file() {
    let project = Project::new();
    project.write("a.pi.yaml", "name: same\nexpect: { tools: [] }");
    project.run(&["test", "--repeat=3", "--junit=r.xml"]).exits(0);
    let xml = project.read("r.xml");
    let names: std::collections::HashSet<_> =
        xml.split("<testcase name=\"").skip(1).map(|case| case.split('"').next()).collect();
    assert_eq!((names.len(), xml.matches(r#" file="a.pi.yaml""#).count()), (3, 3), "{xml}");
}

#[test]
fn the_rerun_line_runs_in_a_shell_whatever_the_names_hold() {
    let project = Project::new();
    project.write("-a.pi.yaml", "name: \"-it's \\u202e backwards\"\nexpect: { tools: [none] }");
    let first = project.run(&["test"]).exits(1).stdout;
    assert!(!first.contains('\u{202e}'), "{first}");
    let (_, rerun) = first.lines().find_map(|line| line.split_once("rerun: pi-harness")).unwrap();
    let mut shell = std::process::Command::new("bash");
    shell.args(["-c", &format!("\"$0\" {rerun}"), env!("CARGO_BIN_EXE_pi-harness")]);
    crate::support::Ran::of(shell.current_dir(project.path("")))
        .exits(1)
        .prints("0 passed, 1 failed");
}
