//! Fills a run's folders.

use std::fs;
use std::path::{Component, Path, PathBuf};

use harness_core::{Failure, FailureKind};
use harness_process::SetupError;
use harness_process::internal::{Context, HAS_LINKS, RealPath, link, make_writable, write_file};
use serde_json::Value;

/// `path` from the working directory, or from the home if it starts with `~/`, with no `..` left.
pub(crate) fn resolve_path(path: &str, cwd: &Path, home: &Path) -> PathBuf {
    let joined = path.strip_prefix("~/").map_or_else(|| cwd.join(path), |rest| home.join(rest));
    joined.components().fold(PathBuf::new(), |mut resolved, part| {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
        resolved
    })
}

/// Writes one of the test's files, which no `..` or link may lead out of the run's folders.
pub(crate) fn write_inside(
    path: &str,
    content: &[u8],
    cwd: &Path,
    home: &Path,
) -> Result<(), Failure> {
    Ok(write_file(&inside("the file", path, cwd, home)?, content)?)
}

/// Resolves a path of the test's, which must stay in the run's folders.
pub(crate) fn inside(what: &str, path: &str, cwd: &Path, home: &Path) -> Result<PathBuf, Failure> {
    let target = resolve_path(path, cwd, home);
    let existing = target.ancestors().find(|part| part.symlink_metadata().is_ok());
    let real = existing.and_then(|part| part.real().ok());
    if !real.is_some_and(|real| real.starts_with(cwd) || real.starts_with(home)) {
        let message =
            format!("{what} `{path}` would be outside the working directory and the isolated home");
        return Err(FailureKind::Invalid.because(message));
    }
    Ok(target)
}

/// Copies a folder's content. Links stay links where the system lets them, and files become writable.
pub(crate) fn copy_into(source: &Path, target: &Path) -> Result<(), SetupError> {
    fs::create_dir_all(target).cannot("create", target)?;
    for entry in fs::read_dir(source).cannot("read the fixture", source)? {
        let entry = entry.cannot("read the fixture", source)?;
        let (from, to) = (entry.path(), target.join(entry.file_name()));
        let metadata =
            if HAS_LINKS { entry.metadata() } else { from.metadata() }.cannot("read", &from)?;
        if metadata.is_symlink() {
            fs::read_link(&from).and_then(|target| link(target, &to)).cannot("copy", &from)?;
        } else if metadata.is_dir() && !target.starts_with(&from) {
            copy_into(&from, &to)?;
        } else if metadata.is_file() {
            fs::copy(&from, &to).and_then(|_| make_writable(&to)).cannot("copy", &from)?;
        }
    }
    Ok(())
}

/// The JSON object in a file of Pi's that the test may have written, or an empty one.
pub(crate) fn read_object(path: &Path) -> Result<Value, Failure> {
    let Ok(bytes) = fs::read(path) else { return Ok(serde_json::json!({})) };
    let object = serde_json::from_slice::<serde_json::Map<_, _>>(&bytes);
    object.map(Value::Object).map_err(|error| {
        let name = path.file_name().unwrap_or_default().display();
        FailureKind::Invalid.because(format!("~/.pi/agent/{name} is not a JSON object: {error}"))
    })
}

/// Merges objects key by key; anything else is replaced.
pub(crate) fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cannot_leave_the_folders_by_dots_or_by_a_link() {
        let root = harness_process::Scratch::new().unwrap();
        let [cwd, home, outside] =
            ["project", "home", "outside"].map(|name| root.path().join(name));
        [&cwd, &home, &outside].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        harness_process::internal::link(&outside, cwd.join("link")).unwrap();
        harness_process::internal::link(outside.join("new"), cwd.join("dangling")).unwrap();
        for path in [
            "../outside/x",
            "~/../outside/x",
            "link/x",
            "dangling",
            outside.join("x").to_str().unwrap(),
        ] {
            let failure = write_inside(path, b"", &cwd, &home).unwrap_err();
            assert!(failure.message.contains("would be outside"), "{path}: {failure}");
        }
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
        write_inside("~/a/../b/c", b"kept", &cwd, &home).unwrap();
        assert_eq!(fs::read(home.join("b/c")).unwrap(), b"kept");
    }
}
