//! What a test asks of a record.

use serde_json::Value;

use super::fields::{Mark, Record};
use super::first_format;
use super::items::{ToolBlocked, ToolCall, UiCall};
use crate::failure::Error;
use crate::pattern::{Pattern, Shape};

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
        let failure = match self.pattern(&pattern) {
            Ok(pattern) => {
                let document = self.document(Mark::default(), &pattern);
                pattern.check(&document).err().map(|mismatch| mismatch.failure("the record"))
            }
            Err(failure) => Some(failure),
        };
        self.error_of(Vec::from_iter(failure)).map_or(Ok(()), Err)
    }

    /// Parses a pattern on this record, refusing the fields that it does not hold.
    pub(crate) fn pattern(&self, source: &Value) -> Result<Pattern, crate::Failure> {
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
        let mut document = self.to_value(since, &|field| pattern.reads(field));
        for (field, items) in document.as_object_mut().into_iter().flatten() {
            for item in items.as_array_mut().into_iter().flatten() {
                first_format::hide_unnamed_additions(field, item, pattern);
            }
        }
        document
    }
}
