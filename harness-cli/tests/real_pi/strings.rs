//! Any JavaScript string gets through every channel, in every mode. Half a character becomes U+FFFD.

use serde_json::{Value, json};

use crate::support::{Project, cases};

/// Mostly the units that JSON, JSON Lines, terminals and templates treat specially.
fn any_string(random: &mut fastrand::Rng) -> Vec<u16> {
    let special: Vec<_> =
        "\0\n\r\t\u{1b}\u{7f}\u{85}\u{2028}\u{feff}\u{ffff}\\\"{}ud8🎉".encode_utf16().collect();
    let unit = |random: &mut fastrand::Rng| match random.u8(..4) {
        0 => random.u16(0xD800..=0xDFFF),
        1 => random.u16(..),
        _ => special[random.usize(..special.len())],
    };
    (0..random.usize(..9)).map(|_| unit(random)).collect()
}

#[test]
fn any_string_arrives_in_the_record() {
    let seed = fastrand::u64(..);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut units = vec![vec![0x61, 0xD83C], vec![0xDF89], r"\ud83c".encode_utf16().collect()];
    units.extend((0..60).map(|_| any_string(&mut random)));
    let strings: Vec<_> = units.iter().map(|units| String::from_utf16_lossy(units)).collect();
    let keyed: Value = strings.iter().map(|text| json!({ text: text })).collect();
    let text = strings.iter().map(|text| format!("<{text}>")).collect::<Vec<_>>().join("\n");

    let scenario = json!({
        "modes": ["session", "rpc", "print", "json", "tui"],
        "extensions": [cases("ext/strings.ts")],
        "files": { "strings.json": json!(units).to_string() },
        "mockHttp": [{}],
        "script": [{ "when": "Go", "then": [{ "calls": "send" }, { "says": "Done." }] }],
        "expect": { "extensionErrors": [{ "event": "agent_end" }] },
    });
    let project = Project::new();
    println!("seed {seed}");
    let report =
        project.write("a.pi.json", scenario.to_string()).run(&["test", "--json"]).exits(0).json();
    assert_eq!(report["passed"], 5);
    for result in report["results"].as_array().unwrap() {
        let (record, mode) = (&result["record"], &result["mode"]);
        let (call, items) =
            (&record["toolCalls"][0], |field: &str| record[field].as_array().unwrap());
        let custom = items("messages").iter().find(|message| message["role"] == "custom").unwrap();
        for sent in [call, &call["updates"][0], custom] {
            assert_eq!((&sent["text"], &sent["details"]), (&json!(text), &keyed), "{mode}");
        }
        assert_eq!(record["entries"][0]["data"], keyed, "{mode}");
        assert_eq!(record["http"][0]["json"], keyed, "{mode}");
        assert_eq!(record["extensionErrors"][0]["error"], strings.join("|"), "{mode}");
        let shown: Vec<_> =
            items("ui").iter().map(|call| call["args"][0].as_str().unwrap()).collect();
        assert_eq!(shown, [&strings[..], &[strings.join("|")]].concat(), "{mode}");
        let mut ends = items("events").iter().filter(|event| event["type"] == "tool_execution_end");
        assert_eq!(ends.next().unwrap()["result"]["details"], keyed, "{mode}");
    }
}
