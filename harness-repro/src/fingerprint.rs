//! SHA-256 of the files that a result depends on.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use harness_process::internal::Context;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Error;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fingerprints(BTreeMap<PathBuf, String>);

impl Fingerprints {
    pub(crate) fn take<'a>(files: impl IntoIterator<Item = &'a Path>) -> Result<Self, Error> {
        let one = |path: &Path| Ok((path.to_owned(), of_file(path).cannot("read", path)?));
        files.into_iter().map(one).collect::<Result<_, Error>>().map(Self)
    }

    /// Those of `files` alone, or the first file that has none.
    pub(crate) fn only<'a>(
        &self,
        files: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, &'a Path> {
        let one = |path: &'a Path| Ok((path.to_owned(), self.0.get(path).ok_or(path)?.clone()));
        files.into_iter().map(one).collect::<Result<_, _>>().map(Self)
    }

    /// A sentence for each file that is no longer as it was.
    pub(crate) fn changes(&self) -> Vec<String> {
        let change = |(path, then): (&PathBuf, &String)| match of_file(path) {
            Ok(now) => (now != *then).then(|| format!("{} has changed", path.display())),
            Err(cause) => Some(format!("{} cannot be read: {cause}", path.display())),
        };
        self.0.iter().filter_map(change).collect()
    }
}

pub(crate) fn of_text(text: &str) -> String {
    hex(Sha256::new_with_prefix(text))
}

fn of_file(path: &Path) -> io::Result<String> {
    // Opening a pipe would block, and a device may never end.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let (mut file, mut hasher) = (BufReader::new(File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        hasher.update(chunk);
        let read = chunk.len();
        file.consume(read);
    }
    Ok(hex(hasher))
}

fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
