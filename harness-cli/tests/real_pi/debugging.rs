//! What a failure shows of the author's code, and `--inspect`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, Ran, repository, toolchain};

const SNIPPET: &str = "  > 6 |   throw new Error(\"deep trouble\");";

/// A project in which `thrower.ts` throws at each of `places`, in a scenario of that name.
fn throwing(mode: &str, places: &[&str], script: Value) -> Project {
    let tests: Vec<_> =
        places.iter().map(|place| json!({ "name": place, "env": { "AT": place } })).collect();
    let extension = repository("harness-cli/tests/cases/ext/thrower.ts");
    let scenario =
        json!({ "modes": [mode], "extensions": [extension], "script": script, "tests": tests });
    let project = Project::new();
    project.write("a.pi.json", scenario.to_string());
    project
}

fn script(tool: &str) -> Value {
    json!([{ "when": "Hi", "then": [{ "calls": tool }, { "says": "Done." }] }, { "when": "/go" }])
}

#[test]
fn an_error_from_anywhere_shows_the_line_that_threw_in_every_report() {
    let kinds = [
        ("module", "load-error"),
        ("factory", "load-error"),
        ("hook", "extension-error"),
        ("command", "extension-error"),
        ("listener", "extension-error"),
        ("gate", "tool-error"),
        ("tool", "tool-error"),
        ("timer", "crashed"),
        ("promise", "crashed"),
    ];
    let project = throwing("session", &kinds.map(|(place, _)| place), script("t"));
    let report = project.run(&["test", "--json", "--junit=r.xml", "--html=r.html"]).exits(1).json();
    for (result, (place, kind)) in report["results"].as_array().unwrap().iter().zip(kinds) {
        let (failure, message) =
            (&result["failures"][0], result["failures"][0]["message"].as_str().unwrap());
        assert_eq!(failure["kind"], kind, "{place}: {message}");
        assert!(
            message.contains("thrower-lib.ts:6") && message.contains(SNIPPET),
            "{place}: {message}"
        );
    }
    for file in ["r.xml", "r.html"] {
        assert!(
            project.read(file).matches("6 |   throw new Error(").count() >= kinds.len(),
            "{file}"
        );
        assert!(project.read(file).contains("DEBUG reached"), "{file}");
    }
    project.run(&["test", "--filter=hook"]).exits(1).prints(SNIPPET).prints("log    DEBUG reached");
}

#[test]
fn a_syntax_error_shows_its_line() {
    let project = Project::new();
    project
        .write("a.ts", "// One\n// Two\nexport default (pi) => { const = 1; };\n")
        .write("a.pi.yaml", "extensions: [a.ts]");
    project
        .run(&["test"])
        .exits(1)
        .prints("load-error")
        .prints("> 3 | export default (pi) => { const = 1; };");
}

#[test]
fn a_renderer_or_a_component_that_throws_is_an_extension_error() {
    let project = throwing("tui", &["renderers", "widget", "nothing"], script("t"));
    let report = project.run(&["test", "--json"]).exits(1).json();
    let wanted: [&[&str]; 3] = [
        &[
            "render:call:t",
            "render:entry:m",
            "render:markdown",
            "render:message:m",
            "render:result:t",
        ],
        &["render:widget:w"],
        &["render:result:t"],
    ];
    for (result, wanted) in report["results"].as_array().unwrap().iter().zip(wanted) {
        let errors = result["record"]["extensionErrors"].as_array().unwrap();
        let mut events: Vec<_> =
            errors.iter().map(|error| error["event"].as_str().unwrap()).collect();
        events.sort_unstable();
        assert_eq!(events, wanted, "{:#}", result["failures"]);
        assert_eq!(result["failures"][0]["kind"], "extension-error");
        assert!(
            errors.iter().all(|error| error["extension"].as_str().unwrap().ends_with("thrower.ts"))
        );
    }
    assert!(report["results"][0]["failures"][0]["message"].as_str().unwrap().contains(SNIPPET));
}

#[test]
fn a_nested_call_that_throws_fails_unless_it_is_described() {
    let project = throwing("session", &["tool"], script("outer"));
    let ran = project.run(&["test"]).exits(1);
    if toolchain().pi().version.starts_with("0.") {
        ran.prints("ctx.executeTool is not a function");
        return;
    }
    ran.prints("tool-error: in a call that a tool made, `t` threw: deep trouble").prints(SNIPPET);
    let mut scenario: Value = serde_json::from_str(&project.read("a.pi.json")).unwrap();
    scenario["expect"] = json!({ "toolSequence": ["outer"], "nestedCalls": [{ "toolName": "t", "outcome": "threw" }] });
    project.write("a.pi.json", scenario.to_string()).run(&["test"]).exits(0);
}

#[test]
fn a_screen_that_does_not_match_is_shown_as_a_screen() {
    let script = json!([{ "when": "Hi", "then": [{ "says": "On screen." }], "expect": { "screen": { "$contains": "absent" } } }]);
    let project = throwing("tui", &["none"], script);
    project
        .run(&["test", "--html=r.html"])
        .exits(1)
        .prints("\n   │ On screen.\n")
        .prints("log    DEBUG reached");
    let html = project.read("r.html");
    assert!(html.rsplit("class=\"terminal\"").next().unwrap().contains("On screen."));
}

#[test]
fn inspect_waits_for_a_debugger_which_can_stop_in_the_extension_past_the_timeout() {
    const DEBUGGER: &str = r#"
        const socket = new WebSocket(process.argv[1]);
        const send = (method) => socket.send(JSON.stringify({ id: 1, method }));
        socket.onopen = () => ["Debugger.enable", "Runtime.runIfWaitingForDebugger"].forEach(send);
        socket.onmessage = ({ data }) => {
            const { method, params } = JSON.parse(data);
            if (method !== "Debugger.paused") return;
            console.log(params.callFrames[0].functionName, params.callFrames[0].location.lineNumber + 1);
            send("Debugger.resume");
        };"#;
    let project = Project::new();
    project.write("a.ts", "export default function mine(pi: unknown) {\n  debugger;\n}").write(
        "a.pi.yaml",
        "modes: [session, rpc]\nextensions: [a.ts]\ntimeoutMs: 1\nexpect: { stderr: '' }",
    );
    let mut test = project
        .command(&["test", "--inspect"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(test.stderr.take().unwrap()).lines().map(Result::unwrap);
    let addresses =
        lines.filter_map(|line| Some(line.split_once("waiting for a debugger at ")?.1.to_owned()));
    let node = toolchain().node().path.clone();
    let stops: Vec<_> = addresses
        .map(|url| Ran::of(Command::new(&node).args(["-e", DEBUGGER, &url])).stdout)
        .collect();
    let output = test.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(stops, ["mine 2\n", "mine 2\n"]);
}
