//! `pi-harness init`.

mod draft;
mod find;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use harness_core::internal::printable;
use harness_process::internal::{Context, RealPath};
use harness_scenario::report::explain;
use harness_scenario::{
    CaseFailure, CaseResult, Mode, RunOptions, Scenario, Selection, Status, Toolchain,
};

use super::paths::relative;
use super::typescript::{self, PlugIn};
use super::{colour, print};
use crate::exit::{Exit, Fatal};
use draft::{Draft, Turn};

const FOLDER: &str = "tests";
const SCHEMA: &str = "pi-harness.schema.json";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The extension's file or folder [default: found in the current folder]
    extension: Option<PathBuf>,
    /// The Pi to run on: a version, `latest` or a path
    #[arg(long)]
    pi: Option<String>,
    /// Write a TypeScript test, for the project's test runner, instead of a scenario file
    #[arg(long)]
    typescript: bool,
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let here = Path::new(".").real().cannot("find", "the current folder")?;
    let extension = find::extension(arguments.extension.as_deref().unwrap_or(&here))?;
    let name = find::name(&extension);
    let file = Path::new(FOLDER).join(format!("{name}.pi.yaml"));
    let project = arguments.typescript.then(typescript::Project::here).transpose()?;
    let written = project
        .as_ref()
        .map_or(file.clone(), |project| Path::new(FOLDER).join(project.file_name(&name)));
    if written.symlink_metadata().is_ok() {
        let command = project.as_ref().map_or("pi-harness test", typescript::Project::command);
        return Err(format!(
            "{} already exists, so nothing was written; run it with `{command}`",
            written.display()
        )
        .into());
    }
    let selection = arguments.pi.iter().fold(Selection::new(), Selection::pi);
    let trial = Trial { toolchain: Toolchain::resolve(&selection).await?, file: &file };

    // Paths in a scenario start from its folder, so that must exist even to try one.
    let is_new = !Path::new(FOLDER).exists();
    fs::create_dir_all(FOLDER).cannot("create", FOLDER)?;
    let folder = Path::new(FOLDER).real().cannot("find", FOLDER)?;
    let text = trial.best(Draft::new(name, &relative(&extension, &folder))).await;
    if is_new && !matches!(text, Ok(Ok(_))) {
        let _ = fs::remove_dir(FOLDER);
    }
    let text = match text? {
        Ok(text) => text,
        Err(failed) => {
            let (extension, why) = (extension.display(), reasons(&failed));
            print(format!("{extension} does not start, so nothing was written.\n{why}"))?;
            return Ok(Exit::Failure);
        }
    };

    if let Some(project) = project {
        create(&written, &project.test(&text, &written)?)?;
        match project.plug_in() {
            PlugIn::Write(name, config) => create(Path::new(name), config)?,
            PlugIn::Advise(how) => print(how)?,
            PlugIn::Nothing => {}
        }
        return print(format!(
            "Its script has passed on Pi. Run it with `{}`.\n",
            project.command()
        ))
        .map(|()| Exit::Success);
    }
    let schema = Path::new(FOLDER).join(SCHEMA);
    if schema.symlink_metadata().is_err() {
        create(&schema, &harness_scenario::schema())?;
    }
    create(&file, &text)?;
    let result = trial.run(Scenario::read(&file)?).await?;
    print(format!("\n{}\n\n", explain(&result, colour())))?;
    if result.status != Status::Passed {
        return Ok(Exit::Failure);
    }
    print("Add turns to its script, and run `pi-harness test --watch`.\n").map(|()| Exit::Success)
}

/// Without their lines, which are those of a file that was never written.
fn reasons(result: &CaseResult) -> String {
    let reason =
        |failure: &CaseFailure| format!("{}: {}\n", failure.kind, printable(&failure.message));
    result.failures.iter().map(reason).collect()
}

fn create(path: &Path, text: &str) -> Result<(), Fatal> {
    File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .cannot("write", path)?;
    print(format!("wrote {}\n", path.display()))
}

struct Trial<'a> {
    toolchain: Toolchain,
    file: &'a Path,
}

impl Trial<'_> {
    /// The scenario that asserts most and passes, or else the result of only loading the extension.
    async fn best(&self, mut draft: Draft) -> Result<Result<String, CaseResult>, Fatal> {
        let loaded = self.attempt(&draft.text(None, None)).await?;
        let Some(record) = loaded.record.as_ref().filter(|_| loaded.status == Status::Passed)
        else {
            return Ok(Err(loaded));
        };
        // An extension that registers nothing is all hooks, which a call gives something to do.
        let is_all_hooks = record.tools.is_empty() && record.commands.is_empty();
        if is_all_hooks {
            draft.expect_ui_of(record);
        }
        let turns = [is_all_hooks.then_some(Turn::MockedCall), Some(Turn::Greeting)];
        let mut why = String::new();
        for turn in turns.into_iter().flatten() {
            let mut tried = self.attempt(&draft.text(Some(turn), None)).await?;
            let text = draft.text(Some(turn), tried.record.as_ref());
            if tried.status == Status::Passed {
                tried = self.attempt(&text).await?;
            }
            if tried.status == Status::Passed {
                return Ok(Ok(text));
            }
            why = reasons(&tried);
        }
        print(format!("A simple turn fails, so the scenario only loads the extension.\n{why}\n"))?;
        Ok(Ok(draft.text(None, Some(record))))
    }

    async fn attempt(&self, text: &str) -> Result<CaseResult, Fatal> {
        self.run(Scenario::parse(self.file, text.as_bytes())?).await
    }

    async fn run(&self, scenarios: Vec<Scenario>) -> Result<CaseResult, Fatal> {
        let scenario = scenarios.first().ok_or("the file has no scenario")?;
        Ok(scenario.run(Mode::Session, &self.toolchain, &RunOptions::new()).await)
    }
}
