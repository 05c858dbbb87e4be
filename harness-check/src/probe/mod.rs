//! The plug-in that watches a package under check. Its module is `js/probe.mjs`.

mod exit;
mod sighting;
mod thrown;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

use harness_core::Mode;
use harness_core::record::ExtensionError;
use harness_driver::internal::{Consequences, PlugIn, Scripts};
use include_dir::include_dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::exit::{ExitWatch, StillAlive};
pub(crate) use self::sighting::{
    Block, Command, Controls, Drawing, Invention, Part, Role, Running, Sighting,
};
pub(crate) use self::thrown::{Nature, Thrown};
use crate::trial::World;

pub(crate) static SCRIPTS: Scripts = Scripts::new("probe", include_dir!("$CARGO_MANIFEST_DIR/js"));

/// The tool that the probe registers, as another extension would.
pub(crate) const BYSTANDER: &str = "neighbours_tool";

/// Passes on what its module sees.
pub struct Probe {
    settings: Settings,
    sightings: Sender<Sighting>,
    exit: ExitWatch,
}

/// Where things are, and what the package is to meet.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// What is in the path of every installed file.
    pub(crate) modules: String,
    /// The run's folder, where the probe keeps its own files too.
    pub(crate) folder: PathBuf,
    /// The package's name.
    pub(crate) name: String,
    /// The name of the probe's own tool.
    pub(crate) bystander: &'static str,
    /// The mode that the package is to see. A warm host has none of its own.
    #[schemars(with = "String")]
    pub(crate) mode: Mode,
    pub(crate) columns: u16,
    /// Whether `process.cwd()` gives the package a decoy.
    pub(crate) is_elsewhere: bool,
    /// It is there when the package's tools and commands are run.
    pub(crate) containment: Option<Containment>,
}

/// What the package is kept from, and what it meets instead.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Containment {
    /// The folder of the bridge's modules.
    pub(crate) bridge: PathBuf,
    /// The folders that may be written to.
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) world: World,
    /// What these programs print, whatever the world.
    pub(crate) outputs: BTreeMap<String, String>,
    /// The probe sets these, since a warm host would otherwise serve only trials with the same ones.
    pub(crate) variables: BTreeMap<String, String>,
    /// The texts of all made-up answers.
    pub(crate) texts: Vec<String>,
    /// The files that were made up.
    pub(crate) files: Vec<PathBuf>,
    /// The source files whose lines the harness has already.
    pub(crate) known_sources: Vec<String>,
    /// Whether `HOME` is to be another folder than the one that holds Pi's agent folder.
    pub(crate) has_other_home: bool,
    pub(crate) is_obliging: bool,
    pub(crate) allows_addons: bool,
    /// How long Node may be idle before the user gives up on a tool or a command.
    pub(crate) patience_ms: u32,
}

/// What the module can be made to do.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    /// A step begins. The user presses `keys` in any component, and if impatient aborts a tool soon after it starts.
    Begin { keys: Vec<Press>, is_impatient: bool },
    /// Fires the package's timers and watchers.
    FireTimers,
    /// Fires those of the sessions that have been replaced.
    FireOldTimers,
    /// Lets a minute pass for the handlers that build the prompt.
    PassMinute,
    /// Reports Pi's warnings, and the package's commands and shortcuts.
    Survey,
    /// Draws these tools, each with these arguments.
    Draw(Map<String, Value>),
    /// Ends the process.
    Exit,
    /// Sends a prompt without the keyboard.
    Prompt(String),
    /// Asks a command how it would complete this line.
    Complete(String),
    /// Runs a shortcut's handler, where there is no keyboard.
    Shortcut(String),
}

/// A key, by its name in a scenario and as a terminal sends it.
#[derive(Serialize, JsonSchema)]
pub struct Press {
    pub(crate) name: String,
    pub(crate) data: String,
}

/// What the module reports.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Seen {
    /// The package did something.
    Sighting(Sighting),
    /// The probe begins to draw a tool, or with none has finished.
    Drawing(Option<Drawing>),
    /// A renderer threw where there is no terminal. With one, the bridge reports that.
    RenderError { event: String, error: String, stack: Option<String> },
    /// Pi has shut down and not exited.
    StillAlive(StillAlive),
    /// The host cannot serve another trial, for this reason.
    Spent(String),
}

impl Probe {
    pub(crate) fn new(settings: Settings, sightings: Sender<Sighting>) -> Self {
        Self { settings, sightings, exit: ExitWatch::default() }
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
        let pass_on = |sighting| drop(self.sightings.send(sighting));
        match seen {
            Seen::Sighting(sighting) => pass_on(sighting),
            Seen::Drawing(drawing) => {
                pass_on(Sighting::Drawing {
                    drawing,
                    errors_before: run.record.extension_errors.len(),
                });
            }
            Seen::RenderError { event, error, stack } => {
                let mut noted = ExtensionError::default();
                (noted.event, noted.error, noted.stack) = (event, error, stack);
                run.record.extension_errors.push(noted);
            }
            Seen::StillAlive(alive) => {
                let culprits = self.exit.culprits(alive);
                run.commands.extend((!culprits.is_empty()).then_some(Task::Exit));
                culprits.into_iter().for_each(pass_on);
            }
            Seen::Spent(reason) => run.retirement = Some(reason),
        }
    }
}
