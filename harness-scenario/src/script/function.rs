//! The functions of a test that runs in another process.

use std::sync::Arc;

use harness_core::internal::Pending;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// Calls a function of the test's with these arguments, and gives what it returned, lowered.
pub(crate) type Function<T> = Arc<dyn Fn(Vec<Value>) -> Pending<T> + Send + Sync>;

/// The way to the process that holds a test's functions.
pub trait Caller: Send + Sync {
    /// Calls the function with this number.
    fn call(&self, function: u64, arguments: Vec<Value>, wanted: Wanted) -> Pending<Value>;
}

/// What is wanted of a function.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Wanted {
    /// Only that it does not throw.
    Nothing,
    /// What it returns.
    Value,
    /// What it returns, or `{ throws }` for an error with which it acts out a tool's.
    ToolResult,
}
