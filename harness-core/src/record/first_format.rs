//! The keys that the record had in the first release. These lists never change.
//!
//! What was written then must not notice a later key: a snapshot of format 1, and a pattern that
//! compares a whole item with `$equals`.

use serde_json::Value;

use crate::pattern::Pattern;

/// Each field, with the keys of its items.
const FIELDS: [(&str, &[&str]); 18] = [
    ("toolSequence", &[]),
    (
        "toolCalls",
        &[
            "step",
            "toolCallId",
            "toolName",
            "input",
            "outcome",
            "blocked",
            "blockReason",
            "text",
            "content",
            "details",
            "isError",
            "mocked",
        ],
    ),
    ("ui", &["method", "args", "returnValue"]),
    ("messages", &["role", "text", "stopReason", "errorMessage"]),
    ("requests", &["system", "tools", "messages", "text", "payload"]),
    ("entries", &["customType", "data"]),
    ("extensionErrors", &["extension", "event", "error"]),
    ("tools", &[]),
    ("commands", &[]),
    ("skills", &[]),
    ("retries", &[]),
    ("compactions", &[]),
    ("spawns", &["command", "args", "cwd", "stdin", "task", "promptFiles"]),
    ("stdout", &[]),
    ("stderr", &[]),
    ("exitCode", &[]),
    ("screen", &[]),
    ("events", &[]),
];

pub(super) fn has_field(field: &str) -> bool {
    FIELDS.iter().any(|(name, _)| *name == field)
}

/// Takes the later keys out of an item of `field`, but for those that `keep` accepts.
pub(super) fn hide_additions(field: &str, item: &mut Value, keep: impl Fn(&str) -> bool) {
    let keys = FIELDS.iter().find(|(name, keys)| *name == field && !keys.is_empty());
    if let Some(((_, keys), item)) = keys.zip(item.as_object_mut()) {
        item.retain(|key, _| keys.contains(&key.as_str()) || keep(key));
    }
}

/// Takes the later keys that `pattern` does not name out of an item of `field`.
pub(super) fn hide_unnamed_additions(field: &str, item: &mut Value, pattern: &Pattern) {
    hide_additions(field, item, |key| pattern.has_key(key));
}
