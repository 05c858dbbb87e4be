//! Turns a conversation that Pi saved into a scenario file.

mod calls;
mod extensions;
mod faults;
mod log;
mod notes;
mod script;
mod template;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use harness_core::{Error, FailureKind};
use harness_document::{MAX_FILE_BYTES, Node, Problem};
use harness_rpc::SessionLog;
use serde_json::{Map, Value, json};

pub use notes::Note;
use notes::Notes;

use crate::scenario::{Scenario, file_stem};

/// A scenario made from a session log, not yet written anywhere.
///
/// ```no_run
/// use harness_scenario::Recording;
///
/// let extensions = Recording::find_extensions(".".as_ref())?;
/// let recording = Recording::read("session.jsonl".as_ref(), "bug.pi.yaml".as_ref(), &extensions)?;
/// print!("{}", recording.yaml);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recording {
    /// The text of a valid scenario file.
    pub yaml: String,
    /// What could not be carried over, or had to be guessed.
    pub notes: Vec<Note>,
}

impl Recording {
    /// Converts the log at `log` into a scenario that is to be saved at `destination`.
    pub fn read(log: &Path, destination: &Path, extensions: &[PathBuf]) -> Result<Self, Error> {
        Self::of(&SessionLog::read(log)?, destination, extensions)
    }

    /// The extensions of the nearest package at or above `folder`, if it has any.
    pub fn find_extensions(folder: &Path) -> Result<Vec<PathBuf>, Error> {
        Ok(extensions::find(folder)?)
    }

    fn of(log: &SessionLog, destination: &Path, extensions: &[PathBuf]) -> Result<Self, Error> {
        let invalid = |message: String| Error::from(FailureKind::Invalid.because(message));
        let mut notes = Notes::default();
        let mut keys = Map::from_iter([("name".to_owned(), json!(file_stem(destination)))]);
        if extensions.is_empty() {
            notes.add(None, "no extension was given or found, so none is tested: add `extensions`");
        } else {
            let paths = extensions.iter().map(|path| extensions::reference(path, destination));
            keys.insert("extensions".to_owned(), paths.collect::<Result<_, _>>()?);
        }
        let script = script::convert(log, !extensions.is_empty(), &mut notes);
        for (key, value) in
            script.ok_or_else(|| invalid("the log's active branch has no prompt".into()))?
        {
            match (keys.get_mut(&key), value) {
                (Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
                (_, value) => drop(keys.insert(key, value)),
            }
        }

        let mut text =
            "# Recorded by pi-harness. It holds the text of a conversation.\n".to_owned();
        text.extend(notes.0.iter().map(|note| format!("# Log: {note}\n")));
        let unfit = |problem: Problem| {
            invalid(format!("the conversation does not fit in a scenario: {problem}"))
        };
        text += &Node::from_value(&keys.into()).map_err(unfit)?.to_yaml();
        if text.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(invalid(format!("the scenario would be over the limit of {limit} MiB")));
        }
        Scenario::parse(destination, text.as_bytes()).map_err(|cause| unfit(cause.problem))?;
        Ok(Self { yaml: text, notes: notes.0 })
    }
}
