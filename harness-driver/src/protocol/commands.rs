//! What the engine has the bridge do.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::Config;
use crate::query::{CommandInfo, SessionState, ToolInfo};

/// The arguments of a command, which know the type of its reply.
pub trait Request: Into<Command> {
    /// The name on the wire, and in messages.
    const NAME: &str;
    /// What the bridge replies.
    type Reply: DeserializeOwned;
}

macro_rules! commands {
    ($($(#[doc = $doc:literal])* $key:literal $name:ident { $($field:ident: $type:ty),* } -> $reply:ty;)*) => {
        /// Any command.
        #[derive(Serialize, JsonSchema)]
        pub enum Command {
            $($(#[doc = $doc])* #[serde(rename = $key)] $name($name),)*
        }

        /// The reply to each command.
        #[derive(JsonSchema)]
        #[expect(dead_code, non_snake_case, reason = "only its schema is used")]
        pub struct Replies {
            $(#[serde(rename = $key)] $name: $reply,)*
        }

        $(
            $(#[doc = $doc])*
            #[derive(Serialize, JsonSchema)]
            #[serde(rename_all = "camelCase")]
            #[schemars(inline)]
            pub struct $name { $(pub $field: $type),* }

            impl From<$name> for Command {
                fn from(arguments: $name) -> Self {
                    Self::$name(arguments)
                }
            }

            impl Request for $name {
                const NAME: &str = $key;
                type Reply = $reply;
            }
        )*
    };
}

commands! {
    /// Starts a run. The fact `ready` follows.
    "open" Open { config: Config } -> ();
    /// Shuts a session down, and leaves its process running. It gives why that cannot serve another, if it cannot.
    "close" Close {} -> Option<String>;
    /// Undoes what the closed session did to its process. It gives what cannot be undone, if anything.
    "restore" Restore {} -> Option<String>;
    /// Sends a prompt or a slash command.
    "prompt" Prompt { text: String, images: Vec<Image> } -> ();
    /// Sends a message during a run, as a user who types it.
    "interrupt" Interrupt { text: String, as_follow_up: bool } -> ();
    /// Does a `!` command.
    "bash" Bash { command: String, hidden: bool } -> ();
    /// Has the next `!` command give this instead of running.
    "mockBash" MockBash { output: String, exit_code: i32 } -> ();
    /// Changes to the model `provider/id`.
    "model" Model { name: String } -> ();
    /// Changes the thinking level.
    "thinking" Thinking { level: String } -> ();
    /// Goes to an entry of the conversation's tree.
    "tree" Tree { entry_id: String, summarize: bool } -> ();
    /// Gives the entries from the root to the present one.
    "branch" Branch {} -> Vec<Value>;
    /// Says whether the model keeps a run waiting for the next entry. If so, the present entry is over.
    "hold" Hold { held: bool } -> ();
    /// Waits for what handlers put off, but not for the run.
    "catchUp" CatchUp {} -> ();
    /// Lets the timers that are nearly due fire before a shutdown.
    "windDown" WindDown {} -> ();
    /// Sends a steering message.
    "steer" Steer { text: String } -> ();
    /// Queues a follow-up message.
    "followUp" FollowUp { text: String } -> ();
    /// Aborts the run when it gets to this point.
    "armAbort" ArmAbort { on: AbortPoint } -> ();
    /// Starts a new session.
    "newSession" NewSession {} -> ();
    /// Reloads the extensions.
    "reload" Reload {} -> ();
    /// Gives the id of the last prompt's entry.
    "lastPrompt" LastPrompt {} -> Option<String>;
    /// Forks from before an entry.
    "fork" Fork { entry_id: String } -> ();
    /// Compacts the conversation.
    "compact" Compact {} -> ();
    /// Publishes on the extensions' event bus.
    "emit" Emit { channel: String, data: Value } -> ();
    /// Reports what has been loaded, if that has changed.
    "sync" Sync {} -> ();
    /// Waits until Pi has nothing to do. After an entry, it also waits for what that entry put off.
    "settle" Settle { after_entry: bool } -> Settled;
    /// Gives the session's state.
    "state" State {} -> SessionState;
    /// Gives every tool.
    "tools" Tools {} -> Vec<ToolInfo>;
    /// Gives the extensions' commands.
    "commands" Commands {} -> Vec<CommandInfo>;
    /// Gives the session's entries.
    "entries" Entries {} -> Vec<Value>;
    /// Passes one of its own commands to a plug-in.
    "plugIn" ToPlugIn { name: String, command: Value } -> ();
    /// Waits until the terminal takes keys.
    "started" Started {} -> ();
    /// Waits until Pi has acted on this many bytes of keys, the last of which it may hold back for `escapeMs`.
    "consumed" Consumed { bytes: usize, escape_ms: Option<f64>, during_reply: bool } -> KeysTaken;
    /// Waits until Pi has seen this size of terminal.
    "resized" Resized { cols: u16, rows: u16 } -> ();
    /// Marks the next frame in the terminal's stream, and gives its number. There is none once Pi is quitting.
    "frame" Frame {} -> Option<u64>;
    /// Empties Pi's editor.
    "clearEditor" ClearEditor {} -> ();
    /// Gives what is in Pi's editor.
    "editor" Editor {} -> EditorState;
    /// Does what Ctrl+D does.
    "quit" Quit {} -> ();
}

/// An attachment of a prompt.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    /// In Base64.
    pub data: String,
    pub mime_type: &'static str,
}

/// A point in a reply.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AbortPoint {
    Start,
    Text,
    Tool,
}

/// Pi has settled.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settled {
    /// It is not idle, but only keys can move it on.
    pub needs_keys: bool,
}

/// Pi has acted on keys.
#[derive(Deserialize, JsonSchema)]
pub struct KeysTaken {
    /// They made it quit.
    pub quitting: bool,
}

/// Pi's editor.
#[derive(PartialEq, Deserialize, JsonSchema)]
pub struct EditorState {
    pub text: Option<String>,
    /// How many prompts and operations have begun.
    pub begun: u64,
}
