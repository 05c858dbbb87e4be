//! Keeps the cache from growing without end. All that is removed is made again when it is needed.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const HOUR: Duration = Duration::from_secs(60 * 60);
const LONGEST_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MOST_COMPILED_BYTES: u64 = 500_000_000;

/// Written last in an entry, which without it was interrupted. Its time says when the entry was last used.
pub(crate) const COMPLETE: &str = ".complete";

/// Its time says when the cache was last pruned.
const STAMP: &str = ".pruned";

/// Removes links that lead nowhere, and once an hour what is old or too much.
pub(crate) fn prune(root: &Path) {
    let embedded = entries(&root.join("embedded"));
    let is_host = |folder: &&PathBuf| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("host-"))
    };
    // A host that is killed leaves the link to its session's folder.
    for link in embedded.iter().filter(is_host).flat_map(|folder| entries(folder)) {
        if link.is_symlink() && !link.exists() {
            let _ = fs::remove_file(link);
        }
    }
    if root.join(STAMP).metadata().is_ok_and(|stamp| age(&stamp) < HOUR)
        || File::create(root.join(STAMP)).is_err()
    {
        return;
    }
    for folder in embedded.iter().filter(|folder| {
        folder.join(COMPLETE).metadata().is_ok_and(|mark| age(&mark) > LONGEST_UNUSED)
    }) {
        let _ = fs::remove_dir_all(folder);
        let _ = folder
            .file_name()
            .map(|name| fs::remove_file(root.join(format!("locks/embedded-{}", name.display()))));
    }
    trim(&root.join("compiled"), MOST_COMPILED_BYTES);
}

/// Notes that the entry with this mark is in use.
pub(crate) fn touch(mark: &Path) {
    if mark.metadata().is_ok_and(|mark| age(&mark) > HOUR) {
        let _ = File::create(mark).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// Keeps the files that were used last, up to `most_bytes`.
fn trim(folder: &Path, most_bytes: u64) {
    let (mut folders, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for (metadata, path) in entries(&folder)
            .into_iter()
            .filter_map(|path| Some((path.symlink_metadata().ok()?, path)))
        {
            if metadata.is_dir() {
                folders.push(path);
            } else {
                let unread = metadata.accessed().ok().and_then(|time| time.elapsed().ok());
                files.push((
                    age(&metadata).min(unread.unwrap_or(Duration::MAX)),
                    metadata.len(),
                    path,
                ));
            }
        }
    }
    files.sort();
    let mut bytes = 0;
    for (unused, size, path) in files {
        bytes += size;
        if unused > LONGEST_UNUSED || bytes > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn age(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_file;

    fn make(path: PathBuf, days: u32) -> PathBuf {
        write_file(&path, "four").unwrap();
        let then = SystemTime::now() - HOUR * 24 * days;
        File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_times(fs::FileTimes::new().set_accessed(then).set_modified(then))
            .unwrap();
        path
    }

    #[test]
    fn what_is_old_dangling_or_over_the_bound_goes_and_the_rest_stays() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        let gone = [make(at("compiled/jiti/old"), 40), make(at("embedded/old/.complete"), 40)];
        let kept = [
            make(at("compiled/node/v/new"), 1),
            make(at("embedded/host-a/.complete"), 40),
            make(at("pi-1.0.0/.complete"), 400),
        ];
        let older = make(at("compiled/jiti/older"), 2);
        if crate::platform::HAS_LINKS {
            crate::platform::link(at("nowhere"), at("embedded/host-a/agent-1")).unwrap();
        }
        touch(&kept[1]);
        prune(root.path());
        assert!(
            gone.iter().all(|path| !path.exists())
                && older.exists()
                && !at("embedded/host-a/agent-1").is_symlink()
        );
        trim(&at("compiled"), 5);
        assert!(kept.iter().all(|path| path.exists()) && !older.exists());
    }
}
