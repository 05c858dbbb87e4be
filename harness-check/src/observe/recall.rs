//! Puts the ids that earlier steps gave into a later step.

use std::sync::LazyLock;

use harness_core::prelude::*;
use regex::Regex;

use crate::arguments::WORDS;
use crate::trial::{Step, recalled};

/// How far back an id is looked for, in calls and in notices.
const RECENT: usize = 30;
const MOST_IDS: usize = 3;

/// What follows `id` or `#`, or else a word that mixes letters and digits.
static ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:(?:\bid|Id|_id|ID)"?[:=] ?"?|#)([\w-]{1,64})|\b([a-z]+[-_][a-z]*\d[\w-]*|[0-9a-f]{8}[0-9a-f-]*)\b"#).ok()
});

/// Adds the ids that it uses to `used`.
pub(super) fn with_ids(step: &Step, record: &Record, used: &mut Vec<String>) -> Step {
    step.with_texts(&mut |text| {
        for back in 0..MOST_IDS {
            if text.contains(&recalled(back)) {
                let ids = recent_ids(record);
                let id = ids.get(back).or(ids.last()).map_or(WORDS[0], String::as_str);
                *text = text.replace(&recalled(back), id);
                used.push(id.to_owned());
            }
        }
    })
}

/// The latest first.
fn recent_ids(record: &Record) -> Vec<String> {
    let calls = record.tool_calls.iter().rev().filter(|call| !call.is_error).take(RECENT);
    let results = calls.flat_map(|call| [call.details.to_string(), call.text.clone()]);
    let notices = record
        .ui
        .iter()
        .rev()
        .take(RECENT)
        .filter_map(|call| Some(call.args.first()?.as_str()?.to_owned()));
    let mut ids = Vec::new();
    for text in results.chain(notices).filter(|text| text.len() < 5000) {
        let found = ID.iter().flat_map(|pattern| pattern.captures_iter(&text));
        for id in
            found.filter_map(|groups| Some(groups.get(1).or(groups.get(2))?.as_str().to_owned()))
        {
            ids.extend((!ids.contains(&id)).then_some(id));
        }
        if ids.len() >= MOST_IDS {
            break;
        }
    }
    ids
}
