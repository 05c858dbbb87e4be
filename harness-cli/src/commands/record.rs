//! `pi-harness record`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use harness_core::Error;
use harness_scenario::Recording;

use super::typescript::Project;
use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session log, such as those under ~/.pi/agent/sessions
    #[arg(value_name = "SESSION.jsonl")]
    log: PathBuf,
    /// An extension to test; repeat it for several [default: those of the nearest package.json]
    #[arg(short, long = "extension", value_name = "PATH")]
    extensions: Vec<PathBuf>,
    /// The file to write, which must not exist [default: a new recorded*.pi.yaml here]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a TypeScript test, for the project's test runner, instead of a scenario file
    #[arg(long)]
    typescript: bool,
}

pub(crate) fn run(
    Arguments { log, mut extensions, out, typescript }: Arguments,
) -> Result<Exit, Fatal> {
    let project = typescript.then(Project::here).transpose()?;
    let out = out.unwrap_or_else(|| unused_name(project.as_ref()));
    let (endings, kind) = match typescript {
        true => ([".ts", ".mts"], "TypeScript test"),
        false => ([".pi.yaml", ".pi.yml"], "scenario"),
    };
    if !endings.iter().any(|ending| out.to_string_lossy().ends_with(ending)) {
        let (name, ending) = (out.display(), endings[0]);
        return Err(format!("the name {name} must end in {ending}, or it is no {kind}").into());
    }
    if extensions.is_empty() {
        extensions = Recording::find_extensions(Path::new(".")).map_err(cause)?;
    }
    let stem = out.file_name().unwrap_or_default().to_string_lossy();
    let as_scenario = format!("{}.pi.yaml", stem.split('.').next().unwrap_or_default());
    let scenario = if typescript { out.with_file_name(as_scenario) } else { out.clone() };
    // A log that cannot be read must leave no new folder behind.
    if let Some(folder) = out.parent().filter(|folder| !Path::new(".").join(folder).exists()) {
        Recording::read(&log, Path::new("trial.pi.yaml"), &extensions).map_err(cause)?;
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
    }
    let recording = Recording::read(&log, &scenario, &extensions).map_err(cause)?;
    let test = project.as_ref().map(|project| project.test(&recording.yaml, &out)).transpose()?;
    write_new(&out, test.as_ref().unwrap_or(&recording.yaml))?;
    let command = project.as_ref().map_or("pi-harness test", Project::command);

    let style = AnsiColor::Yellow.on_default().bold();
    for note in &recording.notes {
        let _ = writeln!(anstream::stderr(), "{style}note:{style:#} {note}");
    }
    let (argument, out) = (harness_scenario::report::quoted(&out.to_string_lossy()), out.display());
    let _ = writeln!(
        anstream::stdout(),
        "Wrote {out}\n\
         It holds the conversation's text, with what the tools read: check it for secrets before you share it.\n\
         Run it with: {command} {argument}"
    );
    Ok(Exit::Success)
}

/// The message alone, since its kind is a verdict on a test.
fn cause(error: Error) -> String {
    let messages = error.failures().iter().map(|failure| failure.message.as_str());
    messages.collect::<Vec<_>>().join("\n")
}

fn unused_name(project: Option<&Project>) -> PathBuf {
    let named = |name: &str| {
        project.map_or(format!("{name}.pi.yaml").into(), |project| project.file_name(name))
    };
    let (mut path, mut number) = (named("recorded"), 1);
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = named(&format!("recorded-{number}"));
    }
    path
}

fn write_new(path: &Path, text: &str) -> Result<(), String> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => {
            format!(
                "{} already exists, and is never overwritten: give another --out",
                path.display()
            )
        }
        _ => format!("cannot write {}: {error}", path.display()),
    };
    let written = File::create_new(path).map_err(failed)?.write_all(text.as_bytes());
    // Half a script could still be a scenario that passes.
    written.inspect_err(|_| drop(std::fs::remove_file(path))).map_err(failed)
}
