//! The folder for results: new, private, and written atomically.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use harness_process::internal::{Context, create_private_folder};
use serde::Serialize;

use crate::error::Error;

#[derive(Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Creates `chosen`, or else `.pi-repro/COMMAND-TIMESTAMP`.
    pub(crate) fn create(chosen: Option<&Path>, command: &str) -> Result<Self, Error> {
        let mut stamp = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        loop {
            let default = PathBuf::from(format!(".pi-repro/{command}-{stamp}"));
            let path = chosen.unwrap_or(&default);
            let path = std::path::absolute(path).cannot("create", path)?;
            path.parent().map_or(Ok(()), fs::create_dir_all).cannot("create", &path)?;
            match create_private_folder(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && chosen.is_some() => {
                    return Err(Error::Invalid(format!(
                        "{} already exists; results go to a new folder, so that none is overwritten",
                        path.display()
                    )));
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => stamp += 1,
                created => return Ok(created.cannot("create", &path).map(|()| Self(path))?),
            }
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<PathBuf, Error> {
        let json = serde_json::to_string_pretty(value).cannot("write", self.0.join(name))?;
        self.write(name, json + "\n")
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub(crate) fn write(
        &self,
        name: impl AsRef<Path>,
        text: impl AsRef<[u8]>,
    ) -> Result<PathBuf, Error> {
        let path = self.0.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).cannot("write", &path)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.0).cannot("write", &path)?;
        let written = file.write_all(text.as_ref()).and_then(|()| file.as_file().sync_all());
        written.cannot("write", &path)?;
        file.persist_noclobber(&path).cannot("write", &path)?;
        Ok(path)
    }
}
