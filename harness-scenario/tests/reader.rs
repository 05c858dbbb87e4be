//! Reading scenario files: what is refused, with which message, and what is read alike.
#![allow(clippy::unwrap_used)]

use harness_scenario::Scenario;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const SCRIPT: &str = "script: [{ when: Hello, then: [{ says: Hi. }] }]\n";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Vec<Value> {
    Scenario::parse(name.as_ref(), bytes.as_ref())
        .unwrap()
        .iter()
        .map(|scenario| scenario.node().to_value())
        .collect()
}

/// The file must be refused with `message`, at a place that starts with `culprit`.
#[track_caller]
fn assert_invalid(name: &str, bytes: impl AsRef<[u8]>, culprit: &str, message: &str) {
    let invalid = Scenario::parse(name.as_ref(), bytes.as_ref()).unwrap_err();
    assert!(invalid.problem.message.contains(message), "{invalid}");
    assert!(
        invalid.source.text()[invalid.problem.span.clone().unwrap().start..].starts_with(culprit),
        "{invalid}"
    );
}

#[test]
fn an_invalid_file_shows_its_line_a_caret_and_a_suggestion() {
    let invalid =
        Scenario::parse("a.pi.yaml".as_ref(), "name: é日本\nmockTool: { bash: ok }\n".as_bytes())
            .unwrap_err();
    insta::assert_snapshot!(invalid, @r"
    invalid file
     --> a.pi.yaml:2:1
      |
    2 | mockTool: { bash: ok }
      | ^^^^^^^^ unknown key `mockTool`: did you mean `mockTools`?
    ");
}

#[test]
fn bad_settings_are_refused_where_they_stand() {
    for (line, culprit, message) in [
        ("script: []", "script: []", "duplicate key `script`"),
        ("version: 2\nnewKey: 1", "2", "reads `version: 1` only"),
        ("modes: [rcp]", "rcp", "did you mean `rpc`?"),
        ("modes: []", "[]", "would never run"),
        ("timeoutMs: '5000'", "'5000'", "expected a whole number"),
        ("timeoutMs: 0.5", "0.5", "expected a whole number"),
        ("timeoutMs: -1.0", "-1.0", "expected a whole number"),
        ("timeoutMs: 1e30", "1e30", "expected a whole number"),
        ("timeoutMs: 0", "0", "out of range"),
        ("snapshot: yes", "yes", "expected `true` or `false`"),
        ("expect:", "", "expected a pattern"),
        ("files: { a/../../x: y }", "a/", "outside the working directory"),
        ("files: { '{{dir}}/x': y }", "'{{dir", "outside the working directory"),
        ("mockPi: [{ writeFiles: { /etc/x: y } }]", "/etc", "outside the working directory"),
        ("mockPi: [{ ouptut: x }]", "ouptut", "did you mean `output`?"),
        (
            "mockMcp: { a: { tools: { b: { result: x, inputSchema: { type: int } } } } }",
            "{ type",
            "the `inputSchema` of the MCP tool `b` is no valid JSON Schema: at /type",
        ),
        (
            "mockMcp: { a: { tools: { b: { result: x, annotations: { readonly: true } } } } }",
            "{ readonly",
            "cannot have `readonly`: MCP has title, readOnlyHint",
        ),
        (
            "mockMcp: { a: { tools: { b: { result: x, annotations: { readOnlyHint: 1 } } } } }",
            "{ readOnly",
            "need true or false for `readOnlyHint`",
        ),
        ("mockTools: { bash: [] }", "[]", "at least one item"),
        ("mockTools: { bash: { throws: a, isError: true } }", "{ throws", "takes no other key"),
        ("mockTools: { bash: {{input.command}} }", "{input", "put quotes around"),
        ("mockUI: { confirm: No }", "No", "expected `true` or `false`"),
        ("mockUI: false\nmodes: [session]", "false", "no screen to leave dialogs on"),
        ("fixture: nowhere", "nowhere", "there is no folder"),
        (
            "expect: { toolCalls: { $none: { isErorr: true } } }",
            "isErorr",
            "did you mean `isError`?",
        ),
        ("expect: { stderr: { $includes: x } }", "$includes", "unknown operator"),
        ("expect: { files: { $len: 1 } }", "{ $len", "maps each path"),
        ("expect: { $not: { screen: x } }\nmodes: [rpc]", "{ $not", "`rpc` mode has no `screen`"),
        ("expect: { files: { 'a/../*.txt': [] } }", "{ 'a/", "a glob cannot have `..`"),
        ("expect: { files: { '[*': [] } }", "{ '[", "bad glob"),
        ("tests: []", "[]", "lists no scenario"),
        ("---\nname: second", "name", "one document"),
        ("name: !ls", "", "as a tag"),
    ] {
        assert_invalid("a.pi.yaml", format!("{SCRIPT}{line}"), culprit, message);
    }
}

#[test]
fn bad_entries_and_replies_are_refused_where_they_stand() {
    let reply = |reply: &str| format!("{{ when: a, then: [{reply}] }}");
    for (entry, culprit, message) in [
        ("{ then: [] }".to_owned(), "{ then", "needs `when` or `do`"),
        ("{ when: a, do: reload }".to_owned(), "when", "`when` does not go with `do: reload`"),
        ("{ do: relaod }".to_owned(), "relaod", "did you mean `reload`?"),
        ("{ do: wait }".to_owned(), "{ do", "either `ms` or `until`"),
        ("{ do: press, keys: [Entr] }".to_owned(), "Entr", "did you mean `Enter`?"),
        ("{ when: a, then: }".to_owned(), "", "expected a list, found nothing"),
        (reply("{ says: a, fails: cut }"), "fails", "both `says` and `fails`"),
        (reply("{ says: a, expect: {} }"), "expect", "`expect` goes with `calls`"),
        (reply("{ thinks: a }"), "{ thinks", "a reply needs"),
        (reply("{ if: {}, then: { says: a } }"), "{ if", "needs `else`"),
        (reply("{ parallel: [{ says: a }] }"), "says", "`parallel` lists calls"),
        (reply("{ fails: { status: 200 } }"), "200", "from 400 to 599"),
        (reply("{ says: a, sees: { text: { $matches: '(' } } }"), "'('", "unclosed group"),
        (reply("{ calls: a, capture: { id: '(?<=a)b' } }"), "'(?<", "lookaround"),
        (reply("{ calls: a, capture: { cwd: b } }"), "cwd", "built-in variable"),
        (
            reply("{ calls: a, capture: { taskId: b } }, { says: '{{taskid}}' }"),
            "'{{taskid",
            "did you mean `{{taskId}}`?",
        ),
        (
            reply("{ says: '{{id}}' }, { calls: a, capture: { id: b } }"),
            "'{{id",
            "used before it is captured",
        ),
    ] {
        assert_invalid("a.pi.yaml", format!("script: [{entry}]"), culprit, message);
    }
}

#[test]
fn a_file_that_tests_nothing_is_refused() {
    assert_invalid("a.pi.yaml", "# nothing\n", "", "the file is empty");
    assert_invalid("a.pi.json", "", "", "the file is empty");
    assert_invalid("a.pi.yaml", "name: a", "name", "the scenario is empty");
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    assert_invalid("a.pi.yaml", &deep, "[", "deeper than the limit of 64");
    assert_invalid("a.pi.json", &deep, "[", "deeper than the limit of 64");
    let bomb: String =
        (1..30).map(|level| format!("- &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).collect();
    assert_invalid("a.pi.yaml", format!("- &a0 x\n{bomb}"), "&a13", "with its aliases expanded");
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 30).unwrap();
    assert!(
        Scenario::read(file.path())
            .unwrap_err()
            .to_string()
            .ends_with("larger than the limit of 32 MiB")
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "name: é🎉\nscript:\n  - when: |\n      two\n      lines\n";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let clean = read("a.pi.yaml", text);
    for bytes in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
    ] {
        assert_eq!(read("a.pi.yaml", bytes), clean);
    }
    assert_eq!(
        read(
            "a.pi.jsonc",
            "// note\n{ \"name\": \"é🎉\", \"script\": [{ \"when\": \"two\\nlines\\n\", },], }"
        ),
        clean
    );
    assert_invalid("a.pi.yaml", b"name: caf\xe9\n", "\u{fffd}", "save the file as UTF-8");
    assert_invalid("a.pi.yaml", format!("{SCRIPT}\0expect: {{}}"), "\0", "save the file as UTF-8");
}

#[test]
fn a_whole_number_may_have_a_point_or_an_exponent() {
    for number in ["5000.0", "5e3"] {
        let file = read("a.pi.yaml", format!("{SCRIPT}timeoutMs: {number}"));
        assert_eq!(file[0]["timeoutMs"].as_f64(), Some(5000.0));
    }
}

#[test]
fn a_no_break_space_is_named_where_yaml_wants_a_plain_one() {
    for lines in [
        "name:\u{a0}a",
        "name:\u{a0}a\nsnapshot: true",
        "env:\n\u{a0}\u{a0}A: b",
        "extensions:\n  -\u{a0}a.ts",
        "extensions: [a.ts,\u{a0}b.ts]",
        "expect: { toolCalls: { $none: { input: { command:\u{a0}ls } } } }",
    ] {
        for file in [format!("{SCRIPT}{lines}\n"), format!("{lines}\n{SCRIPT}")] {
            assert_invalid("a.pi.yaml", file, "\u{a0}", "a no-break space");
        }
    }
    for (typed, name) in [("5\u{a0}kg", "5\u{a0}kg"), ("'a:\u{a0}b'", "a:\u{a0}b")] {
        assert_eq!(read("a.pi.yaml", format!("{SCRIPT}name: {typed}"))[0]["name"], name);
    }
    assert_invalid("a.pi.yaml", "name: 'a:\u{a0}b'\nenv: ]", "]", "not valid YAML");
}

#[test]
fn tests_merge_some_keys_and_replace_the_rest() {
    let text = "env: { A: 1, B: 1 }\nextensions: [a]\nmodel: { summary: a }\ntests:\n  - { env: { <<: { C: 3 }, B: 2 }, model: { contextWindow: 9 } }";
    let merged = json!({ "extensions": ["a"], "env": { "A": 1, "B": 2, "C": 3 }, "model": { "contextWindow": 9 } });
    assert_eq!(read("a.pi.yaml", text), [merged]);
    assert_eq!(
        Scenario::parse("x/gate.pi.yml".as_ref(), text.as_bytes()).unwrap()[0].name(),
        "gate #1"
    );
}

/// Refusing is fine. Panicking is not, and neither is an error that cannot be shown.
fn survives(bytes: &[u8]) -> bool {
    ["a.pi.yaml", "a.pi.json"].iter().all(|name| match Scenario::parse(name.as_ref(), bytes) {
        Ok(scenarios) => !scenarios.is_empty(),
        Err(invalid) => invalid.to_string().contains(name),
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn no_bytes_panic_the_reader(bytes: Vec<u8>, soup in r##"([\[\]{}:,&*!|>'"#\\ \n\t?-]|é|🎉|a|1|script|<<){0,30}"##) {
        prop_assert!(survives(&bytes) && survives(soup.as_bytes()));
    }

    #[test]
    fn no_damage_to_a_real_file_panics_the_reader(edits in prop::collection::vec((any::<prop::sample::Index>(), "(?s).{0,2}", 0..9usize), 1..4)) {
        let mut bytes = include_bytes!("format-1/everything.yaml").to_vec();
        for (at, text, removed) in edits {
            let at = at.index(bytes.len() - 9);
            bytes.splice(at..at + removed, text.bytes());
        }
        prop_assert!(survives(&bytes));
    }
}

#[test]
fn a_file_with_every_key_of_format_1_still_opens() {
    assert_eq!(read("everything.pi.yaml", include_bytes!("format-1/everything.yaml")).len(), 2);
}
