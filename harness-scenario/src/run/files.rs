//! The `files` and `json` that an expectation reads.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use harness_core::record::Mark;
use harness_core::{Failure, FailureKind, Record};
use harness_process::jsonl;
use serde_json::Value;

use crate::variables::{Placed, at};

/// The paths that a record's pattern names under `field`.
pub(crate) fn observed_paths<'a>(pattern: &'a Value, field: &str) -> Result<Vec<&'a str>, String> {
    let mut paths = Vec::new();
    for (_, files) in keys(pattern).into_iter().filter(|(key, _)| *key == field) {
        let named = keys(files);
        if !files.is_object() || named.iter().any(|(path, _)| path.starts_with('$')) {
            return Err(format!("`{field}` maps each path to a pattern on its content"));
        }
        paths.extend(named.into_iter().map(|(path, _)| path));
    }
    paths.iter().filter(|path| is_surely_glob(path)).try_for_each(|path| glob(path).map(drop))?;
    Ok(paths)
}

/// Brackets and braces also occur in real names, such as `[id].ts`.
fn is_surely_glob(path: &str) -> bool {
    let encloses = |open, close, mark| {
        path.split(open).skip(1).any(|rest: &str| {
            rest.split_once(close).is_some_and(|(inner, _): (&str, _)| inner.contains(mark))
        })
    };
    path.contains(['*', '?']) || encloses('{', '}', ',') || encloses('[', ']', '-')
}

fn glob(path: &str) -> Result<GlobMatcher, String> {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.contains(&"..") {
        return Err("a glob cannot have `..` in it".to_owned());
    }
    let glob = GlobBuilder::new(&parts.join("/")).literal_separator(true).build();
    Ok(glob.map_err(|error| format!("bad glob: {}", error.kind()))?.compile_matcher())
}

/// The keys of an object's pattern, with those inside its logical operators.
fn keys(pattern: &Value) -> Vec<(&str, &Value)> {
    let fields = pattern.as_object().into_iter().flatten();
    let all = fields.flat_map(|(key, value)| match (key.as_str(), value) {
        ("$not" | "$equals", _) => keys(value),
        ("$all" | "$any", Value::Array(parts)) => parts.iter().flat_map(keys).collect(),
        (key, _) => vec![(key, value)],
    });
    all.collect()
}

/// A run's working directory and home.
#[derive(Clone)]
pub(super) struct Folders {
    pub(super) cwd: PathBuf,
    pub(super) home: PathBuf,
}

impl Folders {
    /// What `placed` reads of the record since `mark`, and of the files as they are now.
    pub(super) fn document(
        &self,
        record: &Record,
        since: Mark,
        placed: &Placed,
    ) -> Result<Value, Failure> {
        let mut document = record.document(since, &placed.pattern);
        for field in ["files", "json"] {
            let place = placed.node.field(field).map_or(&placed.node, |(_, paths)| paths);
            for path in
                observed_paths(&placed.source, field).map_err(|message| place.problem(message))?
            {
                let place = place.field(path).map_or(place, |(key, _)| key);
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
