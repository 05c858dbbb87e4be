//! Reporters: each turns a run's [events](crate::Event) into one kind of output.

mod explain;
mod json;
mod text;

pub use explain::explain;
pub use json::JsonReporter;
pub use text::TextReporter;
