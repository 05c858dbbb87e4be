//! The folder that keeps Node, Pi, embedded files and compile caches between runs.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use crate::error::{Context, SetupError};
use crate::files::write_file;
use crate::platform::RealPath;
use crate::platform::write_executable;
use crate::pruning::{COMPLETE, prune, touch};

/// The cache folder.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `PI_HARNESS_CACHE`, or else `pi-harness` in the platform's cache folder.
    pub fn locate() -> Result<Self, SetupError> {
        if let Some(root) = std::env::var_os("PI_HARNESS_CACHE").filter(|root| !root.is_empty()) {
            return Self::at(Path::new(&root));
        }
        let platform = etcetera::base_strategy::choose_native_strategy().map_err(|error| {
            SetupError::new(format!("no cache folder ({error}); set PI_HARNESS_CACHE"))
        })?;
        Self::at(&platform.cache_dir().join("pi-harness"))
    }

    /// The cache in `root`, which is created if need be.
    pub fn at(root: &Path) -> Result<Self, SetupError> {
        let created = fs::create_dir_all(root).and_then(|()| root.real());
        let root = created.cannot("create the cache folder (see PI_HARNESS_CACHE)", root)?;
        static PRUNING: std::sync::Once = std::sync::Once::new();
        PRUNING.call_once(|| prune(&root));
        Ok(Self { root })
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder holding exactly these files, written once. It is named after their content.
    pub fn files(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf, SetupError> {
        let key = digest(files.iter().flat_map(|(path, text)| [path.as_bytes(), text.as_bytes()]));
        let first = files.first().map_or("", |(path, _)| path);
        self.ensure(&format!("embedded/{name}-{key}"), first, |folder| {
            files.iter().try_for_each(|(path, text)| write_file(&folder.join(path), text))
        })
    }

    /// The path of an executable with this content, written once.
    pub fn executable(&self, name: &str, content: &[u8]) -> Result<PathBuf, SetupError> {
        // Hashing a whole program would cost every start milliseconds, or more in a debug build.
        let mut hasher = std::hash::DefaultHasher::new();
        std::hash::Hasher::write(&mut hasher, content);
        let entry = format!("embedded/{name}-{:016x}", std::hash::Hasher::finish(&hasher));
        let name = &format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let folder = self.ensure(&entry, name, |folder| {
            let path = folder.join(name);
            write_executable(&path, content).cannot("write", path)
        })?;
        Ok(folder.join(name))
    }

    /// The folder `entry`, after `build` has filled it if it is incomplete or lacks `witness`.
    ///
    /// It is built in place, since conda environments cannot be moved.
    pub(crate) fn ensure(
        &self,
        entry: &str,
        witness: &str,
        build: impl FnOnce(&Path) -> Result<(), SetupError>,
    ) -> Result<PathBuf, SetupError> {
        let folder = self.root.join(entry);
        if self.has(entry, witness) {
            touch(&folder.join(COMPLETE));
            return Ok(folder);
        }
        let _lock = self.lock(entry)?;
        if !self.has(entry, witness) {
            if folder.exists() {
                fs::remove_dir_all(&folder).cannot("remove the interrupted install", &folder)?;
            }
            fs::create_dir_all(&folder).cannot("create", &folder)?;
            if let Err(error) = build(&folder) {
                let _ = fs::remove_dir_all(&folder);
                return Err(error);
            }
            write_file(&folder.join(COMPLETE), "")?;
        }
        Ok(folder)
    }

    pub(crate) fn has(&self, entry: &str, witness: &str) -> bool {
        [COMPLETE, witness].iter().all(|file| self.root.join(entry).join(file).exists())
    }

    fn lock(&self, entry: &str) -> Result<File, SetupError> {
        let folder = self.root.join("locks");
        let path = folder.join(entry.replace('/', "-"));
        let lock = fs::create_dir_all(folder)
            .and_then(|()| File::create(&path))
            .cannot("create", &path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                if !entry.starts_with("embedded/") {
                    announce(&format!("waiting for another run to install {entry}"));
                }
                lock.lock().cannot("lock", &path)?;
            }
            Err(TryLockError::Error(error)) => return Err(error).cannot("lock", &path),
        }
        Ok(lock)
    }
}

/// Tells the user about a long step. `eprintln!` would be captured by `cargo test` until too late.
pub(crate) fn announce(message: &str) {
    let _ = std::io::stderr().write_all(format!("pi-harness: {message}\n").as_bytes());
}

pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn an_entry_is_built_once_however_many_ask_at_once() {
        let root = tempfile::tempdir().unwrap();
        let (cache, builds) = (Cache::at(root.path()).unwrap(), AtomicUsize::new(0));
        let build = |folder: &Path| {
            builds.fetch_add(1, Ordering::SeqCst);
            write_file(&folder.join("tool"), "whole")
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    assert!(
                        cache.ensure("embedded/x", "tool", build).unwrap().join("tool").exists()
                    )
                });
            }
        });
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn an_interrupted_or_gutted_entry_is_built_again() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::at(root.path()).unwrap();
        let build = |folder: &Path| write_file(&folder.join("tool"), "whole");
        write_file(&root.path().join("x/tool"), "half").unwrap();
        let tool = cache.ensure("x", "tool", build).unwrap().join("tool");
        assert_eq!(fs::read_to_string(&tool).unwrap(), "whole");
        fs::remove_file(&tool).unwrap();
        cache.ensure("x", "tool", build).unwrap();
        assert!(tool.exists());
    }

    #[test]
    fn a_failed_build_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let failed = Cache::at(root.path())
            .unwrap()
            .ensure("x", "tool", |_| Err(SetupError::new("no network")));
        assert_eq!(failed.unwrap_err().to_string(), "no network");
        assert!(!root.path().join("x").exists());
    }
}
