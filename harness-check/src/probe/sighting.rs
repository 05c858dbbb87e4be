//! What the probe sees a package do.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::thrown::{Frames, Thrown};
use crate::trial::World;

/// Something that happened. Whether it is a fault is for the rules to say.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Sighting {
    /// The package has this part.
    Registered { part: Part },
    /// Pi called it.
    Ran { part: Part },
    /// It threw.
    Threw { part: Part, thrown: Thrown },
    /// An exception that would have ended Pi. `timer` is set if the probe fired that timer early.
    /// `is_hurried` says that it is a rejection, and came while the probe was firing timers.
    Uncaught { thrown: Thrown, timer: Option<Frames>, is_hurried: bool },
    /// A tool returned something that Pi cannot use, because of this.
    Unusable { tool: String, lack: String },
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
    /// The user pressed these keys in a component.
    Pressed { keys: Vec<String> },
    /// The package called `process.exit`.
    Exited { frames: Frames },
    /// The handlers of an event ran for seconds.
    SlowHandler { event: String },
    /// One of Pi's own diagnostics, `about` a skill, a shortcut or the like.
    PiWarning { about: String, path: String, message: String },
    /// The package turned these tools off.
    ToolsOff { names: Vec<String>, frames: Frames },
    /// The package asked for the process's folder, and was told `decoy`.
    AskedForCwd { decoy: String, frames: Frames },
    /// It used a decoy: as a file's folder, or for a program. `is_repeated` says that it did the same with the project.
    UsedDecoy { decoy: String, path: String, is_repeated: bool },
    /// A handler of this extension answered `session_before_compact`, with values for these keys.
    CompactionAnswer { path: String, keys: Vec<String> },
    /// The extension errors from this index on come from this drawing, or from none.
    #[serde(skip)]
    Drawing { drawing: Option<Drawing>, errors_before: usize },
    /// What a user can type and press.
    Controls { controls: Controls },
    /// What a command offered to complete its arguments with.
    Offered { command: Command },
    /// These stretches of a file ran, and these branches beside them did not. `lines` says where each line's code begins,
    /// unless the harness has that already.
    Covered {
        file: String,
        ran: Vec<(usize, usize)>,
        missed: Vec<Block>,
        lines: Vec<(usize, usize)>,
    },
    /// JavaScript or Node raised this during a call of `part`, whether or not it was caught.
    Raised { thrown: Thrown, is_in_own_code: bool, part: Option<Part> },
    /// The package looked for this property in the made-up JSON with this text, in vain.
    Lacked { text: String, path: Vec<String> },
    /// It looked for a file or a folder in the run's folders that is not there, or read one that was made up.
    Sought { path: String, is_folder: bool },
    /// It used this path within the agent folder: Pi's own, or with `is_the_default` one that Pi does not use.
    InAgentFolder { path: String, is_the_default: bool, frames: Frames },
    /// The check had the watcher of this path see a change.
    WatcherFired { path: String },
    /// The package got something that the real world might never have given it.
    MadeUp { what: String, invention: Invention },
    /// The package tried to start a program, whose stand-in behaved as in this world, perhaps through a shell.
    Program { name: String, stand_in: World, shell: Option<String> },
    /// The package wrote to a path outside the run's folders.
    WroteOutside,
    /// A program that the package started had not ended by the shutdown.
    LeftRunning { program: Running },
    /// The package read a variable that is not set.
    UnsetVariable { name: String },
    /// The package read a JSON file in the run's folders, or looked for one.
    SettingsRead { path: String },
    /// It replaced one.
    SettingsWritten { path: String, frames: Frames },
    /// The text of the settings file that did not parse is gone, and no file beside it has it.
    #[serde(skip)]
    SettingsGone,
    /// The call with this number read or replaced a file.
    Accessed { tool: String, call: u32, path: String, replaces: bool, frames: Frames },
    /// How things stood some time after the user had aborted a tool.
    AfterAbort { tool: String, has_ended: bool, programs: Vec<Running> },
    /// The package started another run after each of several aborts.
    #[serde(skip)]
    RunsGoOn,
    /// This part had not returned, and nothing was left that could make it.
    Stuck { part: Part },
    /// `what` was `with` after a reload, and `without` one. A scenario shows it with this `script`.
    #[serde(skip)]
    ReloadChanged {
        what: String,
        after: String,
        with: String,
        without: String,
        script: Option<Vec<Value>>,
    },
}

/// A function that the package gave to Pi.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
pub struct Part {
    pub(crate) role: Role,
    /// A handler has the name of its event.
    pub(crate) name: String,
}

/// What Pi calls a part for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Role {
    Tool,
    Command,
    Shortcut,
    Handler,
    /// The completion of a command's arguments.
    Completion,
    /// A model of a provider that the package brings.
    Model,
}

/// The ways in which the check departs from the real world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Invention {
    /// Data: what a program printed, a server answered or a file held.
    Value,
    /// Something did not happen, as it may not on any machine: a connection, a signal or a removal.
    Refusal,
    /// The check ended some work in a way that nothing else would.
    Interruption,
    /// A native addon was not loaded.
    NoAddon,
    /// A variable, or a settings file that does not parse.
    #[serde(skip)]
    Setting,
}

/// A program whose stand-in never ends by itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Running {
    pub(crate) name: String,
    pub(crate) args: Vec<String>,
    pub(crate) is_detached: bool,
    pub(crate) was_signalled: bool,
    pub(crate) frames: Frames,
}

/// A stage of a call at which a tool is drawn.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Drawing {
    pub(crate) tool: String,
    /// What its renderer is given, in words.
    pub(crate) given: String,
    pub(crate) input: Value,
}

/// Some code, by its offsets in what ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Block {
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Where its function starts.
    pub(crate) function: usize,
}

/// What the package offers the user.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Controls {
    pub(crate) commands: Vec<Command>,
    pub(crate) shortcuts: Vec<String>,
    pub(crate) flags: Vec<Flag>,
    /// One of each of its providers, as `provider/id`.
    pub(crate) models: Vec<String>,
}

/// One of the package's flags.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Flag {
    pub(crate) name: String,
    pub(crate) takes_text: bool,
}

/// One of the package's commands.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Command {
    pub(crate) name: String,
    /// The arguments that it offers.
    pub(crate) completions: Vec<String>,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { role, name } = self;
        match role {
            Role::Tool => write!(f, "the tool `{name}`"),
            Role::Command => write!(f, "the command `/{name}`"),
            Role::Shortcut => write!(f, "the shortcut `{name}`"),
            Role::Completion => write!(f, "the completion of `/{name}`"),
            Role::Model => write!(f, "the model `{name}`"),
            Role::Handler => write!(f, "a handler of `{name}`"),
        }
    }
}
