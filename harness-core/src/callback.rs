//! Runs a test's own closures, which may panic and may be asynchronous.

use std::future::{Future, poll_fn, ready};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;

use crate::failure::{Failure, FailureKind};

/// What a callback will give.
pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T, Failure>> + Send>>;

/// The result of a callback that had it at once.
pub fn at_once<T: Send + 'static>(result: Result<T, Failure>) -> Pending<T> {
    Box::pin(ready(result))
}

/// Runs one of the test's closures. A panic on a background task would otherwise go unnoticed.
pub fn catch_panic<T>(what: &str, closure: impl FnOnce() -> T) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(closure)).map_err(|payload| {
        if let Some(failure) = payload.downcast_ref::<Failure>() {
            return failure.clone();
        }
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        FailureKind::Panic.because(format!("{what} panicked: {}", text.unwrap_or("no message")))
    })
}

/// Calls `start` at once, and catches a panic in it or in its future.
pub fn guarded<T: Send + 'static>(
    what: impl Into<String>,
    start: impl FnOnce() -> Pending<T>,
) -> Pending<T> {
    let what = what.into();
    let mut pending = catch_panic(&what, start).unwrap_or_else(|failure| at_once(Err(failure)));
    Box::pin(poll_fn(move |context| {
        catch_panic(&what, || pending.as_mut().poll(context))
            .unwrap_or_else(|failure| Poll::Ready(Err(failure)))
    }))
}
