//! JavaScript that is embedded in a crate, and written to the cache for Node to load.

use std::path::PathBuf;

use harness_process::{Cache, SetupError};
use include_dir::{Dir, include_dir};
use parking_lot::Mutex;

/// The bridge, with the plug-ins of this crate.
pub static BRIDGE: Scripts = Scripts::new("bridge", include_dir!("$CARGO_MANIFEST_DIR/js"));

/// A crate's `js` folder.
pub struct Scripts {
    name: &'static str,
    files: Dir<'static>,
    /// Hashing the files for every test would take milliseconds in a debug build.
    written: Mutex<Option<PathBuf>>,
}

impl Scripts {
    /// `name` begins the name of the folder in the cache.
    pub const fn new(name: &'static str, files: Dir<'static>) -> Self {
        Self { name, files, written: Mutex::new(None) }
    }

    /// The folder in the cache that holds the files.
    pub fn folder(&self, cache: &Cache) -> Result<PathBuf, SetupError> {
        let mut written = self.written.lock();
        if let Some(folder) =
            written.as_ref().filter(|folder| folder.starts_with(cache.root()) && folder.exists())
        {
            return Ok(folder.clone());
        }
        let (mut folders, mut files) = (vec![&self.files], Vec::new());
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            files.extend(
                folder.files().filter_map(|file| file.path().to_str().zip(file.contents_utf8())),
            );
        }
        Ok(written.insert(cache.files(self.name, &files)?).clone())
    }
}
