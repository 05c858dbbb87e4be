//! The files that a pattern on the record names, under `files` and `json`.

use globset::{GlobBuilder, GlobMatcher};
use harness_core::{Failure, FailureKind};
use serde_json::Value;

use super::pattern::ExpandedPattern;
use super::template::{Span, at};

/// The paths or globs that a pattern names under `field`, each with its place.
pub(crate) fn observed_paths<'a>(
    pattern: &'a ExpandedPattern,
    field: &str,
) -> Result<Vec<(&'a str, &'a Span)>, Failure> {
    let listing = pattern.written.field(field).map_or(&*pattern.written, |(_, paths)| paths);
    let refuse = |message: String| at(&listing.span, FailureKind::Invalid.because(message));
    let mut paths = Vec::new();
    for (_, files) in keys(&pattern.source).into_iter().filter(|(key, _)| *key == field) {
        let named = keys(files);
        if !files.is_object() || named.iter().any(|(path, _)| path.starts_with('$')) {
            return Err(refuse(format!("`{field}` maps each path to a pattern on its content")));
        }
        paths.extend(named.into_iter().map(|(path, _)| path));
    }
    for path in paths.iter().filter(|path| is_surely_glob(path)) {
        glob(path).map_err(refuse)?;
    }
    let place = |path| listing.field(path).map_or(&listing.span, |(key, _)| &key.span);
    Ok(paths.into_iter().map(|path| (path, place(path))).collect())
}

/// Brackets and braces also occur in real names, such as `[id].ts`.
pub(crate) fn is_surely_glob(path: &str) -> bool {
    let encloses = |open, close, mark| {
        path.split(open).skip(1).any(|rest: &str| {
            rest.split_once(close).is_some_and(|(inner, _): (&str, _)| inner.contains(mark))
        })
    };
    path.contains(['*', '?']) || encloses('{', '}', ',') || encloses('[', ']', '-')
}

pub(crate) fn glob(path: &str) -> Result<GlobMatcher, String> {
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
