//! The record of a run: everything that a test can assert on.

mod coverage;
mod fields;
mod first_format;
mod items;
mod moment;
mod outside;
pub(crate) mod packed;
mod queries;
mod redactions;
mod request;
mod screen;
mod snapshot;
mod table;
mod transcript;
mod unrecorded;

pub use coverage::{Coverage, FileCoverage};
pub use fields::{Mark, Record};
pub use items::{
    BusMessage, CustomEntry, Definition, Event, ExtensionError, Message, Outcome, PromptFile,
    Spawn, ToolBlocked, ToolCall, UiCall,
};
pub use moment::Moment;
pub use outside::{HttpRequest, Leak, McpCall};
pub use redactions::Redactions;
pub use request::{ModelRequest, RequestMessage};
pub use screen::{Colour, Run, Screen, Style, StyledText};
