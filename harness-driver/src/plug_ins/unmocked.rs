//! Notes the requests and programs that no mock sees, so that the record never calls them absent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::Spawn;
use harness_core::record::HttpRequest;
use harness_process::Overlay;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plug_in::{Consequences, PlugIn};
use crate::scripts::{BRIDGE, Scripts};

/// The plug-in.
pub struct Unmocked {
    watched: Watched,
    stand_ins: BTreeSet<String>,
    /// The scripts that Node runs to start a fake `pi`.
    entry_scripts: Vec<PathBuf>,
}

/// Which requests the module reports.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Watched {
    /// With `mockHttp`, which records them itself, there are none.
    pub(crate) has_requests: bool,
    /// The ports of the test's own servers.
    pub(crate) own_ports: Vec<u16>,
    /// Whether Pi asks a real model, whose requests are not the extensions'.
    pub(crate) is_live: bool,
}

/// Something that an extension did.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Glimpse {
    /// It sent a request.
    Request { method: String, url: String },
    /// It started a program.
    Program { file: String, args: Vec<String>, cwd: String },
}

impl Unmocked {
    pub(crate) fn new(watched: Watched, overlays: &[Arc<dyn Overlay>]) -> Self {
        let folders = overlays.iter().flat_map(|overlay| overlay.path_prefix().read_dir());
        let programs = folders.flatten().flatten();
        Self {
            watched,
            stand_ins: programs.map(|file| file.file_name().to_string_lossy().into()).collect(),
            entry_scripts: overlays.iter().filter_map(|overlay| overlay.entry_script()).collect(),
        }
    }

    /// Whether it is only the call of a stand-in, which records that itself.
    fn is_stand_in(&self, Spawn { command, args, .. }: &Spawn) -> bool {
        let in_a_shell = match args.as_slice() {
            [flag, line] if flag == "-c" && !line.contains([';', '&', '|', '(', '`', '\n']) => {
                line.split_whitespace().next()
            }
            _ => None,
        };
        self.stand_ins.contains(in_a_shell.unwrap_or(command))
            || self
                .entry_scripts
                .iter()
                .any(|script| args.iter().any(|arg| Path::new(arg) == script))
    }
}

impl PlugIn for Unmocked {
    const NAME: &str = "unmocked";
    const MODULE: (&'static Scripts, &'static str) = (&BRIDGE, "plug-ins/unmocked.mjs");
    type Settings = Watched;
    type Command = ();
    type Fact = Glimpse;
    type Answer = ();

    fn settings(&self) -> Watched {
        self.watched.clone()
    }

    // They get no moment in the timeline, since stored transcripts have none for them.
    fn on_fact(&mut self, glimpse: Glimpse, Consequences { record, .. }: &mut Consequences<()>) {
        match glimpse {
            Glimpse::Request { method, url } => {
                let mut request = HttpRequest::default();
                (request.method, request.url) = (method, url);
                record.http.push(request);
            }
            Glimpse::Program { file, args, cwd } => {
                let name = Path::new(&file).file_name().unwrap_or_default().to_string_lossy();
                let mut spawn = Spawn::default();
                (spawn.command, spawn.args, spawn.cwd) = (name.into(), args, cwd);
                if record.unmocked.contains("spawns") {
                    record.spawns.push(spawn);
                } else if !self.is_stand_in(&spawn) {
                    record.other_programs.push(spawn);
                }
            }
        }
    }
}
