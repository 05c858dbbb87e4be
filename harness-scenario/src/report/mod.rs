//! Reporters: each turns a run's [events](crate::Event) into one kind of output.
//!
//! Each can take one run after another, as under watch mode.

pub(crate) mod coverage;
mod explain;
mod file;
pub(crate) mod html;
mod json;
mod junit;
mod matrix;
mod spool;
mod text;

pub use coverage::CoverageReporter;
pub use explain::{explain, one_line, quoted};
pub use html::HtmlReporter;
pub use json::JsonReporter;
pub use junit::JunitReporter;
pub use text::TextReporter;
