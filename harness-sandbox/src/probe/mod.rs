//! The plug-in that watches a package under check. Its module is `js/probe.mjs`.

mod exit;
mod sighting;

use std::path::Path;
use std::sync::mpsc::Sender;

use harness_driver::internal::{Consequences, PlugIn, Scripts};
use include_dir::include_dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::exit::{ExitWatch, StillAlive};
pub(crate) use self::sighting::Sighting;
use crate::layout::NPM_ROOT;

pub(crate) static SCRIPTS: Scripts = Scripts::new("probe", include_dir!("$CARGO_MANIFEST_DIR/js"));

/// Passes on what its module sees.
pub struct Probe {
    settings: Settings,
    sightings: Sender<Sighting>,
    exit: ExitWatch,
}

/// Where things are.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Settings {
    /// What is in the path of every installed file.
    modules: String,
    /// A folder for the probe's own files.
    folder: String,
}

/// What the module can be made to do.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// Fires the timers of the sessions that have been replaced.
    FireOldTimers,
    /// Lets a minute pass for the handlers that build the prompt.
    PassMinute,
    /// Ends the process.
    Exit,
    /// Sends a prompt without the keyboard.
    Prompt(String),
}

/// What the module reports.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Seen {
    /// The package did something.
    Sighting(Sighting),
    /// Pi has shut down and not exited.
    StillAlive(StillAlive),
}

impl Probe {
    pub(crate) fn new(folder: &Path, sightings: Sender<Sighting>) -> Self {
        let (modules, folder) =
            (format!("/{NPM_ROOT}/node_modules/"), folder.display().to_string());
        Self { settings: Settings { modules, folder }, sightings, exit: ExitWatch::default() }
    }
}

impl PlugIn for Probe {
    const NAME: &str = "probe";
    const MODULE: (&'static Scripts, &'static str) = (&SCRIPTS, "probe.mjs");
    type Settings = Settings;
    type Command = Task;
    type Fact = Seen;
    type Answer = ();

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn on_fact(&mut self, seen: Seen, run: &mut Consequences<Task>) {
        let sightings = match seen {
            Seen::Sighting(sighting) => vec![sighting],
            Seen::StillAlive(alive) => {
                let culprits = self.exit.culprits(alive);
                run.commands.extend((!culprits.is_empty()).then_some(Task::Exit));
                culprits
            }
        };
        sightings.into_iter().for_each(|sighting| drop(self.sightings.send(sighting)));
    }
}
