//! Line coverage, from V8.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::plug_in::{Consequences, PlugIn};
use crate::scripts::{BRIDGE, Scripts};

/// The folders whose files count, apart from any `node_modules` in them.
pub struct LineCoverage(pub(crate) Vec<PathBuf>);

/// The lines of one file that hold code.
#[derive(Deserialize, JsonSchema)]
pub struct Lines {
    file: PathBuf,
    ran: Vec<usize>,
    missed: Vec<usize>,
}

impl PlugIn for LineCoverage {
    const NAME: &str = "coverage";
    const MODULE: (&'static Scripts, &'static str) = (&BRIDGE, "plug-ins/coverage.mjs");
    type Settings = Vec<String>;
    type Command = ();
    type Fact = Lines;
    type Answer = ();

    fn settings(&self) -> Vec<String> {
        self.0.iter().map(|folder| folder.to_string_lossy().into_owned()).collect()
    }

    fn on_fact(&mut self, Lines { file, ran, missed }: Lines, run: &mut Consequences<()>) {
        let hits =
            ran.into_iter().map(|line| (line, 1)).chain(missed.into_iter().map(|line| (line, 0)));
        run.record.coverage.add(file, hits);
    }
}
