//! Writes a reply's files.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use harness_core::{Failure, FailureKind};
use harness_process::internal::{Context, write_file};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes `files` from `cwd`. If one lies outside `roots`, none is written.
pub(crate) fn write(
    files: &[(PathBuf, String)],
    cwd: &Path,
    roots: Option<&[PathBuf]>,
) -> Result<(), Failure> {
    let targets = files.iter().map(|(path, _)| {
        let target = resolve(&cwd.join(path)).cannot("write", path)?;
        let holds = |root: &PathBuf| resolve(root).is_ok_and(|root| target.starts_with(root));
        if roots.is_some_and(|roots| !roots.iter().any(holds)) {
            return Err(FailureKind::Invalid.because(format!(
                "`writeFiles` may not write outside the test's folders: {} leads to {}",
                path.display(),
                target.display()
            )));
        }
        Ok(target)
    });
    let targets: Vec<_> = targets.collect::<Result<_, Failure>>()?;
    targets.iter().zip(files).try_for_each(|(target, (_, text))| Ok(write_file(target, text)?))
}

/// Where a write to `path` would land. Unlike `canonicalize`, it need not exist, and a link that
/// leads nowhere yet is followed too.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    if path.is_relative() {
        return Err(io::Error::other("the directory that it is relative to has gone"));
    }
    let mut resolved = PathBuf::new();
    walk(&mut resolved, path, &mut 0)?;
    Ok(resolved)
}

fn walk(at: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            step => {
                at.push(step);
                if let Ok(target) = fs::read_link(&at) {
                    *links += 1;
                    if *links > MAX_LINKS {
                        return Err(io::Error::other("too many symbolic links"));
                    }
                    at.pop();
                    walk(at, &target, links)?;
                }
            }
        }
    }
    Ok(())
}
