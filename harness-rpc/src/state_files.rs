//! Reads what an extension has saved.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use harness_core::{Error, FailureKind};
use harness_process::MAX_OUTPUT_BYTES;
use harness_process::internal::jsonl;
use serde::de::DeserializeOwned;

/// The files below a folder, such as an isolated home. Every error names its file.
///
/// ```no_run
/// # use harness_rpc::{Error, Home, StateFiles, Value};
/// # fn check(home: &Home) -> Result<(), Error> {
/// let state: Value = StateFiles::new(home.path()).json(".pi/agent/todo.json")?;
/// assert_eq!(state["open"], 2);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct StateFiles {
    folder: PathBuf,
}

impl StateFiles {
    /// A reader of paths relative to `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// A file's text, without any byte order mark.
    pub fn text(&self, path: impl AsRef<Path>) -> Result<String, Error> {
        let path = self.folder.join(path);
        let bytes = read(&path)?;
        let text = str::from_utf8(without_bom(&bytes));
        Ok(text.map_err(|cause| unreadable(&path, format!("it is not UTF-8: {cause}")))?.to_owned())
    }

    /// A JSON file's value.
    pub fn json<T: DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<T, Error> {
        let path = self.folder.join(path);
        jsonl::parse(without_bom(&read(&path)?)).map_err(|cause| unreadable(&path, cause))
    }

    /// The value on each line of a JSON Lines file. Only blank lines are skipped.
    pub fn jsonl<T: DeserializeOwned>(&self, path: impl AsRef<Path>) -> Result<Vec<T>, Error> {
        let path = self.folder.join(path);
        let parse = |(number, line)| {
            jsonl::parse(line).map_err(|cause| unreadable(&path, bad_line(number, line, &cause)))
        };
        lines(&read(&path)?).map(parse).collect()
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| unreadable(path, cause))?;
    if bytes.len() > MAX_OUTPUT_BYTES {
        let message = format!("{} has more than {MAX_OUTPUT_BYTES} bytes", path.display());
        return Err(FailureKind::Limit.because(message).into());
    }
    Ok(bytes)
}

/// The lines that are not blank, each with its number.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = without_bom(bytes).split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

pub(crate) fn bad_line(number: usize, line: &[u8], cause: &serde_json::Error) -> String {
    // The parser saw this line alone, so its own line number would mislead.
    let cause = cause.to_string().replace(" at line 1 column ", " at column ");
    format!("line {number}: {cause}: {}", jsonl::quote(line))
}

pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    FailureKind::Expectation.because(format!("cannot read {}: {cause}", path.display())).into()
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
