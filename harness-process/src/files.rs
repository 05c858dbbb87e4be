//! Writes files.

use std::fs;
use std::path::Path;

use crate::error::{Context, SetupError};

/// Writes a file, creating the folders above it.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<(), SetupError> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .cannot("write", path)
}
