//! How far one Pi process, or one session in a host, has got.

use harness_core::record::Mark;
use harness_process::Exit;

#[derive(Default)]
pub(crate) struct Life {
    /// Counts the connections of a run, since a restart and each turn of `pi -p` makes another.
    pub(crate) generation: u64,
    pub(crate) connected: bool,
    /// How many lines the bridge has sent.
    pub(crate) lines: u64,
    /// Where the record stood when the start-up ended and the shutdown began.
    pub(crate) ready_at: Option<Mark>,
    pub(crate) disposing_at: Option<Mark>,
    pub(crate) disposed: bool,
    pub(crate) shutdown_requested: bool,
    pub(crate) exit_expected: bool,
    pub(crate) exit: Option<Exit>,
    /// The stack of an exception that nothing caught, until Pi shows that it lived on.
    pub(crate) uncaught: Option<String>,
    /// The file that Pi is compiling.
    pub(crate) compiling: Option<std::path::PathBuf>,
    /// Why the process must not serve another run.
    pub(crate) retirement: Option<String>,
    /// Where its part of the record's `stderr` starts.
    pub(crate) stderr_from: usize,
}

impl Life {
    pub(crate) fn is_ready(&self) -> bool {
        self.ready_at.is_some()
    }
}
