//! The `files` and `json` that an expectation reads.

use std::path::{Path, PathBuf};

use harness_core::record::Mark;
use harness_core::{Failure, FailureKind, Record};
use harness_process::internal::jsonl;
use serde_json::Value;

use crate::script::{ExpandedPattern, at, glob, is_surely_glob, observed_paths};

/// A run's working directory and home.
#[derive(Clone)]
pub(super) struct Folders {
    pub(super) cwd: PathBuf,
    pub(super) home: PathBuf,
}

impl Folders {
    /// What `pattern` reads of the record since `mark`, and of the files as they are now.
    pub(super) fn document(
        &self,
        record: &Record,
        since: Mark,
        pattern: &ExpandedPattern,
    ) -> Result<Value, Failure> {
        let mut document = record.document(since, &pattern.pattern);
        for field in ["files", "json"] {
            for (path, place) in observed_paths(pattern, field)? {
                let content = self.content(path, field == "json");
                document[field][path] = content
                    .map_err(|message| at(place, FailureKind::Expectation.because(message)))?;
            }
        }
        Ok(document)
    }

    fn content(&self, path: &str, parsed: bool) -> Result<Value, String> {
        let within = |root: &PathBuf| Path::new(path).strip_prefix(root).ok()?.to_str();
        let (root, rest) = match path.strip_prefix("~/").or_else(|| within(&self.home)) {
            Some(rest) => (&self.home, rest),
            None => (&self.cwd, within(&self.cwd).unwrap_or(path)),
        };
        let is_surely_glob = is_surely_glob(rest);
        if !is_surely_glob && (!rest.contains('[') || root.join(rest).exists()) {
            return read(&root.join(rest), parsed)
                .map_err(|cause| format!("cannot read `{path}`: {cause}"));
        }
        let Ok(glob) = glob(rest) else { return Ok(Value::Null) };
        let walk = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
        let relative = walk
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()));
        let mut found: Vec<_> = relative.filter(|path| glob.is_match(path)).collect();
        if found.is_empty() && !is_surely_glob {
            return Ok(Value::Null);
        }
        found.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let contents = found.iter().map(|file| {
            read(&root.join(file), parsed)
                .map_err(|cause| format!("cannot read `{}`: {cause}", file.display()))
        });
        contents.collect()
    }
}

fn read(path: &Path, parsed: bool) -> Result<Value, String> {
    // Opening a named pipe would block.
    match path.metadata() {
        Err(error)
            if matches!(
                error.kind(),
                std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(Value::Null);
        }
        Ok(metadata) if !metadata.is_file() => {
            return Err("it exists, and is not a file".to_owned());
        }
        _ => {}
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    if !parsed {
        return Ok(String::from_utf8_lossy(&bytes).into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if path.extension().is_none_or(|ending| ending != "jsonl") {
        return jsonl::parse(bytes).map_err(|error| format!("it is not JSON: {error}"));
    }
    let lines = bytes
        .split(|byte| *byte == b'\n')
        .zip(1..)
        .filter(|(line, _)| !line.trim_ascii().is_empty());
    lines
        .map(|(line, number)| {
            jsonl::parse::<Value>(line)
                .map_err(|error| format!("line {number} is not JSON: {error}"))
        })
        .collect()
}
