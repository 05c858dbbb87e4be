//! Temporary folders that go away, even when their owner was killed.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::error::{Context, SetupError};
use crate::platform::RealPath;
use crate::platform::{self, create_private_folder, is_held, lock_of};

const PREFIX: &str = "pi-harness-";
/// Written once the folder is locked, so that a sweep takes neither a new folder nor a stranger's.
const MARKER: &str = ".pi-harness-scratch";

/// A private temporary folder, removed on drop. If its owner is killed, a later run removes it.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// Creates a folder.
    pub fn new() -> Result<Self, SetupError> {
        static SWEEP: Once = Once::new();
        let parent = platform::temporary_folder();
        SWEEP.call_once(|| sweep(&parent));
        Self::within(&parent).cannot("create a temporary folder in", parent)
    }

    fn within(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let made = builder
            .prefix(PREFIX)
            .disable_cleanup(true)
            .make_in(parent.real()?, create_private_folder)?;
        let path = made.path().to_owned();
        let lock = lock_of(&path)?;
        lock.lock()?;
        File::create(path.join(MARKER))?;
        Ok(Self { path, lock: Some(lock) })
    }

    /// The folder, with no symbolic link in its path.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Windows cannot remove a folder while a file in it is open.
        drop(self.lock.take());
        remove_tree(&self.path);
    }
}

fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && entry.path().join(MARKER).exists();
        if is_ours && lock_of(&entry.path()).is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove_tree(&entry.path());
        }
    }
}

fn remove_tree(path: &Path) {
    if fs::remove_dir_all(path).is_err() {
        make_writable(path);
        // What is locked now is left to a later sweep.
        let _ = fs::remove_dir_all(path).or_else(|_| File::create(path.join(MARKER)).map(drop));
    }
}

fn make_writable(folder: &Path) {
    let _ = platform::make_writable(folder);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        make_writable(&entry.path());
    }
}

/// Removes a file, forgiving one that is missing, locked or busy. Any other error is returned.
pub fn remove_file_if_possible(path: impl AsRef<Path>) -> io::Result<()> {
    let forgiven = |error: &io::Error| error.kind() == ErrorKind::NotFound || is_held(error);
    fs::remove_file(path).or_else(|error| if forgiven(&error) { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_abandoned_folders_only() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::within(parent.path()).unwrap();
        let (abandoned, strangers) =
            (parent.path().join("pi-harness-dead"), parent.path().join("pi-harness-src"));
        crate::files::write_file(&abandoned.join(MARKER), "").unwrap();
        fs::create_dir(&strangers).unwrap();
        sweep(parent.path());
        assert_eq!(
            [live.path().exists(), strangers.exists(), abandoned.exists()],
            [true, true, false]
        );
    }

    #[test]
    #[cfg_attr(windows, ignore = "a path below a file is only missing there")]
    fn removal_forgives_a_missing_file_but_not_a_wrong_path() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("state.db");
        fs::write(&file, "x").unwrap();
        assert_eq!(
            remove_file_if_possible(file.join("below")).unwrap_err().kind(),
            ErrorKind::NotADirectory
        );
        remove_file_if_possible(&file).unwrap();
        assert!(!file.exists());
        remove_file_if_possible(&file).unwrap();
    }
}
