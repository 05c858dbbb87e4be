//! The steps of a record's timeline.

use super::screen::Screen;

/// One thing that happened. An index points into the record's list of such things.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// The user sent a prompt or a command.
    Prompt(String),
    /// The script did an operation, described here.
    Operation(String),
    /// The model was asked.
    Request(usize),
    /// A message was finished.
    Message(usize),
    /// A tool call got its result.
    ToolCall(usize),
    /// An extension called `ctx.ui`.
    Ui(usize),
    /// An extension added a session entry.
    Entry(usize),
    /// A handler threw.
    ExtensionError(usize),
    /// A stand-in was called.
    Spawn(usize),
    /// The conversation was compacted.
    Compaction,
    /// The terminal, as an entry left it.
    Screen(Box<Screen>),
    /// A call that a tool made got its result.
    NestedCall(usize),
    /// An extension made an HTTP request.
    Http(usize),
    /// A mock MCP server was called.
    McpCall(usize),
    /// An extension published something on the event bus.
    Bus(usize),
}
