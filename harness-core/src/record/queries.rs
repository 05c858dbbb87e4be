//! What a test asks of a record.

use serde_json::Value;

use super::fields::{Mark, Record};
use super::first_format;
use super::items::{ToolBlocked, ToolCall, UiCall};
use crate::failure::{Error, Failure};
use crate::pattern::{Pattern, Shape};

/// A mismatch shows up to this many requests whole.
const FEW_REQUESTS: usize = 20;

impl Record {
    /// The names of the tools that were called, in call order.
    pub fn tool_sequence(&self) -> Vec<&str> {
        self.tool_calls.iter().map(|call| call.tool_name.as_str()).collect()
    }

    /// The calls of `tool`.
    pub fn tool_calls_for(&self, tool: &str) -> Vec<&ToolCall> {
        self.tool_calls.iter().filter(|call| call.tool_name == tool).collect()
    }

    /// The calls of `tool` that have a result.
    pub fn tool_results_for(&self, tool: &str) -> Vec<&ToolCall> {
        self.tool_calls_for(tool).into_iter().filter(|call| call.outcome.is_some()).collect()
    }

    /// The calls that a hook blocked.
    pub fn blocked_calls(&self) -> Vec<&ToolCall> {
        self.tool_calls.iter().filter(|call| call.blocked).collect()
    }

    /// The first blocked call as an error, for tests in which a block is a failure.
    pub fn ensure_not_blocked(&self) -> Result<(), ToolBlocked> {
        self.tool_calls.iter().try_for_each(ToolCall::ensure_not_blocked)
    }

    /// The calls of one `ctx.ui` method, such as `confirm` or `notify`.
    pub fn ui_calls_for(&self, method: &str) -> Vec<&UiCall> {
        self.ui.iter().filter(|call| call.method == method).collect()
    }

    /// Matches the record against a pattern, as a scenario's `expect` does.
    pub fn expect(&self, pattern: Value) -> Result<(), Error> {
        self.error_of(Vec::from_iter(self.check(&pattern, Mark::default()).err()))
            .map_or(Ok(()), Err)
    }

    /// Matches what has been added since a mark.
    pub(crate) fn check(&self, pattern: &Value, since: Mark) -> Result<(), Failure> {
        let pattern = &self.pattern(pattern)?;
        let document = self.document(since, pattern);
        let verdict = pattern.check(&document).map_err(|mismatch| mismatch.failure("the record"));
        self.vouch_for(verdict, pattern, (&document, since))
    }

    /// Parses a pattern on this record, refusing the fields that it does not hold.
    fn pattern(&self, source: &Value) -> Result<Pattern, Failure> {
        let pattern = Pattern::for_shape(source, &Shape::RECORD)?;
        let lacks =
            |field: &&str| matches!(*field, "files" | "json") || !self.mode.has_field(field);
        match Shape::RECORD.keys().filter(lacks).find(|field| pattern.names(field)) {
            Some(field) => Err(crate::FailureKind::Invalid.because(format!(
                "the record of a Rust test in {} mode has no `{field}`",
                self.mode
            ))),
            None => Ok(pattern),
        }
    }

    /// The fields that `pattern` reads, with what has been added to them since `mark`.
    pub fn document(&self, since: Mark, pattern: &Pattern) -> Value {
        let mut document =
            self.to_value(since, &|field| field != "requests" && pattern.reads(field));
        if pattern.reads("requests") {
            // Each request repeats the conversation, so all of them whole would take its square.
            let is_read = |key: &str| {
                !pattern.names("requests") || pattern.has_key(key) || pattern.has_key("$equals")
            };
            let is_shown =
                |key: &str| self.requests.len() <= since.requests + FEW_REQUESTS || is_read(key);
            let requests = self.requests.iter().skip(since.requests);
            document["requests"] =
                requests.map(|request| request.fields(&is_shown).collect::<Value>()).collect();
        }
        for (field, items) in document.as_object_mut().into_iter().flatten() {
            for item in items.as_array_mut().into_iter().flatten() {
                first_format::hide_unnamed_additions(field, item, pattern);
            }
        }
        document
    }
}
