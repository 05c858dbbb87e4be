//! JSON Lines framing, whatever the bytes and wherever the chunks end.
#![allow(clippy::unwrap_used)]

use harness_core::FailureKind;
use harness_process::internal::jsonl::{Framer, TextDecoder, parse, quote};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[test]
fn only_a_line_feed_ends_a_record() {
    let mut framer = Framer::default();
    let lines = framer.push("\"a\u{2028}b\"\r\n\"rest".as_bytes()).unwrap();
    assert_eq!(parse::<Value>(&lines[0]).unwrap(), json!("a\u{2028}b"));
    assert_eq!((lines.len(), framer.partial()), (1, &b"\"rest"[..]));
}

#[test]
fn a_lone_surrogate_is_repaired() {
    assert_eq!(parse::<Value>(br#""a\ud83d \ud83c\udf89""#).unwrap(), json!("a\u{fffd} 🎉"));
}

#[test]
fn a_line_over_the_cap_is_refused_before_it_ends() {
    let failure = Framer::with_limit(4).push(b"12345").unwrap_err();
    assert_eq!(failure.kind, FailureKind::Limit);
    assert_eq!(failure.message, "Pi wrote a line of more than 4 bytes, starting \"12345\"");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn records_survive_any_chunking(texts: Vec<String>, size in 1..9usize) {
        let stream: String = texts.iter().map(|text| format!("{}\n", json!(text))).collect();
        let (mut framer, mut decoder) = (Framer::default(), TextDecoder::default());
        let lines = stream.as_bytes().chunks(size).flat_map(|chunk| framer.push(chunk).unwrap());
        prop_assert_eq!(lines.map(|line| parse::<String>(&line).unwrap()).collect::<Vec<_>>(), texts);
        prop_assert_eq!(stream.as_bytes().chunks(size).map(|chunk| decoder.push(chunk)).collect::<String>(), stream.as_str());
    }

    #[test]
    fn any_bytes_give_one_line_for_each_line_feed(chunks: Vec<Vec<u8>>) {
        let (mut framer, mut decoder) = (Framer::default(), TextDecoder::default());
        for chunk in chunks {
            let lines = framer.push(&chunk).unwrap();
            prop_assert_eq!(lines.len(), decoder.push(&chunk).matches('\n').count());
            for line in lines {
                prop_assert!(parse::<Value>(&line).is_ok() || quote(&line).starts_with('"'));
            }
        }
    }
}
