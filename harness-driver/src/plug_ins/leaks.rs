//! What a session left running.

use harness_core::record::Leak;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plug_in::{Consequences, PlugIn};
use crate::scripts::{BRIDGE, Scripts};

/// The plug-in, which is all settings.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Leaks {
    /// Whether the process may serve another run, so that what is left has to be stopped.
    pub(crate) process_goes_on: bool,
}

/// Something that was still there.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Left {
    /// An extension started it, and it outlived the shutdown.
    ByAnExtension(Leak),
    /// The extensions have these running now. Each such list replaces the last.
    Running(Vec<Leak>),
    /// It could not be stopped, whoever started it.
    ForGood(String),
}

impl PlugIn for Leaks {
    const NAME: &str = "leaks";
    const MODULE: (&'static Scripts, &'static str) = (&BRIDGE, "plug-ins/leaks.mjs");
    type Settings = Self;
    type Command = ();
    type Fact = Left;
    type Answer = ();

    fn settings(&self) -> Self {
        self.clone()
    }

    fn on_fact(&mut self, left: Left, run: &mut Consequences<()>) {
        match left {
            Left::ByAnExtension(leak) => run.record.leaks.push(leak),
            Left::Running(running) => {
                run.record.leaks.retain(|leak| !leak.still_running);
                run.record.leaks.extend(running);
            }
            // It could run the session's code in the middle of the next.
            Left::ForGood(what) => run.retirement = Some(format!("{what} was left behind")),
        }
    }
}
