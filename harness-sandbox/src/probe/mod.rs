//! The plug-in that watches a package under check. Its module is `js/probe.mjs`.

mod exit;
mod sighting;

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use harness_driver::internal::{Consequences, PlugIn, Scripts};
use include_dir::include_dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::exit::{ExitWatch, StillAlive};
pub(crate) use self::sighting::{Command, Drawing, Sighting};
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
    /// The package's name.
    name: String,
    /// It is there when the package's tools and commands are run.
    containment: Option<Containment>,
}

/// What the package is kept from, and what it meets instead.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Containment {
    /// The folders that may be written to.
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) world: World,
}

/// How the programs and the servers that the package calls behave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum World {
    /// Programs are not installed, and connections are refused.
    #[default]
    Absent,
    /// Programs exit with an error, and servers answer with an error page.
    Failing,
    /// They succeed, with nothing to say.
    Working,
    /// They never end.
    Slow,
}

/// What the module can be made to do.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// Fires the timers of the sessions that have been replaced.
    FireOldTimers,
    /// Lets a minute pass for the handlers that build the prompt.
    PassMinute,
    /// Reports Pi's warnings, and the package's commands and shortcuts.
    Survey,
    /// Watches what the package answers when a compaction is about to begin.
    WatchCompaction,
    /// Draws these tools, each with these arguments.
    Draw(Map<String, Value>),
    /// Says whether the user aborts tools soon after they start.
    Impatient(bool),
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
    /// The probe begins to draw a tool, or with none has finished.
    Drawing(Option<Drawing>),
    /// Pi has shut down and not exited.
    StillAlive(StillAlive),
}

impl Probe {
    pub(crate) fn new(
        folder: &Path,
        name: &str,
        containment: Option<Containment>,
        sightings: Sender<Sighting>,
    ) -> Self {
        let (modules, folder) =
            (format!("/{NPM_ROOT}/node_modules/"), folder.display().to_string());
        Self {
            settings: Settings { modules, folder, name: name.to_owned(), containment },
            sightings,
            exit: ExitWatch::default(),
        }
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
            Seen::Drawing(drawing) => vec![Sighting::Drawing {
                drawing,
                errors_before: run.record.extension_errors.len(),
            }],
            Seen::StillAlive(alive) => {
                let culprits = self.exit.culprits(alive);
                run.commands.extend((!culprits.is_empty()).then_some(Task::Exit));
                culprits
            }
        };
        sightings.into_iter().for_each(|sighting| drop(self.sightings.send(sighting)));
    }
}
