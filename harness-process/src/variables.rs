//! Environments, in which Windows ignores the case of a name.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::platform::{HOME_VARIABLES, TEMPORARY_VARIABLES, is_same_variable};

/// Sets a variable, in place of any that the system would take for the same.
pub fn set_variable(
    variables: &mut BTreeMap<OsString, OsString>,
    name: impl Into<OsString>,
    value: impl Into<OsString>,
) {
    let name = name.into();
    variables.retain(|other, _| !is_same_variable(other, &name));
    variables.insert(name, value.into());
}

/// The variables that make `home` a program's home.
pub fn home_variables(home: &Path) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let inside = |path: &str| home.iter().chain(Path::new(path)).collect();
    HOME_VARIABLES.map(|(name, path)| (name, inside(path))).into_iter()
}

/// Whether a variable says where the home or the temporary folder is.
pub fn names_a_run_folder(name: &str) -> bool {
    let mut all = HOME_VARIABLES.map(|(name, _)| name).into_iter().chain(TEMPORARY_VARIABLES);
    all.any(|ours| is_same_variable(ours, name))
}
