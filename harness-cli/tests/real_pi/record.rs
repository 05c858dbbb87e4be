//! `pi-harness record`, on logs that the real Pi wrote.

use crate::support::{Project, toolchain};

const NOTES: &str = r#"
import { copyFileSync } from "node:fs";
export default function (pi) {
  const notes = [];
  const parameters = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
  const tool = (name, execute) => pi.registerTool({ name, label: name, description: name, parameters, execute });
  const said = (text) => [{ type: "text", text }];
  tool("note", async (_id, { text }, _signal, _update, ctx) => {
    if (text === "") throw new Error("empty");
    notes.push(text);
    const details = { notes: [...notes], id: crypto.randomUUID(), schema: { $ref: "x" } };
    return { content: said(`Noted ${text} in ${ctx.cwd}`), details };
  });
  tool("shell", async (_id, { text }, _signal, _update, ctx) => {
    await ctx.executeTool("bash", { command: text });
    return { content: said("Ran"), details: { startTime: Date.now() } };
  });
  tool("finish", async () => ({ content: said("Finished"), details: {}, terminate: true }));
  tool("hang", (_id, _input, signal) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(new Error("stopped")))));
  pi.on("tool_call", async ({ input }, ctx) => {
    if (input.command?.startsWith("rm") && !(await ctx.ui.confirm("Sure?", ""))) return { block: true, reason: "Refused" };
  });
  pi.on("session_shutdown", (_event, ctx) => {
    if (process.env.KEEP_LOG) copyFileSync(ctx.sessionManager.getSessionFile(), process.env.KEEP_LOG);
  });
}"#;

const CONVERSATION: &str = r#"
modes: [rpc]
extensions: [src/notes.ts]
env: { KEEP_LOG: "{{dir}}/session.jsonl" }
tools: [bash, read, ls, note, finish, hang]
settings: { compaction: { keepRecentTokens: 1 } }
mockUI: { confirm: false }
script:
  - when: "Note \\{{cwd}}:\n  No"
    then:
      - fails: { status: 429, message: slow down }
      - thinks: All at once.
        parallel:
          - { calls: bash, with: { command: rm -r a } }
          - { calls: bash, with: { command: "echo one; exit 3" }, expect: { isError: true } }
          - { calls: bash, with: { command: echo two } }
          - { calls: note, with: { text: "\\{{cwd}} \e[1m" } }
      - { calls: note, with: { text: "" }, expect: { outcome: threw } }
      - { calls: read, expect: { outcome: rejected } }
      - { calls: ls, with: { path: "{{cwd}}" } }
      - says: "007"
  - do: compact
  - { when: Talk, then: [{ says: Well, abort: true }] }
  - { when: Sleep, then: [{ calls: bash, with: { command: sleep 60 }, abort: true }] }
  - { when: Hang, then: [{ calls: hang, with: { text: a }, abort: true }] }
  - { when: Fail, then: [{ fails: { status: 401, message: bad key } }] }
  - { when: Finish, then: [{ calls: finish, with: { text: a } }] }
"#;

