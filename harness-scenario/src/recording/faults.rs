//! Scripts a provider's errors so that Pi retries exactly those that it retried before.

use serde_json::{Value, json};

use super::notes::Notes;
use super::template::Template;

/// An answer that ended in an error.
pub(super) struct Fault<'a> {
    pub(super) line: usize,
    pub(super) message: &'a str,
    /// How many errors came straight before it.
    pub(super) retries_before: usize,
    pub(super) retried: bool,
}

impl Fault<'_> {
    /// The value of `fails`, for a Pi that retries at most `max_retries` times.
    pub(super) fn script(
        &self,
        max_retries: usize,
        template: &Template,
        notes: &mut Notes,
    ) -> Value {
        let (status, message) = self.parts();
        let is_transient = |status: &u16| matches!(status, 429 | 500 | 502..=504);
        let status = if self.retried {
            status.filter(is_transient).unwrap_or(500)
        } else if self.retries_before == max_retries {
            status.unwrap_or(500)
        } else {
            // Pi decides by the words, and each version by others.
            notes.add([self.line], "an error was reworded, so that Pi does not retry it");
            let status = status.filter(|status| *status < 500 && !is_transient(status));
            return json!({ "status": status.unwrap_or(400), "message": "the provider refused" });
        };
        json!({ "status": status, "message": template.text(&message) })
    }

    /// Pi writes the status, and then the body or its message.
    fn parts(&self) -> (Option<u16>, String) {
        let (first, rest) = self.message.split_once(' ').unwrap_or((self.message, ""));
        let status = first.trim_end_matches(':').parse().ok();
        let Some(status) = status.filter(|status| (400..600).contains(status)) else {
            return (None, self.message.to_owned());
        };
        let body: Value = serde_json::from_str(rest).unwrap_or_default();
        let message = body["message"].as_str().or(body["error"]["message"].as_str());
        (Some(status), message.unwrap_or(rest).to_owned())
    }
}
