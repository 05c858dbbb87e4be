//! What the probe sees a package do.

use schemars::JsonSchema;
use serde::Deserialize;

/// The lines of a JavaScript stack that are in the package or its dependencies, innermost first.
pub(crate) type Frames = Vec<String>;

/// Something that a rule may take for a fault.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Sighting {
    /// An exception that would have ended Pi. `timer` is set if the probe fired that timer early.
    Uncaught { error: String, stale: bool, frames: Frames, timer: Option<Frames> },
    /// A handle that kept `pi -p` from exiting.
    #[serde(skip)]
    KeptAlive { what: String, frames: Frames },
    /// A child process.
    Spawned { pid: u32, frames: Frames },
    /// A write to descriptor 1.
    Noise { text: String, frames: Frames },
    /// A dialog that start-up waited for.
    StartupDialog { method: String, title: String, frames: Frames },
    /// A line of `width` on a terminal of `columns`.
    TooWide { what: String, columns: u16, width: usize, line: String, frames: Frames },
    /// The package called `process.exit`.
    Exited { frames: Frames },
    /// The handlers of an event ran for seconds.
    SlowHandler { event: String },
    /// The probe closed a custom component with a result that no user could have given.
    ForcedShut,
    /// One of Pi's own diagnostics, `about` a skill, a shortcut or the like.
    PiWarning { about: String, path: String, message: String },
    /// The package turned another extension's tool off.
    ToolsClobbered { frames: Frames },
    /// A handler asked for the process's folder.
    ProcessCwd { frames: Frames },
    /// A handler of this extension gave an answer to `session_before_compact` that says nothing.
    EmptyCompaction { path: String },
    /// The extension errors from this index on come from this drawing, or from none.
    #[serde(skip)]
    Drawing { drawing: Option<Drawing>, errors_before: usize },
    /// What a user can type and press.
    Controls { commands: Vec<Command>, shortcuts: Vec<String> },
    /// The package got something that the real world might never have given it.
    MadeUp { what: String },
    /// The package tried to start a program.
    Program { name: String },
    /// The package read a variable that is not set.
    UnsetVariable { name: String },
    /// The package read a JSON file in the run's folders, or looked for one.
    SettingsRead { path: String },
    /// It replaced one.
    SettingsWritten { path: String, frames: Frames },
    /// A tool failed by a slip in its code, or returned no proper result.
    ToolCrash { tool: String, error: String, frames: Frames },
    /// After an abort, a tool had not ended, or had left its program running.
    AbortIgnored { tool: String, program: Option<String>, has_ended: bool, frames: Frames },
    /// A call replaced a file that another had replaced since this one read it.
    LostUpdate { tool: String, path: String, frames: Frames },
    /// A command had not returned, and nothing was left that could make it.
    Stuck { command: String },
}

/// A stage of a call at which a tool is drawn.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Drawing {
    pub(crate) tool: String,
    /// What its renderer is given, in words.
    pub(crate) given: String,
    pub(crate) input: serde_json::Value,
}

/// One of the package's commands.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Command {
    pub(crate) name: String,
    /// The arguments that it offers.
    pub(crate) completions: Vec<String>,
}