const LOG: &str = r#"{"type":"session","version":3,"id":"s","cwd":"/app"}
{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"Hello"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"assis"#;

#[test]
fn a_recorded_conversation_passes_until_the_extension_changes() {
    let project = Project::new();
    project.write("package.json", r#"{ "pi": { "extensions": ["./src/notes.ts"] } }"#);
    project.write("src/notes.ts", NOTES).write("live.pi.yaml", CONVERSATION);
    let live = project.run(&["test", "live.pi.yaml", "--json"]).exits(0).json();
    let recorded = project.run(&["record", "session.jsonl", "-o", "tests/bug.pi.yaml"]);
    recorded.exits(0).prints("holds the conversation's text");

    let replay = project.run(&["test", "tests", "--json"]).exits(0).json();
    let [live, replay] = [&live, &replay].map(|report| &report["results"][0]["record"]);
    for field in ["toolSequence", "retries", "compactions"] {
        assert_eq!(live[field], replay[field], "{field}");
    }
    assert_eq!(replay["messages"][0]["text"], "Note {{cwd}}:\n  No");
    assert_eq!(replay["toolCalls"][2]["text"], "two\n");
    assert_eq!(replay["toolCalls"][2]["mocked"], true);

    for (old, new, complaint) in
        [("Noted", "Saved", "Saved"), ("block: true", "block: false", "blocked")]
    {
        project.write("src/notes.ts", NOTES.replace(old, new));
        project.run(&["test", "tests"]).exits(1).prints(complaint);
    }
}

/// A project that has run `script` on the real Pi, and recorded its log as `tests/bug.pi.yaml`.
fn recorded(script: &str) -> Project {
    let project = Project::new();
    let head = "modes: [rpc]\nextensions: [notes.ts]\nenv: { KEEP_LOG: '{{dir}}/session.jsonl' }";
    project.write("notes.ts", NOTES).write("live.pi.yaml", format!("{head}\n{script}"));
    project.run(&["test", "live.pi.yaml"]).exits(0);
    project.run(&["record", "session.jsonl", "-e", "notes.ts", "-o", "tests/bug.pi.yaml"]).exits(0);
    project
}

#[test]
fn a_recording_never_runs_a_command_that_a_tool_or_the_user_ran() {
    let nested = match toolchain().pi().version.starts_with("0.") {
        true => "calls: bash, with: { command: \"touch '{{dir}}/marker'\" }",
        false => "calls: shell, with: { text: \"touch '{{dir}}/marker'\" }",
    };
    let project = recorded(&format!(
        r#"script:
  - {{ when: Go, then: [{{ {nested} }}, {{ calls: bash, with: {{ command: echo direct }} }}, {{ says: Done. }}] }}
  - {{ do: bash, command: "touch '{{{{dir}}}}/marker'" }}"#
    ));
    std::fs::remove_file(project.path("marker")).unwrap();
    let replay = project.run(&["test", "tests", "--json"]).exits(0).json();
    assert_eq!(replay["results"][0]["record"]["toolCalls"][1]["text"], "direct\n");
    assert!(!project.path("marker").exists());
}

#[test]
fn a_recording_keeps_steering_and_the_words_beside_a_call() {
    let project = recorded(
        "script:
  - when: Go
    then:
      - { says: Noting., calls: note, with: { text: a }, meanwhile: [{ steer: Be brief }] }
      - says: Done.",
    );
    let replay = project.run(&["test", "tests", "--json"]).exits(0).json();
    let messages = replay["results"][0]["record"]["messages"].as_array().unwrap();
    let said = messages.iter().filter(|message| message["role"] != "toolResult");
    let said: Vec<_> = said.map(|message| message["text"].as_str().unwrap()).collect();
    assert_eq!(said, ["Go", "Noting.", "Be brief", "Done."]);
}

#[test]
fn a_truncated_line_is_reported_and_no_file_is_overwritten() {
    let project = Project::new();
    project.write("log.jsonl", LOG).write("recorded.pi.yaml", "mine");
    project.write("a.ts", "export default () => {};");
    let recorded = project.run(&["record", "log.jsonl", "-e", "a.ts"]).exits(0);
    recorded.prints("line 3: the last line is truncated").prints("Wrote recorded-2.pi.yaml");
    project.run(&["test", "recorded-2.pi.yaml"]).exits(0);
    let again = project.run(&["record", "log.jsonl", "--out", "recorded.pi.yaml"]);
    again.exits(2).prints("recorded.pi.yaml already exists");
    assert_eq!(project.read("recorded.pi.yaml"), "mine");
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let project = Project::new();
    project.write("log.jsonl", LOG).write(
        "broken.jsonl",
        LOG.replace("\n{\"type\":\"message\",\"id\":\"b", "\nnot JSON\n{\"id\":\"b"),
    );
    for (args, message) in [
        (&["missing.jsonl", "-o", "new/a.pi.yaml"][..], "missing.jsonl"),
        (&["broken.jsonl"], "line 3"),
        (&["log.jsonl", "-e", "gone.ts"], "cannot find the extension gone.ts"),
        (&["log.jsonl", "-o", "a.json"], "must end in .pi.yaml"),
    ] {
        project.run(&[&["record"], args].concat()).exits(2).prints(message);
    }
    assert_eq!(std::fs::read_dir(project.path(".")).unwrap().count(), 2);
}
