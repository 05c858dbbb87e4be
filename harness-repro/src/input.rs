//! Reads a JSON file.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::Error;

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let refuse = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|cause| refuse(cause.to_string()))?;
    serde_json::from_slice(&bytes).map_err(|cause| refuse(cause.to_string()))
}
