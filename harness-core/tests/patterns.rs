//! The pattern matcher: examples of each rule, and laws that hold for any document.
#![allow(clippy::unwrap_used)]

use harness_core::Pattern;
use harness_core::pattern::Shape;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn holds(pattern: &Value, value: &Value) -> bool {
    Pattern::new(pattern).unwrap().matches(value)
}

#[test]
fn each_operator_holds_for_one_value_and_explains_another() {
    for (pattern, good, bad, explanation) in [
        (json!(1), json!(1.0), json!("1"), r#"it was "1", not 1"#),
        (
            json!({ "a": null }),
            json!({}),
            json!({ "a": false }),
            "it's a was false, not missing (null)",
        ),
        (json!({ "a": null }), json!({ "b": 1 }), json!(null), "needs an object"),
        (json!([1]), json!([1]), json!([1, 2]), "had 2 items, not 1"),
        (json!({ "$contains": "b" }), json!("abc"), json!(["abc"]), "does not contain `b`"),
        (json!({ "$matches": "^a+$" }), json!("aa"), json!("ab"), "does not match /^a+$/"),
        (json!({ "$len": { "$max": 1 } }), json!("é"), json!([1, 2]), "had a length of 2"),
        (json!({ "$min": 1, "$max": 2 }), json!(2), json!(3), "is above 2"),
        (json!({ "$every": 1 }), json!([1, 1]), json!([]), "needs at least one item"),
        (
            json!({ "$none": { "a": { "$min": 1 } } }),
            json!([{}]),
            json!([{}, { "a": 1 }]),
            "[1] matches, and none should",
        ),
        (json!({ "$first": 1, "$last": 2 }), json!([1, 2]), json!([1, 3]), "[1] was 3, not 2"),
        (
            json!({ "$count": { "where": 1, "is": 2 } }),
            json!([1, 2, 1]),
            json!([1]),
            "a count of matching items of 1",
        ),
        (json!({ "$not": { "$contains": "a" } }), json!("b"), json!(null), "needs text or a list"),
        (json!({ "$not": { "a": 1 } }), json!({}), json!(null), "needs a value"),
        (json!({ "$any": [1, 2] }), json!(2), json!(3), "matches none of the alternatives"),
        (
            json!({ "$equals": { "$len": 1 } }),
            json!({ "$len": 1 }),
            json!({ "$len": 1, "a": 1 }),
            r#"not {"$len":1}"#,
        ),
    ] {
        let pattern = Pattern::new(&pattern).unwrap();
        assert!(pattern.matches(&good), "{good}");
        let message = pattern.check(&bad).unwrap_err().failure("it").message;
        assert!(message.contains(explanation), "{message}");
    }
}

#[test]
fn a_pattern_that_could_pass_for_the_wrong_reason_is_refused() {
    for (pattern, message) in [
        (
            json!({ "$not": { "toolcalls": [] } }),
            "unknown field `toolcalls`: did you mean `toolCalls`?",
        ),
        (
            json!({ "toolCalls": { "$none": { "outcome": "bloked" } } }),
            "never `bloked`: did you mean `blocked`?",
        ),
        (
            json!({ "toolCalls": { "$count": { "where": { "tool": "x" }, "is": 0 } } }),
            "unknown field `tool`",
        ),
        (json!({ "ui": { "$not": { "$equals": [{ "methd": "x" }] } } }), "unknown field `methd`"),
        (json!({ "toolCalls": { "isError": true } }), "a list has no field `isError`"),
        (json!({ "stderr": { "contains": "x" } }), "operators start with `$`"),
        (json!({ "stderr": { "$matches": "a(?=b)" } }), "rewrite it without the lookaround"),
        (json!({ "messages": { "$not": { "$contains": "secret" } } }), "can never match an object"),
        (
            json!({ "messages": { "$none": { "$matches": "secret" } } }),
            "this `$matches` can never match an object",
        ),
        (json!({ "toolSequence": { "$none": ["bash", "write"] } }), "can never match text"),
        (json!({ "toolSequence": { "$not": "bash" } }), "can never match a list"),
        (json!({ "toolSequence": { "$not": { "$len": "2" } } }), "can never match a number"),
        (
            json!({ "toolCalls": { "$none": { "text": { "$contains": 404 } } } }),
            "can never match text",
        ),
        (
            json!({ "toolCalls": { "$none": { "isError": "true" } } }),
            "can never match true or false",
        ),
        (json!({ "ui": { "$none": { "method": "notfy" } } }), "did you mean `notify`?"),
        (json!({ "$all": [] }), "at least one pattern"),
        (json!({ "retries": { "$min": "1" } }), "`$min` takes a number"),
    ] {
        let error = Pattern::for_shape(&pattern, &Shape::RECORD).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn only_items_that_a_pattern_describes_count_as_expected() {
    let value = json!({ "list": [1, 2, 1] });
    let described = |list: Value| {
        Pattern::new(&json!({ "list": list })).unwrap().described_items(&value, "list")
    };
    assert_eq!(described(json!([1, 2, 1])), [0, 1, 2]);
    assert_eq!(described(json!({ "$contains": 1 })), [0, 2]);
    assert_eq!(described(json!({ "$any": [{ "$first": 9 }, { "$last": 1 }] })), [2]);
    for vague in [json!([]), json!({ "$len": 3 }), json!({ "$none": 9 }), json!({ "$not": [] })] {
        assert_eq!(described(vague), [0; 0]);
    }
}

#[test]
fn the_shape_of_the_record_names_every_field_that_it_has() {
    let fields = |mode| {
        json!(harness_core::Record::new(mode))
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut all: Vec<_> = harness_core::Mode::ALL
        .iter()
        .flat_map(|mode| fields(*mode))
        .chain(["files".into(), "json".into()])
        .collect();
    let mut named: Vec<_> = Shape::RECORD.keys().collect();
    all.sort();
    all.dedup();
    named.sort_unstable();
    assert_eq!(all, named);
    let exact =
        |value: Value, shape| Pattern::for_shape(&json!({ "$equals": value }), shape).map(drop);
    exact(json!(harness_core::ToolCall::default()), &Shape::TOOL_CALL).unwrap();
    exact(json!(harness_core::ModelRequest::default()), &Shape::REQUEST).unwrap();
    exact(json!(harness_core::Spawn::default()), &Shape::SPAWN).unwrap();
}

fn document(keys: &'static str) -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[ab]{0,2}".prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 16, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((keys, inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

const WITH_OPERATORS: &str =
    r"a|b|\$(contains|matches|len|min|every|none|first|last|not|all|any|equals)";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_document_matches_itself(value in document("[ab]")) {
        let exactly = json!({ "$equals": value });
        prop_assert!(holds(&value, &value) && holds(&exactly, &value));
    }

    #[test]
    fn a_pattern_and_its_negation_never_both_hold(pattern in document(WITH_OPERATORS), value in document("[ab]")) {
        if let Ok(parsed) = Pattern::new(&pattern) {
            let (negated, twice) = (json!({ "$not": pattern }), json!({ "$not": { "$not": pattern } }));
            let holds = |pattern, value| Pattern::new(pattern).map(|pattern| pattern.matches(value));
            prop_assert!(!(parsed.matches(&value) && holds(&negated, &value) == Ok(true)));
            prop_assert!(value.is_null() || holds(&twice, &value) != Ok(!parsed.matches(&value)));
            prop_assert_eq!(parsed.check(&value).is_ok(), parsed.matches(&value));
        }
    }

    #[test]
    fn list_operators_agree_with_counting(pattern in document("[ab]"), items in prop::collection::vec(document("[ab]"), 0..4)) {
        let matching = items.iter().filter(|item| holds(&pattern, item)).count();
        let with = |operator: &str, operand: Value| holds(&json!({ operator: operand }), &json!(items));
        prop_assert_eq!(with("$contains", pattern.clone()), matching > 0);
        prop_assert!(!with("$none", pattern.clone()) || matching == 0);
        prop_assert_eq!(with("$every", pattern.clone()), matching > 0 && matching == items.len());
        let counted = json!({ "where": pattern, "is": matching });
        prop_assert_eq!(with("$count", counted), with("$count", json!({ "where": pattern, "is": { "$max": matching } })));
        let at_least = |least| with("$count", json!({ "where": pattern, "is": { "$min": least } }));
        prop_assert!(at_least(matching) && !at_least(matching + 1));
    }
}

/// One value of each type.
fn of_each_type() -> [Value; 5] {
    [json!("a"), json!(1), json!(true), json!(["a"]), json!({ "k": "a" })]
}

/// Each operator and each plain form, with the values in `of_each_type` that it can apply to.
fn forms() -> Vec<(Value, Vec<usize>)> {
    let on_lists =
        ["$every", "$none", "$first", "$last"].map(|operator| (json!({ operator: "b" }), vec![3]));
    let others = [
        (json!({ "$contains": "b" }), vec![0, 3]),
        (json!({ "$matches": "b" }), vec![0]),
        (json!({ "$len": 9 }), vec![0, 3]),
        (json!({ "$min": 9 }), vec![1]),
        (json!({ "$max": 0 }), vec![1]),
        (json!({ "$count": { "where": "b", "is": 9 } }), vec![3]),
        (json!({ "$equals": "b" }), vec![0, 1, 2]),
        (json!("b"), vec![0, 1, 2]),
        (json!(["b"]), vec![3]),
        (json!({ "k": "b" }), vec![4]),
    ];
    on_lists.into_iter().chain(others).collect()
}

/// Puts a pattern and its value one level further down, without changing whether it holds.
fn nested((pattern, value): (Value, Value), way: usize) -> (Value, Value) {
    match way {
        0 => (json!({ "x": pattern }), json!({ "x": value })),
        1 => (json!([pattern]), json!([value])),
        2 => (json!({ "$all": [pattern] }), value),
        3 => (json!({ "$any": [pattern] }), value),
        4 => (json!({ "$not": { "$not": pattern } }), value),
        _ => (
            json!({ ["$contains", "$every", "$first", "$last"][way - 5]: pattern }),
            json!([value]),
        ),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 300, ..ProptestConfig::default() })]

    #[test]
    fn no_negative_form_holds_because_of_a_wrong_type(ways in prop::collection::vec(0..9_usize, 0..4)) {
        for (form, applies_to) in forms() {
            for (_, value) in of_each_type().into_iter().enumerate().filter(|(at, _)| !applies_to.contains(at)) {
                let (pattern, value) = ways.iter().copied().fold((form.clone(), value), nested);
                for negative in [
                    json!({ "$none": pattern }),
                    json!({ "$count": { "where": pattern, "is": 0 } }),
                    json!({ "$count": { "where": pattern, "is": { "$max": 0 } } }),
                    json!({ "$not": { "$contains": pattern } }),
                    json!({ "$every": { "$not": pattern } }),
                ] {
                    let is_refused_or_fails = Pattern::new(&negative).map_or(true, |parsed| !parsed.matches(&json!([value])));
                    prop_assert!(is_refused_or_fails, "{negative} holds for [{value}]");
                }
            }
        }
    }
}

#[test]
fn a_wrong_type_under_a_negation_says_how_to_write_the_pattern() {
    let calls = json!([{ "input": { "command": "rm -rf build" } }]);
    let pattern =
        Pattern::new(&json!({ "$none": { "input": { "$contains": "rm -rf" } } })).unwrap();
    let mismatch = pattern.check(&calls).unwrap_err();
    assert_eq!(mismatch.field, "[0].input");
    assert!(
        mismatch.problem.contains("name the key to look at, as in `{ command: PATTERN }`"),
        "{}",
        mismatch.problem
    );
}

#[test]
fn a_missing_value_or_an_item_that_another_key_rules_out_is_no_wrong_type() {
    let calls = json!([{ "name": "read", "input": {} }, { "name": "n", "input": { "command": 1 } }, { "name": "bash", "input": { "command": "ls" } }]);
    assert!(holds(
        &json!({ "$none": { "name": { "$any": ["bash", "read"] }, "input": { "command": { "$contains": "rm" } } } }),
        &calls
    ));
    assert!(holds(
        &json!({ "$count": { "where": { "input": { "command": { "$contains": "ls" } } }, "is": { "$min": 1 } } }),
        &calls
    ));
    assert!(holds(&json!({ "$not": { "$contains": "b" } }), &json!(["title", ["a"]])));
}

#[test]
fn a_list_with_no_matching_item_shows_the_closest_and_a_screen_is_shown_as_one() {
    let problem =
        |pattern, value| Pattern::new(&pattern).unwrap().check(&value).unwrap_err().problem;
    let ui =
        json!([{ "method": "select", "args": ["a"] }, { "method": "notify", "args": ["Saved."] }]);
    let near = problem(json!({ "$contains": { "method": "notify", "args": ["Saved!"] } }), ui);
    assert!(
        near.ends_with("\nthe closest is item 1, whose args[0] was \"Saved.\", not \"Saved!\""),
        "{near}"
    );
    let screen = problem(json!({ "screen": { "$contains": "c" } }), json!({ "screen": "a\nbb" }));
    assert_eq!(screen, "does not contain `c`: it was as below\n┌──\n│a\n│bb\n└──");
}

#[test]
fn a_name_in_another_letter_case_matches_or_leaves_a_negative_pattern_undecided() {
    let record = json!({
        "http": [{ "method": "DELETE", "url": "https://a.test/", "headers": { "authorization": "x" } }],
        "toolSequence": ["bash"],
        "events": [{ "type": "agent_start" }],
    });
    let check = |pattern: Value| {
        let checked = Pattern::for_shape(&pattern, &Shape::RECORD).unwrap().check(&record);
        checked.map_err(|mismatch| mismatch.failure("it").message)
    };
    for request in [
        json!({ "headers": { "Authorization": "x" } }),
        json!({ "headers": { "$equals": { "AUTHORIZATION": "x" } } }),
        json!({ "method": "delete" }),
        json!({ "method": { "$any": ["put", { "$matches": "^del" }] } }),
        json!({ "method": { "$contains": "lete" } }),
    ] {
        assert_eq!(check(json!({ "http": [request] })), Ok(()));
        let message = check(json!({ "http": { "$none": request } })).unwrap_err();
        assert!(message.contains("matches, and none should"), "{message}");
    }
    for pattern in [
        json!({ "toolSequence": { "$none": "Bash" } }),
        json!({ "toolSequence": { "$not": { "$contains": "BASH" } } }),
        json!({ "toolSequence": { "$count": { "where": "Bash", "is": 0 } } }),
        json!({ "events": { "$none": { "type": "Agent_Start" } } }),
        json!({ "http": { "$none": { "url": { "$contains": "A.test" } } } }),
    ] {
        let message = check(pattern).unwrap_err();
        assert!(
            message.ends_with("only in letter case: write the name as the record has it"),
            "{message}"
        );
    }
    assert_eq!(check(json!({ "toolSequence": { "$none": "read" } })), Ok(()));
}

#[test]
fn the_closest_item_is_the_one_that_looks_misspelt() {
    let pattern = Pattern::new(&json!({ "$contains": { "channel": "ask:cancelled" } })).unwrap();
    let mismatch = pattern.check(&json!([{ "channel": "other" }, { "channel": "ask:canceled" }]));
    let message = mismatch.unwrap_err().failure("it").message;
    assert!(message.contains("the closest is item 1"), "{message}");
}
