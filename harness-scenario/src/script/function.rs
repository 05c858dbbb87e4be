//! The functions of a test that runs in another process.

use std::sync::Arc;

use harness_core::internal::Pending;
use serde_json::Value;

/// Calls a function of the test's with these arguments, and gives what it returned, lowered.
pub(crate) type Function<T> = Arc<dyn Fn(Vec<Value>) -> Pending<T> + Send + Sync>;

/// The way to the process that holds a test's functions.
pub trait Caller: Send + Sync {
    /// Calls the function with this number. What it returns is sent only if it is `wanted`.
    fn call(&self, function: u64, arguments: Vec<Value>, wanted: bool) -> Pending<Value>;
}
