//! The values that `{{name}}` stands for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

pub(crate) const BUILT_IN: [&str; 4] = ["cwd", "home", "dir", "pi"];

/// A name that will be captured, but has not been, has no value.
type Values = HashMap<String, Option<String>>;

/// The values of one run. Clones share them, since captures are made on other tasks.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    values: Arc<Mutex<Values>>,
    /// In a mock, the call's arguments.
    input: Option<Value>,
}

impl Variables {
    fn values(&self) -> MutexGuard<'_, Values> {
        self.values.lock()
    }

    pub(crate) fn set(&self, name: &str, value: impl Into<String>) {
        self.values().insert(name.to_owned(), Some(value.into()));
    }

    /// Makes `name` a variable, which is a failure to use until it is set.
    pub(crate) fn declare(&self, name: &str) {
        self.values().entry(name.to_owned()).or_default();
    }

    pub(crate) fn with_input(&self, input: &Value) -> Self {
        Self { values: self.values.clone(), input: Some(input.clone()) }
    }

    /// The value of `name`, or `None` if it is no variable.
    pub(crate) fn lookup(&self, name: &str) -> Result<Option<String>, String> {
        if let Some((input, path)) = self.input.as_ref().zip(name.strip_prefix("input.")) {
            let field =
                input.get(path).or_else(|| input.pointer(&format!("/{}", path.replace('.', "/"))));
            let field =
                field.ok_or_else(|| format!("the call's input has no `{path}`: it was {input}"))?;
            return Ok(Some(field.as_str().map_or_else(|| field.to_string(), str::to_owned)));
        }
        match self.values().get(name) {
            Some(None) => Err(format!("`{name}` has not been captured yet")),
            value => Ok(value.cloned().flatten()),
        }
    }

    /// Where `path` leads: into the isolated home if it starts with `~/`, and else from `folder`.
    pub(crate) fn locate(&self, path: &str, folder: &Path) -> PathBuf {
        match path.strip_prefix("~/").zip(self.lookup("home").ok().flatten()) {
            Some((rest, home)) => Path::new(&home).join(rest),
            None => folder.join(path),
        }
    }
}
