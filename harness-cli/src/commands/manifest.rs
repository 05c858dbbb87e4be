//! Reads a project's `package.json`.

use std::fs;
use std::path::Path;

use harness_process::internal::Context;
use serde_json::Value;

use crate::exit::Fatal;

/// Null if the folder has none.
pub(crate) fn manifest(folder: &Path) -> Result<Value, Fatal> {
    let path = folder.join("package.json");
    if !path.exists() {
        return Ok(Value::Null);
    }
    let text = fs::read_to_string(&path).cannot("read", &path)?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}')).cannot("read", &path)?)
}
